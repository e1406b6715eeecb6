"""One reply as the event streams of the three APIs that the agents speak."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

SHELL = "<shell>"
WRITE = "<write>"


@dataclass
class Call:
    """A call of a tool. `Call.shell` runs a command with whatever tool the agent has for that."""

    name: str
    arguments: dict[str, Any]
    id: str = ""
    # The Responses API groups the tools of an MCP server under this name.
    namespace: str | None = None

    @staticmethod
    def shell(command: str, call_id: str = "") -> "Call":
        return Call(SHELL, {"command": command}, call_id)

    @staticmethod
    def write(path: str, line: str, call_id: str = "") -> "Call":
        """Creates a file of one line, with whatever tool the agent has for that."""
        return Call(WRITE, {"path": path, "content": f"{line}\n"}, call_id)

    def named(self, write_tool: str, path_field: str) -> "Call":
        """The call with the agent's own name for the tool that writes."""
        if self.name != WRITE:
            return self
        return Call(write_tool, {path_field: self.arguments["path"], "content": self.arguments["content"]}, self.id)

    def encode(self, shell_tool: str, command_field: str) -> tuple[str, str]:
        if self.name == SHELL:
            return shell_tool, json.dumps({command_field: self.arguments["command"]})
        return self.name, json.dumps(self.arguments)


@dataclass
class Reply:
    number: int
    model: str
    text: str
    calls: list[Call]
    prompt_tokens: int
    output_tokens: int
    # The tools that the request offered.
    tools: frozenset[str] = frozenset()


def event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def chat(reply: Reply) -> Iterator[str]:
    def chunk(**fields: Any) -> str:
        return f"data: {json.dumps({'id': f'chat_{reply.number}', 'model': reply.model, **fields})}\n\n"

    yield chunk(choices=[{"index": 0, "delta": {"role": "assistant", "content": reply.text}}])
    for index, call in enumerate(reply.calls):
        name, arguments = call.named("write", "path").encode("bash", "command")
        part = {"index": index, "id": call.id, "type": "function", "function": {"name": name, "arguments": arguments}}
        yield chunk(choices=[{"index": 0, "delta": {"tool_calls": [part]}}])
    yield chunk(choices=[{"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.calls else "stop"}])
    yield chunk(choices=[], usage={"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.output_tokens})
    yield "data: [DONE]\n\n"


def messages(reply: Reply) -> Iterator[str]:
    usage = {"input_tokens": 10, "cache_read_input_tokens": reply.prompt_tokens - 10, "output_tokens": 1}
    start = {"id": f"msg_{reply.number}", "type": "message", "role": "assistant", "model": reply.model}
    yield event("message_start", message={**start, "content": [], "usage": usage})
    blocks: list[tuple[dict[str, Any], list[dict[str, str]]]] = [
        (
            {"type": "thinking", "thinking": ""},
            [{"type": "thinking_delta", "thinking": "Hm."}, {"type": "signature_delta", "signature": "c2lnbmVk"}],
        ),
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": reply.text}]),
    ]
    if not reply.text:
        blocks.pop()
    for call in reply.calls:
        # pi and opencode speak this API too, and spell their tools in lower case.
        if "bash" in reply.tools:
            name, arguments = call.named("write", "path").encode("bash", "command")
        else:
            name, arguments = call.named("Write", "file_path").encode("Bash", "command")
        opening = {"type": "tool_use", "id": call.id, "name": name, "input": {}}
        blocks.append((opening, [{"type": "input_json_delta", "partial_json": arguments}]))
    for index, (block, deltas) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=block)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    reason = "tool_use" if reply.calls else "end_turn"
    yield event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": reply.output_tokens})
    yield event("message_stop")


def responses_call(call: Call, *, from_script: bool) -> dict[str, Any]:
    name, arguments = call.encode("exec_command", "cmd")
    script = f"const result = await tools.{name}({arguments}); text(result.output);"
    if call.name == WRITE:
        patch = f"*** Begin Patch\n*** Add File: {call.arguments['path']}\n+{call.arguments['content']}*** End Patch"
        # A model without scripts gets no tool for patches, and sends them through the shell.
        name, arguments = Call.shell(f"apply_patch <<'EOF'\n{patch}\nEOF").encode("exec_command", "cmd")
        script = f"text(await tools.apply_patch({json.dumps(patch)}));"
    is_from_server = (call.namespace or "").startswith("mcp__")
    if is_from_server:
        blocks = f"(await tools.{call.namespace}__{name}({arguments})).content"
        script = f"for (const block of {blocks}) block.type === 'image' ? image(block) : text(block.text);"
    if name == "view_image":
        script = f"image(await tools.{name}({arguments}));"
    if from_script and (is_from_server or not call.namespace):
        return {"type": "custom_tool_call", "call_id": call.id, "name": "exec", "input": script}
    namespace = {"namespace": call.namespace} if call.namespace else {}
    return {"type": "function_call", "call_id": call.id, "name": name, "arguments": arguments, **namespace}


def responses(reply: Reply) -> Iterator[str]:
    response_id = f"resp_{reply.number}"
    items: list[dict[str, Any]] = [
        {"type": "reasoning", "id": f"rs_{reply.number}", "summary": [], "encrypted_content": "c2VhbGVk"},
        {
            "type": "message",
            "id": f"msg_{reply.number}",
            "role": "assistant",
            "content": [{"type": "output_text", "text": reply.text}],
        },
    ]
    items += [responses_call(call, from_script="exec" in reply.tools) for call in reply.calls]
    yield event("response.created", response={"id": response_id})
    yield from (event("response.output_item.done", output_index=index, item=item) for index, item in enumerate(items))
    usage = {"input_tokens": reply.prompt_tokens, "output_tokens": reply.output_tokens}
    usage["total_tokens"] = reply.prompt_tokens + reply.output_tokens
    yield event("response.completed", response={"id": response_id, "usage": usage})


ENCODERS: dict[str, Callable[[Reply], Iterator[str]]] = {
    "/v1/chat/completions": chat,
    "/v1/messages": messages,
    "/v1/responses": responses,
}
