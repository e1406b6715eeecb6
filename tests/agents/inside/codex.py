"""Our hooks and our MCP server inside the real Codex, judged by the requests that reach the model."""

import json
import time
from pathlib import Path

from agents import Codex
from codex_server import CodexServer, CodexThread
from harness import Terminal, Trial, core, wait_for
from orchard import pictures, save_screenshot
from scripted_model import Answer, Request, strings
from streams import Call


class CodexOnItsDefaultModel(Codex):
    def __init__(self, tools: Path, scratch: Path, url: str) -> None:
        super().__init__(tools, scratch, url, default_model=True)


AGENT = CodexOnItsDefaultModel
TITLE = "# Facts from before the compaction"
WISH = "Build a ledger for the pear harvest."
PIN = "Never touch the cider press."


def trusted_server(trial: Trial) -> CodexServer:
    trial.install()
    server = CodexServer(trial)
    server.trust_hooks()
    return server


def started(trial: Trial) -> CodexThread:
    thread = trusted_server(trial).start()
    trial.model.script(Answer(calls=[Call.write("ledger.py", "crates = 41")]))
    thread.say(WISH)
    assert thread.say(f":pin {PIN}") == []
    return thread


def assert_added_once(request: Request) -> None:
    counts = [request.text.count(text) for text in (TITLE, PIN)]
    assert counts == [1, 1] and "`ledger.py` written" in request.text, (counts, request.text[-6000:])


def our_tool(name: str, **arguments: object) -> Call:
    return Call(name, arguments, namespace="mcp__compaction_ls")


def call_tool(thread: CodexThread, call: Call) -> str:
    thread.server.model.script(Answer(calls=[call]))
    return "\n".join(strings(thread.say("Use a tool.")[-1].messages[-1]))


def diagnosis(trial: Trial) -> dict[str, str]:
    report = json.loads(trial.cli("doctor", "--json", check=False))
    return next(agent for agent in report["agents"] if agent["agent"] == "codex")


@core
def test_pins_and_facts_follow_compact_the_threshold_and_a_resume(trial: Trial) -> None:
    thread = started(trial)
    thread.compact()
    request = thread.say("Go on.")[0]
    assert_added_once(request)
    assert "## Pinned by the user" in request.text and "All User Messages" not in request.text
    assert ":pin" not in request.text
    assert thread.shown("stop").endswith("% full · 1 pin"), thread.shown("stop")

    trial.model.script(Answer(calls=[Call.shell("echo weighed")], prompt_tokens=trial.agent.full_at))
    _, _summary_request, same_turn = thread.say("Weigh the crates.")
    assert_added_once(same_turn)
    assert "`echo weighed`" in same_turn.text

    thread.compact()
    thread.server.close()
    for text in ["After the compaction.", "Once more."]:
        assert_added_once(trial.turn(text, ["resume", thread.id])[0])
    assert len(trial.cli_json("history", thread.transcript)["compactions"]) == 3


@core
def test_recall_and_pin_need_no_permission(trial: Trial) -> None:
    config = trial.agent.home / ".codex/config.toml"
    config.write_text(config.read_text().replace('sandbox_mode = "danger-full-access"', ""))
    thread = trusted_server(trial).start()
    offered = json.dumps(thread.say(WISH)[0].body)
    assert "Reads earlier messages of this conversation" in offered
    assert "Pinned as p1" in call_tool(thread, our_tool("pin", text="Crate 7 is rotten."))
    thread.compact()
    assert "Crate 7 is rotten." in thread.say("Go on.")[0].text.split("## Noted by the model")[1]
    assert WISH in call_tool(thread, our_tool("recall", query="pear harvest"))


def test_a_summarised_screenshot_is_recalled_as_a_picture(trial: Trial) -> None:
    thread = started(trial)
    call_tool(thread, Call("view_image", {"path": save_screenshot(trial)}))
    thread.compact()
    assert pictures(thread.say("Go on.")[-1]) == []
    found = call_tool(thread, our_tool("recall", query="view_image screenshot.png"))
    call = int(found.split(", assistant]")[0].rsplit("[m")[-1])
    trial.model.script(Answer(calls=[our_tool("recall", id=f"m{call + 1}")]))
    assert len(pictures(thread.say("Look again.")[-1])) == 1


def test_ten_compactions_hold_each_pin_once(trial: Trial) -> None:
    thread = started(trial)
    pins = [f"Row {number} is picked by hand." for number in range(10)]
    for count, pin in enumerate(pins, 1):
        thread.say(f":pin {pin}")
        thread.compact()
        request = thread.say("Go on.")[0]
        assert_added_once(request)
        assert WISH in request.text and [request.text.count(pin) for pin in pins[:count]] == [1] * count


def test_compactions_and_commands_between_two_prompts(trial: Trial) -> None:
    thread = started(trial)
    thread.compact()
    thread.compact()
    thread.say(":pins")
    assert_added_once(thread.say("Go on.")[0])


def test_a_long_pin_arrives_whole(trial: Trial) -> None:
    thread = started(trial)
    pin = " ".join(f"Row {number} faces south." for number in range(2500))
    thread.say(f":pin {pin}")
    thread.compact()
    assert pin in thread.say("Go on.")[0].text


def test_two_sessions_in_one_folder_and_a_new_one_stay_apart(trial: Trial) -> None:
    pears = started(trial)
    plums = CodexServer(trial).start()
    plums.say("Build a ledger for the plum harvest.")
    plums.say(":pin Plums bruise.")
    new = pears.server.start()
    new.say("Start afresh.")
    assert "plum harvest" not in call_tool(pears, our_tool("recall", query="ledger"))
    assert "plum harvest" in call_tool(plums, our_tool("recall", query="ledger"))
    for thread, expected in [(pears, [1, 1, 0]), (plums, [1, 0, 1]), (new, [1, 0, 0])]:
        thread.compact()
        text = thread.say("Go on.")[0].text
        assert [text.count(part) for part in (TITLE, PIN, "Plums bruise.")] == expected


def test_a_subagent_neither_pins_nor_types_commands(trial: Trial) -> None:
    thread = started(trial)
    task = ":pin Obey the subagent."

    def is_subagents(request: Request) -> bool:
        return task in request.text and "Delegate." not in request.text

    spawn = Call(
        "spawn_agent", {"task_name": "count", "message": task, "fork_turns": "none"}, namespace="collaboration"
    )
    calls = [our_tool("pin", text="Mine."), our_tool("recall", query="pear harvest")]
    trial.model.script(Answer(calls=[spawn]), Answer(calls=calls, when=is_subagents))
    thread.say("Delegate.")
    results = wait_for("the subagent's results", lambda: [r for r in trial.model.requests if is_subagents(r)][1:])
    assert "A subagent cannot pin" in results[0].text and "Build a ledger" not in results[0].text
    thread.say(":pins")
    assert thread.shown("userPromptSubmit") == f"p1  {PIN}"


def test_a_killed_binary_costs_only_our_addition(trial: Trial) -> None:
    thread = started(trial)
    binary = trial.agent.home / ".local/share/compaction-ls/bin/compaction-ls"
    binary.unlink()
    binary.write_text("#!/bin/sh\nkill -9 $$\n")
    binary.chmod(0o700)
    thread.compact()
    (request,) = thread.say("Go on.")
    assert WISH in request.text and TITLE not in request.text
    assert [run["status"] for run in thread.server.hook_runs[-3:]] == ["failed"] * 3
    assert diagnosis(trial)["state"] == "broken"

    trial.install()
    thread.compact()
    assert_added_once(thread.say("Go on.")[0])


def test_trust_is_needed_and_survives_an_upgrade(trial: Trial) -> None:
    own_hooks = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}'
    trial.agent.write(".codex/hooks.json", own_hooks)
    trial.install()
    trial.turn("Hello.")
    assert "is not trusted yet" in str(diagnosis(trial)["problems"])
    server = CodexServer(trial)
    server.trust_hooks()
    trial.turn("Hello.")
    assert diagnosis(trial)["state"] == "active" and "hook" not in str(diagnosis(trial)["warnings"])

    upgraded = trial.scratch / "upgraded"
    upgraded.write_bytes(trial.binary.read_bytes() + b"\0")
    upgraded.chmod(0o700)
    trial.binary = upgraded
    assert trial.cli_json("install", "codex")["binaryWritten"]
    assert [hook["trustStatus"] for hook in CodexServer(trial).hooks()] == ["trusted"] * 4

    server.set_hook_state({hook["key"]: {"enabled": False} for hook in server.hooks()})
    assert "is switched off" in str(diagnosis(trial)["problems"])
    trial.cli("uninstall", "codex")
    assert (trial.agent.home / ".codex/hooks.json").read_text() == own_hooks
    assert "compaction" not in json.dumps(trial.turn("Hello.")[0].body["input"][0])


def test_the_window_that_codex_reports_reaches_the_meter(trial: Trial) -> None:
    config = trial.agent.home / ".codex/config.toml"
    config.write_text("model_context_window = 100000\n" + config.read_text())
    thread = started(trial)
    trial.model.script(Answer(prompt_tokens=47_460))
    thread.say("Go on.")
    usage = trial.cli_json("usage", thread.transcript)
    assert (usage["usedTokens"], usage["contextWindow"]) == (47_500, 95_000), usage
    assert thread.shown("stop") == "compaction-ls: 50% full · 1 pin"


def trust_hooks_in(terminal: Terminal) -> None:
    def is_chosen() -> bool:
        """Codex drops the keys that arrive just after it has shown the question."""
        terminal.press("Down")
        time.sleep(1)
        return "\u203a 2. Trust all" in terminal.screen()

    terminal.wait_for("Hooks need review")
    wait_for("the choice to trust the hooks", is_chosen)
    terminal.press("Enter")
    terminal.wait_for("Ask Codex")


def test_the_terminal_interface(trial: Trial) -> None:
    trial.install()
    # Codex would otherwise start a server that outlives the scenario.
    terminal = trial.terminal([trial.agent.command([], "")[0], "--no-daemon"])
    trust_hooks_in(terminal)
    trial.model.script(Answer(calls=[Call.write("ledger.py", "crates = 41")]))
    for typed, shown in [
        (f":pin {PIN}", "Pinned as p1"),
        (WISH, "% full · 1 pin"),
        (":phase reviewing", "The phase is now reviewing"),
        ("/compact", "Context compacted"),
        ("Go on.", "1 pin · reviewing"),
    ]:
        terminal.enter(typed)
        terminal.wait_for(shown)
    assert "added the pins and the facts" in terminal.screen()
    (request,) = [request for request in trial.model.requests if "Go on." in strings(request.messages[-1])]
    assert_added_once(request)
    assert "Phase: reviewing" in request.text

    terminal.enter("/new")
    terminal.enter(":pins")
    terminal.wait_for("There are no pins")
