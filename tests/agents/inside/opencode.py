"""Our plugin inside the real opencode, judged by the requests that reach the model."""

import json
import subprocess
import threading

from agents import Opencode
from editor import Editor
from following_editor import FollowingEditor
from harness import Trial, core, wait_for
from opencode_server import OpencodeServer, OpencodeSession
from orchard import PIN, TITLE, WISH, assert_ours, replace_binary, stable_binary, weigh
from scenarios import assert_calls_are_answered
from scripted_model import Answer, Request, strings
from streams import Call

AGENT = Opencode
FACTS = "# Facts from before the compaction"
PAST_THE_THRESHOLD = 990_000


def work(session: OpencodeSession, name: str, turns: int = 3) -> None:
    """Each turn has 10,000 tokens, and opencode keeps a tail of 15,000."""
    for number in range(turns):
        session.server.model.script(Answer(calls=[weigh(f"{name}-{number}")]))
        session.say(f"Weigh the {name} row {number}.")


def started(trial: Trial) -> OpencodeSession:
    trial.install()
    session = OpencodeServer(trial).start()
    write = Call("write", {"filePath": "ledger.py", "content": "crates = 41\n"})
    trial.model.script(Answer(calls=[write, Call.shell("echo no scale; exit 3")]))
    session.say(WISH)
    assert session.command("pin", PIN).startswith("Pinned as p1")
    return session


def call_tool(session: OpencodeSession, name: str, **arguments: object) -> str:
    session.server.model.script(Answer(calls=[Call(name, arguments)]))
    return "\n".join(strings(session.say("Use a tool.")[-1].messages[-1]))


def configure(trial: Trial, line: str) -> None:
    trial.agent.write(".config/compaction-ls/config.toml", line)


@core
def test_compact_the_threshold_and_the_tools(trial: Trial) -> None:
    session = started(trial)
    work(session, "north")
    [cheap] = session.compact()
    assert len(cheap.text) < 1000, cheap.text
    [request] = session.say("Go on.")
    assert_ours(request)
    assert "`ledger.py` written" in request.text and "exit 3" in request.text, request.text[:6000]
    assert "middle-of-north-0" not in request.text and "middle-of-north-2" in request.text
    assert "middle-of-north-0" in call_tool(session, "recall", query="middle-of-north-0")
    assert "Pinned as p2" in call_tool(session, "pin", text="Crate 7 is rotten.")

    trial.model.script(Answer(calls=[weigh("south")], prompt_tokens=PAST_THE_THRESHOLD))
    _, _cheap, same_turn = session.say("Weigh the south row.")
    assert_ours(same_turn)
    assert_calls_are_answered(same_turn)
    assert "Crate 7 is rotten." in same_turn.text.split("## Noted by the model")[1]
    history = trial.cli_json("history")["compactions"]
    assert [(entry["trigger"], entry["inAgent"]) for entry in history] == [("manual", True), ("auto", True)], history


@core
def test_a_failure_of_ours_fails_neither_the_compaction_nor_the_next_prompt(trial: Trial) -> None:
    session = started(trial)
    work(session, "north", 2)
    for script, cause in [("kill -9 $$", "SIGKILL"), ("echo '{' ; exit", "JSON"), ("echo '{}' ; exit", "")]:
        replace_binary(trial, script)
        trial.model.script(Answer(text="The model's own summary."))
        [own] = session.compact()
        [request] = session.say("Go on.")
        assert len(own.text) > 1000 and "The model's own summary." in request.text
        assert [request.text.count(text) for text in (FACTS, PIN)] == [1, 1], request.text[:3000]
        session.server.wait_for_toast(cause)

    stable_binary(trial).unlink()
    session.compact()
    assert session.say("Go on.")[0].text.count(PIN) == 1
    assert "compaction-ls doctor" in call_tool(session, "recall", id="m1")
    assert "compaction-ls doctor" in session.command("pins")

    trial.install()
    session.compact()
    assert_ours(session.say("Go on.")[0])


def test_a_binary_that_hangs_is_given_up(trial: Trial) -> None:
    session = started(trial)
    replace_binary(trial, "exec sleep 100")
    session.compact()
    session.server.wait_for_toast("no answer within 30 seconds")
    [request] = session.say("Go on.")
    assert [request.text.count(text) for text in (FACTS, PIN)] == [1, 1]


def test_ten_compactions_and_a_restart_keep_the_wish_and_each_pin_once(trial: Trial) -> None:
    session = started(trial)
    pins = [f"Row {number} is picked by hand." for number in range(10)]
    for count, pin in enumerate(pins, 1):
        session.command("pin", pin)
        work(session, f"row-{count}", count % 3)
        session.compact()
        if count % 4 == 0:
            session.compact()
        [request] = session.say("Go on.")
        assert_ours(request)
        assert [request.text.count(pin) for pin in pins[:count]] == [1] * count
    session.server.close()
    assert_ours(trial.turn("Once more.", ["--session", session.id])[0])


def test_an_overflow_summarises_the_turn_that_opencode_drops(trial: Trial) -> None:
    session = started(trial)
    trial.model.script(Answer(calls=[Call.shell("echo tared-$(echo twice)")]), Answer(overflow=True))
    retry = session.say("Tare the scale.")[-1]
    assert_ours(retry)
    assert "tared-twice" in retry.text and "Tare the scale." in strings(retry.messages[-1])


def test_a_model_that_answers_nothing_or_fails_loses_no_summary(trial: Trial) -> None:
    session = started(trial)
    trial.model.script(Answer(text=""))
    session.compact()
    wait_for("the summary", lambda: trial.cli_json("history")["compactions"])
    assert_ours(session.say("Go on.")[0])

    trial.model.script(Answer(overflow=True))
    session.compact()
    trial.model.script(Answer(text="An ordinary reply."))
    session.say("Go on.")
    [request] = session.say("And on.")
    assert_ours(request)
    assert "An ordinary reply." in request.text


def test_the_agents_model_can_write_the_story(trial: Trial) -> None:
    configure(trial, "agentModelWritesSummary = true")
    session = started(trial)
    trial.model.script(Answer(text="The model's own summary."))
    assert WISH in session.compact()[0].text
    [request] = session.say("Go on.")
    assert "The model's own summary." in request.text and "`ledger.py` written" in request.text
    assert request.text.count(PIN) == 1 and not session.server.toasts[1:]


def test_commands_stay_text_and_sessions_stay_apart(trial: Trial) -> None:
    pears = started(trial)
    plums = pears.server.start()
    dangerous = "Never run !`touch ran` on $1 or $ARGUMENTS."
    assert plums.command("pin", dangerous).startswith("Pinned as p1")
    assert not (trial.agent.workspace / "ran").exists()
    plums.say("Build a ledger for the plum harvest.")
    assert "now reviewing" in plums.command("phase", "reviewing")
    assert pears.command("pins") == f"p1  {PIN}"
    assert "plum harvest" not in call_tool(pears, "recall", query="ledger")
    plums.compact()
    text = plums.say("Go on.")[0].text
    assert dangerous in text and "Phase: reviewing" in text and PIN not in text

    call_tool(pears, "bash", command=f"{trial.binary} pin From the shell")
    assert pears.command("unpin", "p1").startswith("Unpinned")
    assert pears.command("pins") == "p2 (by the model)  From the shell"


def test_a_subagent_compacts_as_before_and_cannot_pin(trial: Trial) -> None:
    session = started(trial)
    task = Call("task", {"description": "Count", "prompt": "Count the quinces.", "subagent_type": "general"})
    calls = [Call("pin", {"text": "Mine."}), Call("recall", {"id": "m1"})]
    trial.model.script(Answer(calls=[task]), Answer(calls=calls, prompt_tokens=PAST_THE_THRESHOLD))
    _, _, own_summary, after, _ = session.say("Delegate.")
    assert "A subagent cannot pin" in own_summary.text and "[m1, user]\nCount the quinces." in own_summary.text
    assert TITLE not in after.text and FACTS not in after.text
    assert len(trial.cli_json("list")["sessions"]) == 1 and session.command("pins") == f"p1  {PIN}"


def test_microcompaction_by_command_lasts_and_by_itself_comes_in_batches(trial: Trial) -> None:
    (trial.agent.workspace / "opencode.json").write_text('{"model": "anthropic/claude-haiku-4-5"}')
    session = started(trial)
    work(session, "north", 8)
    assert session.command("microcompact").startswith("Cleared")
    assert trial.cli_json("usage")["usedTokens"] < trial.model.requests[-1].reply.prompt_tokens * 0.9
    session.server.close()

    configure(trial, "autoMicrocompact = true")
    session = OpencodeSession(OpencodeServer(trial), session.id)
    [request] = session.say("Go on.")
    assert "middle-of-north-0" not in request.text and "[Compacted] bash result (recall m" in request.text
    assert "middle-of-north-7" in request.text and "no scale" in request.text
    assert "middle-of-north-0" in call_tool(session, "recall", query="middle-of-north-0")

    before = len(trial.model.requests)
    work(session, "south", 15)
    cleared = [request.text.count("[Compacted] bash") for request in trial.model.requests[before:]]
    assert 1 < len(set(cleared)) <= 4, cleared
    assert {entry["kind"] for entry in trial.cli_json("history")["compactions"]} == {"micro"}


def test_an_editor_compacts_the_running_session_with_its_own_tail(trial: Trial) -> None:
    session = started(trial)
    work(session, "north", 5)
    editor = FollowingEditor(trial)
    reply = trial.model.requests[-1].reply
    assert editor.usage()["usedTokens"] == reply.prompt_tokens + reply.output_tokens
    preview = editor.send_to_agent("compaction/run", preview=True, keepRecentTokens=40_000)
    editor.have_done("compaction/apply", previewId=preview["previewId"], body=preview["body"] + "\nThe scale is off.")
    [request] = session.say("Go on.")
    assert_ours(request)
    assert "The scale is off." in request.text
    assert "middle-of-north-0" not in request.text and "middle-of-north-3" in request.text

    gate = trial.agent.workspace / "gate"
    trial.model.script(Answer(calls=[Call.shell("touch waiting; until [ -e gate ]; do sleep 0.1; done")]))
    turn = threading.Thread(target=session.say, args=["Wait for the cart."])
    turn.start()
    wait_for("the command", (trial.agent.workspace / "waiting").exists)
    assert editor.send_to_agent("compaction/run", keepRecentTokens=0)["status"] == "queued"
    gate.touch()
    turn.join()
    assert editor.end() == "finished"
    [request] = session.say("Go on.")
    assert_ours(request)
    assert "The scale is off." in request.text and "middle-of-north" not in request.text


def test_without_the_adapter_we_follow_read_an_export_and_fork(trial: Trial) -> None:
    editor = Editor(trial.binary, trial.agent.workspace, trial.agent.environment)
    trial.cleanup.callback(editor.close)

    def meter_after(request: Request) -> dict[str, object]:
        size = request.reply.prompt_tokens + request.reply.output_tokens
        return editor.meter(f"meter at {size}", lambda usage: usage["usedTokens"] == size)

    def run(*command: str) -> bytes:
        return subprocess.check_output(command, cwd=trial.agent.workspace, env=trial.agent.environment)

    server = OpencodeServer(trial)
    session = server.start()
    meter_after(session.say(WISH)[0])
    work(session, "north", 4)
    usage = meter_after(trial.model.requests[-1])
    run("sh", "-c", f"opencode export {session.id} > export.json")
    assert trial.cli_json("usage", "export.json")["breakdown"] == usage["breakdown"]

    trial.cli("pin", PIN)
    fork = trial.cli_json("compact", "--fork")
    *importing, _, fork_id = fork["resumeCommand"]
    for _ in range(2):
        run(*importing, "--version")
    [request] = OpencodeSession(server, fork_id).say("Where were we?")
    assert_ours(request)
    assert_calls_are_answered(request)
    assert "middle-of-north-0" not in request.text and request.text.count("middle-of-north-3") == 1
    assert meter_after(request)["conversation"] == f"opencode:{fork_id}"
    assert "middle-of-north-0" in trial.cli("recall", "middle-of-north-0", "--session", fork_id)


def test_the_terminal_interface(trial: Trial) -> None:
    trial.install()
    terminal = trial.terminal([trial.agent.command([], "")[0]])
    terminal.wait_for("Ask anything")
    for typed, shown in [(WISH, "is done."), (f"/pin {PIN}", "Pinned as p1"), ("/compact", PIN)]:
        terminal.enter(typed)
        terminal.wait_for(shown)
    terminal.enter("Go on.")
    assert_ours(wait_for("the request", lambda: next((r for r in trial.model.requests if "Go on." in r.text), None)))
    assert "rror" not in terminal.screen().replace("Errors and Fixes", ""), terminal.screen()
    report = json.loads(trial.cli("doctor", "--json"))
    assert [agent["state"] for agent in report["agents"] if agent["agent"] == "opencode"] == ["active"]
