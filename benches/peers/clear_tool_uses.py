"""Prints the median seconds of LangChain's ClearToolUsesEdit on a JSON list of messages, once converted."""

import json
import sys
import time
from pathlib import Path
from statistics import median

from langchain.agents.middleware import ClearToolUsesEdit
from langchain_core.messages import convert_to_messages
from langchain_core.messages.utils import count_tokens_approximately

original = convert_to_messages(json.loads(Path(sys.argv[1]).read_text()))
edit = ClearToolUsesEdit(keep=0)
seconds = []
for _ in range(int(sys.argv[2])):
    messages = list(original)
    start = time.perf_counter()
    edit.apply(messages, count_tokens=count_tokens_approximately)
    seconds.append(time.perf_counter() - start)
    if not any(message.content == edit.placeholder for message in messages):
        sys.exit("LangChain cleared nothing")
print(median(seconds))
