"""Each agent works while we follow it, then resumes a compacted fork, one that undoes that, and a microcompacted one."""

import fcntl
import json
import re
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from agents import Agent, ClaudeCode, Codex, Pi
from editor import Editor, Json
from model import Model, Request, objects

SUMMARY_HEADING = "Primary Request and Intent"
# Enough for the last task with its four results, and not for the one before.
TAIL_TOKENS = 5_500


def assert_calls_are_answered(request: Request) -> None:
    calls, answers = [], []
    for part in objects([message for message in request.messages if message.get("type") != "additional_tools"]):
        if part.get("type") in ("function", "tool_use", "function_call", "custom_tool_call"):
            calls.append(part.get("call_id") or part["id"])
        elif answer := part.get("tool_call_id") or part.get("tool_use_id") or part.get("call_id"):
            assert answer in calls, f"{answer} is answered before it is called"
            answers.append(answer)
    assert calls and sorted(calls) == sorted(answers), f"calls {calls}, results {answers}"


def section(summary: str, number: int) -> str:
    return summary.split(f"\n## {number}. ")[1].split("\n## ")[0]


class Trial:
    def __init__(self, binary: Path, agent: Agent, model: Model) -> None:
        self.binary, self.agent, self.model = binary, agent, model
        self.editor = Editor(binary, agent.workspace, agent.environment)

    def meter_after_last_reply(self) -> Json:
        reply = self.model.requests[-1].reply
        size = reply.prompt_tokens + reply.output_tokens
        return self.editor.meter(f"meter at {size}", lambda usage: usage["usedTokens"] == size)

    def work(self) -> Json:
        """Three tasks. The model holds back its second reply until the meter shows the first one's results."""
        seen_meanwhile = []

        def wait_for_meter() -> None:
            if len(self.model.requests) == 1:
                seen_meanwhile.append(self.editor.meter("results", lambda usage: usage["breakdown"]["toolResults"] > 0))

        self.model.before_reply = wait_for_meter
        self.agent.turn("Please do task alpha.", [])
        usage = self.meter_after_last_reply()
        assert usage["source"] == self.agent.source and usage["followed"], usage
        assert seen_meanwhile[0]["conversation"] == usage["conversation"], seen_meanwhile
        for task in ("beta", "gamma"):
            self.agent.turn(f"Please do task {task}.", self.agent.resume_arguments(Path(usage["path"])))
        # An agent that found this figure in a fork would compact at once.
        self.model.extra_tokens = self.agent.full_at - self.model.requests[-1].reply.prompt_tokens
        self.agent.turn("Thank you.", self.agent.resume_arguments(Path(usage["path"])))
        self.model.extra_tokens = 0
        return self.meter_after_last_reply()

    def resume(self, exported: Json) -> Request:
        program, *arguments = exported["resumeCommand"]
        assert program == self.agent.program and Path(exported["cwd"]) == self.agent.workspace, exported
        before = len(self.model.requests)
        self.agent.turn("Where were we?", arguments)
        assert len(self.model.requests) == before + 1, "the agent made a request of its own, as it does to compact"
        request = self.model.requests[-1]
        assert "Where were we?" in request.text
        assert_calls_are_answered(request)
        assert request.reply.tools == self.model.requests[0].reply.tools, "the fork changed the model's tools"
        assert self.meter_after_last_reply()["path"] == exported["path"]
        return request

    def recall(self, request: Request, message_id: str) -> str:
        """Runs the command that the model was told, in a shell that has nothing of ours."""
        texts = [text for part in objects(request.messages) for text in part.values() if isinstance(text, str)]
        command = next(found for text in texts for found in re.findall(r"(?m)^(.* recall --.*) m1$", text))
        shell = ["/bin/sh", "-c", f"{command} {message_id}"]
        return subprocess.run(shell, env={}, capture_output=True, text=True, check=True).stdout

    def compact(self, conversation: str) -> str:
        """Returns the conversation of the resumed fork."""
        self.editor.request("conversation/pin", conversation=conversation, text="Never touch the vendor folder.")
        result = self.editor.request("compaction/run", conversation=conversation, keepRecentTokens=TAIL_TOKENS)
        files, errors = (section(result["summary"], number) for number in (3, 4))
        assert "report_alpha.py" in files and "report_beta.py" in files, result["summary"]
        assert "bash no-such-script-beta" in errors and "seq -f" not in errors, result["summary"]
        fork = self.editor.request("conversation/resume", conversation=conversation)
        self.editor.request("conversation/pin", conversation=conversation, text="Pinned after the fork was written.")
        request = self.resume(fork)
        assert "Pinned after the fork was written." in request.text
        assert (
            self.editor.request("conversation/usage", conversation=conversation)["continuedIn"] == fork["conversation"]
        )
        assert request.text.count(SUMMARY_HEADING) == 1
        for kept in ("Never touch the vendor folder.", "first-gamma-100 of", "second-gamma-100 of", "Thank you."):
            assert kept in request.text, kept
        for gone in ("first-alpha-100 of", "first-beta-100 of", "call_alpha_0"):
            assert gone not in request.text, gone
        hit = self.editor.request("conversation/recall", conversation=conversation, query="first-alpha-100")["hits"][0]
        assert "first-alpha-100 of" in self.recall(request, hit["id"])
        return str(fork["conversation"])

    def undo(self, conversation: str) -> None:
        self.editor.request("compaction/undo", conversation=conversation, force=True)
        request = self.resume(self.editor.request("conversation/resume", conversation=conversation))
        assert SUMMARY_HEADING not in request.text and request.text.count("Where were we?") == 2
        for task in ("alpha", "beta", "gamma"):
            assert request.text.count(f"first-{task}-100 of") == 1, task

    def microcompact(self, transcript: str) -> None:
        command = [str(self.binary), "microcompact", transcript, "--age-secs", "0", "--fork", "--json"]
        result = json.loads(subprocess.run(command, env=self.agent.environment, capture_output=True, check=True).stdout)
        request = self.resume(result)
        assert "first-alpha-100 of" not in request.text and SUMMARY_HEADING not in request.text
        assert "Please do task alpha." in request.text
        assert request.text.count("<environment_context>") <= 1, "the agent described its environment again"
        assert request.text.count("No such file or directory") == 3, "failed results stay"
        cleared = re.findall(r"\[Compacted\] \w+ result \(recall (m\d+)\)", request.text)
        assert "-alpha-100 of" in self.recall(request, cleared[0])


def check(kind: type[Agent], binary: Path, tools: Path, *, default_model: bool) -> str:
    """Returns the name of the model that the agent asked for."""
    with tempfile.TemporaryDirectory() as scratch:
        model = Model()
        trial = Trial(binary, kind(tools, Path(scratch).resolve(), model.url, default_model=default_model), model)
        try:
            usage = trial.work()
            original = Path(usage["path"]).read_bytes()
            trial.undo(trial.compact(usage["conversation"]))
            trial.microcompact(usage["path"])
            assert Path(usage["path"]).read_bytes() == original, "the agent's own file was changed"
        finally:
            trial.editor.close()
        return model.requests[0].reply.model


def raise_loopback() -> None:
    """A new network namespace starts with its only interface down."""
    set_interface_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_interface_flags, struct.pack("16sH22x", b"lo", up))


def main() -> None:
    binary, tools, *chosen = sys.argv[1:]
    kinds: dict[str, type[Agent]] = {Pi.source: Pi, ClaudeCode.source: ClaudeCode, Codex.source: Codex}
    raise_loopback()
    for name in chosen or kinds:
        for default_model in (True, False):
            model = check(kinds[name], Path(binary).resolve(), Path(tools), default_model=default_model)
            print(f"{name} with {model}: followed, compacted, undone, microcompacted and resumed")


if __name__ == "__main__":
    main()
