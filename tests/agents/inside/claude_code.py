"""Our adapter inside the real Claude Code, judged by the requests that reach the model."""

import json
import re
import subprocess
from functools import partial
from pathlib import Path

from agents import ClaudeCode
from claude_code_session import Session, open_terminal
from following_editor import FollowingEditor
from harness import Trial, core, wait_for
from orchard import (
    PIN,
    TITLE,
    WISH,
    assert_ours,
    assert_same_prefix,
    begin_long_turn,
    pictures,
    replace_binary,
    save_screenshot,
    stable_binary,
    story,
    weigh,
)
from scenarios import assert_calls_are_answered
from scripted_model import Answer, Json, Request
from streams import Call

AGENT = partial(ClaudeCode, default_model=True)
OWN_SUMMARY = "This session is being continued from a previous conversation"
RECALL = "mcp__compaction-ls__recall"
PIN_TOOL = "mcp__compaction-ls__pin"
# The default model's window, as /context shows it, and a size past the point at which Claude Code compacts.
WINDOW = 400_000
FULL = 390_000
# A summary quotes the line in the middle of this output only if the user's instructions name it.
LISTING = Answer(calls=[Call.shell("yes 'a pear' | head -999; echo quin''ce-42; yes 'a plum' | head -999")])
MODS_OFF = {"pluginConfigs": {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": True}}}}


def started(trial: Trial, *arguments: str, settings: str = "") -> Session:
    trial.install()
    trial.agent.write(".config/compaction-ls/config.toml", settings)
    session = Session(trial, *arguments)
    session.send(WISH)
    session.send(f"/pin {PIN}")
    return session


def weighing(name: str, rounds: int) -> list[Answer]:
    # Claude Code moves a longer output to a file.
    return [Answer(calls=[weigh(f"{name}-{index}", crates=500)]) for index in range(rounds)]


def work(trial: Trial, session: Session, name: str, rounds: int = 5) -> None:
    trial.model.script(*weighing(name, rounds))
    session.send(f"Weigh the crates of row {name}.")


def history(trial: Trial, session: Session) -> list[Json]:
    session.wait_until_written()
    return list(trial.cli_json("history", str(session.transcript))["compactions"])


def used_tokens(trial: Trial, session: Session) -> int:
    session.wait_until_written()
    return int(trial.cli_json("usage", str(session.transcript))["usedTokens"])


def managed_settings(trial: Trial) -> Path:
    """The file in which an organisation sets its rules. Only this run's processes see what is written there."""
    layer = trial.scratch / "etc"
    (layer / "claude-code").mkdir(parents=True)
    subprocess.run(["mount", "-t", "overlay", "overlay", "-o", f"lowerdir={layer}:/etc", "/etc"], check=True)
    trial.cleanup.callback(subprocess.run, ["umount", "--lazy", "/etc"], check=True)
    file = layer / "claude-code/managed-settings.json"
    file.write_text("{}")
    return file


@core
def test_compact_is_ours_and_survives_a_resume(trial: Trial) -> None:
    session = started(trial, "--name", "Harvest")
    for name in ("north", "south"):
        work(trial, session, name)
        assert session.send("/compact") == []
    [request] = session.send("Go on.")
    assert_ours(request)
    assert_calls_are_answered(request)
    assert "middle-of-north-0" not in request.text and "middle-of-south-4" in request.text

    session.close()
    [resumed] = trial.turn("And now?", ["--resume", "Harvest"])
    assert_ours(resumed)
    assert_calls_are_answered(resumed)
    assert len(list(session.transcript.parent.glob("*.jsonl"))) == 1
    assert [(entry["id"], entry["inAgent"]) for entry in history(trial, session)] == [("c1", True), ("c2", True)]
    usage = trial.cli_json("usage", str(session.transcript))
    assert resumed.reply and usage["usedTokens"] == resumed.reply.prompt_tokens + resumed.reply.output_tokens
    assert (usage["contextWindow"], usage["windowSource"]) == (WINDOW, "reported")


def test_ten_compactions_keep_the_first_wish_and_each_pin_once(trial: Trial) -> None:
    session = started(trial)
    session.send("/pin Count in dozens.")
    for number in range(10):
        work(trial, session, f"row{number}", rounds=3)
        assert session.send("/compact") == []
        if number == 4:
            session.send("/unpin p2")
    [request] = session.send("Go on.")
    assert_ours(request)
    assert "Count in dozens." not in request.text
    assert all(request.text.count(f"Weigh the crates of row row{number}.") >= 1 for number in range(10))
    assert len(history(trial, session)) == 10


def test_instructions_and_the_phase_reach_the_summary(trial: Trial) -> None:
    session = started(trial)
    session.send("/phase reviewing")
    session.send("/pins")
    assert f"p1  {PIN}" in session.shown
    trial.model.script(LISTING)
    work(trial, session, "north")
    assert session.send("/compact quince") == []
    summary = history(trial, session)[0]["summary"]
    assert "Phase: reviewing" in summary and "quince-42" in summary
    assert summary in session.send("Go on.")[0].text


@core
def test_the_threshold_in_the_middle_of_a_turn(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    trial.model.script(Answer(calls=[Call.shell("echo last-$((6*7))"), Call.shell("echo other")], prompt_tokens=FULL))
    _, after = session.send("One more.")
    assert_ours(after)
    assert_calls_are_answered(after)
    assert "last-42" in after.text and history(trial, session)[0]["trigger"] == "auto"


def test_the_threshold_before_a_turn(trial: Trial) -> None:
    session = started(trial)
    trial.model.script(*weighing("north", 5), Answer(prompt_tokens=FULL))
    session.send("Weigh the crates.")
    [request] = session.send("One more.")
    assert_ours(request)
    assert "One more." in request.text


def test_an_overflow(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    trial.model.script(Answer(overflow=True))
    _, retried = session.send("One more.")
    assert_ours(retried)
    assert "One more." in retried.text


def test_a_session_that_was_killed_during_a_call_is_compacted_after_its_resume(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    trial.model.script(Answer(calls=[Call.shell("sleep 5; echo slow-$((6*7))")]))
    session.start("Wait for it.")
    wait_for("the call", lambda: "slow-$" in session.transcript.read_text())
    session.kill()
    resumed = Session(trial, "--resume", session.id)
    assert resumed.send("/compact") == [], resumed.shown
    [request] = resumed.send("Go on.")
    assert_ours(request)
    assert_calls_are_answered(request)


def requests_after_a_compaction(trial: Trial, is_mid_turn: bool) -> list[Request]:
    """Loads all that Claude Code can hold beside the messages. Returns the first request after two compactions each."""
    folder = trial.agent.workspace
    (folder / "shed").mkdir(exist_ok=True)
    files = {"CLAUDE.md": "PROJECT-RULE", "shed/CLAUDE.md": "SHED-RULE", "shed/scale.txt": "kg", "prices.txt": "2"}
    for name, text in files.items():
        (folder / name).write_text(text)
    trial.agent.write(".claude/skills/grade/SKILL.md", "---\ndescription: Grades pears\n---\nCALLED-SKILL")
    trial.agent.write(".claude/skills/pack/SKILL.md", "---\ndescription: Packs pears\n---\nTYPED-SKILL")
    trial.agent.write(".claude/settings.json", json.dumps({"outputStyle": "Explanatory", "language": "German"}))
    trial.agent.environment["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    session = Session(trial, "--allowedTools", "Skill")
    calls = [
        Call("ToolSearch", {"query": "select:TaskCreate,NotebookEdit"}),
        Call("TaskCreate", {"subject": "OPEN-TASK", "description": "Count the pears."}),
        Call("Read", {"file_path": str(folder / "shed/scale.txt")}),
        Call("Skill", {"skill": "grade"}),
        Call("Bash", {"command": "sleep 60", "run_in_background": True}),
    ]
    trial.model.script(*(Answer(calls=[call]) for call in calls))
    session.send(f"{WISH} See @prices.txt")
    session.send("/pack")
    session.set_permission_mode("plan")
    [plan_file] = set(re.findall(r"/\S+/plans/\S+\.md", session.send("Make a plan.")[0].text))
    trial.model.script(Answer(calls=[Call("Write", {"file_path": plan_file, "content": "THE-PLAN"})]))
    session.send("Write it down.")

    requests = []
    for _ in range(2):
        trial.model.script(Answer(text="Pears are heavy. " * 8_000))
        session.send("Think aloud.")
        if is_mid_turn:
            trial.model.script(Answer(calls=[Call.shell("echo last")], prompt_tokens=FULL))
        else:
            session.send("Thank you.")
            session.send("/compact")
        requests.append(session.send("Go on.")[-1])
    session.kill()
    return requests


def assert_we_keep_what_claude_code_keeps(trial: Trial, is_mid_turn: bool) -> None:
    own, _ = requests_after_a_compaction(trial, is_mid_turn)
    trial.install()
    once = ["PROJECT-RULE", "SHED-RULE", "CALLED-SKILL", "TYPED-SKILL", "Plan mode is active", "# Environment"]
    once += ["Grades pears", "Available agent types", "You are powered by", "Today's date"]
    once += ["# Output Style: Explanatory", "Always respond in German"]
    named = ["THE-PLAN", "shed/scale.txt", "prices.txt", "sleep 60", ".output", "WebFetch"]
    assert OWN_SUMMARY in own.text and [text for text in once + named if text not in own.text] == []
    for ours in requests_after_a_compaction(trial, is_mid_turn):
        assert ours.text.count(TITLE) == 1 and OWN_SUMMARY not in ours.text
        assert {text: ours.text.count(text) for text in once} == dict.fromkeys(once, 1)
        assert [text for text in [*named, "OPEN-TASK"] if text not in ours.text] == []
        assert {tool["name"] for tool in own.body["tools"]} <= {tool["name"] for tool in ours.body["tools"]}
        assert_calls_are_answered(ours)


@core
def test_what_claude_code_keeps_between_turns_is_kept(trial: Trial) -> None:
    assert_we_keep_what_claude_code_keeps(trial, is_mid_turn=False)


def test_what_claude_code_keeps_in_the_middle_of_a_turn_is_kept(trial: Trial) -> None:
    assert_we_keep_what_claude_code_keeps(trial, is_mid_turn=True)


def test_scheduled_jobs_and_the_goal_survive_a_compaction_and_a_resume(trial: Trial) -> None:
    session = started(trial, "--allowedTools", "CronCreate")
    calls = [
        Call("ToolSearch", {"query": "select:CronCreate,CronList"}),
        Call("CronCreate", {"cron": "7 7 7 7 *", "prompt": "Water the pears."}),
    ]
    trial.model.script(*(Answer(calls=[call]) for call in calls))
    session.send("Plan the watering.")
    trial.model.script(*weighing("north", 5), Answer(calls=[Call.shell("sleep 30")], prompt_tokens=FULL))
    session.start("/goal Every crate is weighed.")
    wait_for("the last call", lambda: "sleep 30" in session.transcript.read_text())
    session.kill()

    compacting = Session(trial, "--resume", session.id)
    assert compacting.send("/compact") == []
    compacting.close()
    resumed = Session(trial, "--resume", session.id)
    resumed.send("/goal")
    assert "Every crate is weighed." in resumed.shown, resumed.shown
    resumed.send("/goal clear")
    trial.model.script(Answer(calls=[Call("CronList", {})]))
    request = resumed.send("What is planned?")[-1]
    assert_ours(request)
    assert re.search("next run .*: Water the pears.", request.text)


@core
def test_two_sessions_in_one_folder_and_clear_keep_their_own_pins(trial: Trial) -> None:
    first = started(trial)
    second = Session(trial)
    second.send("/pin Pinned before the first message.")
    work(trial, second, "south")
    work(trial, first, "north")
    assert first.send("/compact") == second.send("/compact") == []
    [of_first], [of_second] = first.send("Go on."), second.send("Go on.")
    assert_ours(of_first)
    assert "Pinned before" not in of_first.text and "row south" not in of_first.text
    assert of_second.text.count("Pinned before the first message.") == 1 and PIN not in of_second.text

    first.send("/clear")
    work(trial, first, "east")
    assert first.send("/compact") == []
    trial.model.script(Answer(calls=[Call(RECALL, {"query": "middle-of-east-0"})]))
    fresh = first.send("Go on.")[-1].text
    assert TITLE in fresh and "pears\nmiddle-of-east-0" in fresh
    assert PIN not in fresh and WISH not in fresh and "north" not in fresh


def assert_falls_back(session: Session, cause: str) -> None:
    assert session.send("/compact") != []
    assert re.search(f"Claude Code writes its own.*{cause}", session.shown), session.shown
    [request] = session.send("Go on.")
    assert OWN_SUMMARY in request.text and TITLE not in request.text and request.text.count(PIN) == 1


@core
def test_a_killed_binary_leaves_claude_codes_own_summary_with_the_pins(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    replace_binary(trial, "kill -9 $$")
    assert_falls_back(session, "ended before it could answer")

    # The next summary is ours again, and comes from the originals.
    replace_binary(trial, "true")
    work(trial, session, "south")
    assert session.send("/compact") == []
    assert_ours(session.send("Go on.")[0])


def test_a_hanging_binary_is_given_up(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    replace_binary(trial, "exec sleep 100")
    assert_falls_back(session, "no answer")


def test_a_missing_binary_stops_nothing(trial: Trial) -> None:
    session = started(trial)
    stable_binary(trial).unlink()
    work(trial, session, "north")
    assert_falls_back(session, "compaction-ls doctor")


def test_the_terminal_shows_why_claude_code_wrote_its_own_summary(trial: Trial) -> None:
    trial.install()
    replace_binary(trial, "echo 'error: The disk is full.' >&2; exit 1")
    terminal = open_terminal(trial)
    terminal.enter(WISH)
    terminal.wait_for("is done.")
    terminal.enter("/compact")
    terminal.wait_for("Compacted")
    terminal.wait_for("The disk is full.")


def test_without_mods_the_facts_follow_claude_codes_own_summary(trial: Trial) -> None:
    managed_settings(trial).write_text(json.dumps(MODS_OFF))
    trial.install()
    session = Session(trial)
    session.send(WISH)
    work(trial, session, "north")
    trial.cli("pin", str(session.transcript), "--text", PIN)
    assert session.send("/compact") != []
    [after_command] = session.send("Go on.")
    trial.model.script(Answer(calls=[Call.shell("echo last")], prompt_tokens=FULL))
    for request in (after_command, session.send("One more.")[-1]):
        assert OWN_SUMMARY in request.text and WISH in request.text and request.text.count(PIN) == 1


def assert_subagent_is_left_alone(trial: Trial, session: Session) -> None:
    task = {"description": "Count", "prompt": "Count the ladders.", "subagent_type": "general-purpose"}

    def is_subagent(request: Request) -> bool:
        return "Count the ladders." in request.text and WISH not in request.text

    trial.model.script(
        Answer(calls=[Call("Agent", {**task, "run_in_background": False})]),
        *(
            Answer(calls=[call], when=is_subagent)
            for call in [weigh("ladders", 500), Call(PIN_TOOL, {"text": "Mine."})]
        ),
        Answer(calls=[Call.shell("echo counted")], prompt_tokens=FULL, when=is_subagent),
    )
    session.send("Send a helper.")
    after = wait_for(
        "its compaction", lambda: [request for request in trial.model.requests if OWN_SUMMARY in request.text]
    )
    assert PIN not in after[0].text and TITLE not in after[0].text and WISH not in after[0].text
    assert history(trial, session) == []
    assert [pin["text"] for pin in trial.cli_json("pin", str(session.transcript))["pins"]] == [PIN]


def test_a_subagent_is_left_alone(trial: Trial) -> None:
    assert_subagent_is_left_alone(trial, started(trial))


def test_a_subagent_is_left_alone_without_mods(trial: Trial) -> None:
    managed_settings(trial).write_text(json.dumps(MODS_OFF))
    trial.install()
    session = Session(trial)
    session.send(WISH)
    trial.cli("pin", str(session.transcript), "--text", PIN)
    assert_subagent_is_left_alone(trial, session)


def test_claudes_own_model_writes_the_story_on_its_warm_prefix(trial: Trial) -> None:
    session = started(trial, settings="agentModelWritesSummary = true")
    work(trial, session, "north")
    before = trial.model.requests[-1]
    trial.model.script(story())
    [asked] = session.send("/compact")
    assert_same_prefix(asked, before)
    [request] = session.send("Go on.")
    assert_ours(request)
    assert "The story, part 5." in request.text

    # A conversation that has overflowed is too long for this question too.
    work(trial, session, "south")
    trial.model.script(Answer(overflow=True), Answer(overflow=True))
    assert_ours(session.send("One more.")[-1])
    assert "built-in summary was used" in session.shown, session.shown


@core
def test_microcompaction_by_command_keeps_the_originals(trial: Trial) -> None:
    session = started(trial)
    (trial.agent.workspace / "shed").mkdir()
    (trial.agent.workspace / "shed/CLAUDE.md").write_text("SHED-RULE")
    (trial.agent.workspace / "shed/list.txt").write_text("a crate of pears\n" * 300)
    trial.model.script(Answer(calls=[Call("Read", {"file_path": str(trial.agent.workspace / "shed/list.txt")})]))
    trial.model.script(LISTING)
    work(trial, session, "north", rounds=7)
    before = used_tokens(trial, session)
    assert session.send("/microcompact") == []
    session.wait_for(type="result")
    estimate = used_tokens(trial, session)
    [request] = session.send("Go on.")
    assert_calls_are_answered(request)
    assert "middle-of-north-0" not in request.text and "middle-of-north-6" in request.text
    assert "a crate of pears" not in request.text and request.text.count("SHED-RULE") == 1
    assert TITLE not in request.text and request.text.count(WISH) == 1
    assert estimate < before * 0.75, (before, estimate)

    session.close()
    session = Session(trial, "--resume", session.id)
    [resumed] = session.send("And now?")
    assert_calls_are_answered(resumed)
    assert resumed.text.count("[Compacted]") == request.text.count("[Compacted]")

    placeholder = request.text.split("[Compacted] Bash result (recall ")[2].split(")")[0]
    trial.model.script(Answer(calls=[Call(RECALL, {"id": placeholder})]))
    first_page = session.send("What did the first row weigh?")[-1].text
    offset = int(first_page.split(" and offset ")[1].split(".")[0])
    trial.model.script(Answer(calls=[Call(RECALL, {"id": placeholder, "offset": offset})]))
    assert "middle-of-north-0" in session.send("Read on.")[-1].text

    assert session.send("/compact quince") == []
    cleared, compacted = history(trial, session)
    assert cleared["kind"] == "micro" and "quince-42" in compacted["summary"]
    assert_ours(session.send("Go on.")[0])


def test_a_cleared_screenshot_is_recalled_as_a_picture(trial: Trial) -> None:
    session = started(trial)
    trial.model.script(Answer(calls=[Call("Read", {"file_path": save_screenshot(trial)})]))
    assert len(pictures(session.send("Look at the screen.")[-1])) == 1
    work(trial, session, "north", rounds=7)
    session.send("/microcompact")
    session.wait_for(type="result")
    [request] = session.send("Go on.")
    assert pictures(request) == []
    placeholder = request.text.split("[Compacted] Read result (recall ")[1].split(")")[0]
    trial.model.script(Answer(calls=[Call(RECALL, {"id": placeholder})]))
    assert len(pictures(session.send("Look again.")[-1])) == 1


def test_automatic_microcompaction_comes_in_one_batch(trial: Trial) -> None:
    trial.install()
    trial.agent.write(".config/compaction-ls/config.toml", "autoMicrocompact = true")
    terminal = open_terminal(trial)
    trial.model.script(*weighing("north", 9), Answer(text="All weighed."), Answer(prompt_tokens=WINDOW * 80 // 100))
    terminal.enter(WISH)
    terminal.wait_for("All weighed.")
    terminal.enter("Is it much?")
    terminal.wait_for("tool results and freed")
    cleared = []
    for name in ("south", "east"):
        trial.model.script(*weighing(name, 1), Answer(text=f"Row {name} is done.", prompt_tokens=WINDOW * 80 // 100))
        terminal.enter(f"Weigh row {name}.")
        terminal.wait_for(f"Row {name} is done.")
        cleared.append(trial.model.requests[-1].text.count("[Compacted]"))
    assert cleared[0] >= 5 and cleared[0] == cleared[1], cleared


@core
def test_an_editor_compacts_the_idle_session_with_an_edited_summary(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    session.wait_until_written()
    editor = FollowingEditor(trial)
    before = editor.usage()
    assert before["agent"]["pid"] == session.pid
    preview = editor.send_to_agent("compaction/run", preview=True)
    edited = preview["body"] + "\nThe scale is off."
    have_done(editor, session, "compaction/apply", previewId=preview["previewId"], body=edited)
    wait_for("the meter", lambda: editor.usage()["usedTokens"] < before["usedTokens"])
    assert editor.usage()["compactions"] == 1 and "pendingFork" not in editor.usage()
    [request] = session.send("Go on.")
    assert_ours(request)
    assert "The scale is off." in request.text and "middle-of-north-0" not in request.text

    session.close()
    editor.wait_for_adapter("installed")
    [resumed] = trial.turn("And now?", ["--resume", session.id])
    assert_ours(resumed)
    assert "The scale is off." in resumed.text


def have_done(editor: FollowingEditor, session: Session, method: str, **params: object) -> None:
    editor.have_done(method, **params)
    session.wait_for(type="result")


def undo(editor: FollowingEditor, session: Session, compactions_left: int, **params: object) -> Request:
    """Returns the next request."""
    session.wait_until_written()
    have_done(editor, session, "compaction/undo", **params)
    wait_for("the undo in the transcript", lambda: editor.usage()["compactions"] == compactions_left)
    assert "pendingFork" not in editor.usage()
    [request] = session.send("Go on.")
    assert_calls_are_answered(request)
    return request


def assert_each_once(request: Request, *texts: str) -> None:
    assert {text: request.text.count(text) for text in texts} == dict.fromkeys(texts, 1)


@core
def test_an_editor_undoes_our_compaction_and_claude_codes_own_in_place(trial: Trial) -> None:
    trial.agent.write(".claude/skills/grade/SKILL.md", "---\ndescription: Grades pears\n---\nCALLED-SKILL")
    session = started(trial, "--allowedTools", "Skill")
    trial.model.script(Answer(calls=[Call("Skill", {"skill": "grade"}), Call.shell("echo bruised-$((6*7)); exit 3")]))
    work(trial, session, "north")
    session.wait_until_written()
    editor = FollowingEditor(trial)
    have_done(editor, session, "compaction/run")
    work(trial, session, "south")
    replace_binary(trial, "kill -9 $$")
    assert session.send("/compact") != []
    replace_binary(trial, "true")
    assert "middle-of-south-0" not in session.send("Said in between.")[0].text

    request = undo(editor, session, compactions_left=1)
    assert_each_once(request, TITLE, "middle-of-south-0", "Said in between.", "# Environment")
    assert OWN_SUMMARY not in request.text and "middle-of-north-0" not in request.text
    assert "CALLED-SKILL" in request.text

    whole = (WISH, "bruised-42", "middle-of-north-0", "middle-of-south-0", "Said in between.", "# Environment")
    request = undo(editor, session, compactions_left=0)
    assert_each_once(request, *whole)
    assert TITLE not in request.text and "CALLED-SKILL" in request.text
    session.close()
    resumed = Session(trial, "--resume", session.id)
    [request] = resumed.send("And now?")
    assert_each_once(request, *whole)
    assert_calls_are_answered(request)

    assert resumed.send("/compact") == []
    [request] = resumed.send("Go on.")
    assert_ours(request)
    assert "middle-of-north-0" not in request.text and "middle-of-south-4" in request.text
    assert history(trial, resumed)[-1]["summary"].split("All User Messages")[1].split("\n## ")[0].count(WISH) == 1


def test_an_undo_gives_cleared_results_back(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    session.send("/compact --microcompact")
    work(trial, session, "south")
    session.send("/compact --microcompact")
    assert "middle-of-south-0" not in session.send("Go on.")[0].text
    editor = FollowingEditor(trial)
    request = undo(editor, session, compactions_left=0)
    assert "middle-of-south-0" in request.text and "middle-of-north-0" not in request.text

    session.send("/compact")
    session.send("Go on.")
    request = undo(editor, session, compactions_left=0, compactionId="c1")
    assert_each_once(request, WISH, "middle-of-north-0", "middle-of-south-0")
    assert "[Compacted]" not in request.text and TITLE not in request.text


def test_a_branch_gets_the_pins_and_the_phase(trial: Trial) -> None:
    trial.install()
    terminal = open_terminal(trial)
    for line, shown in [
        (WISH, "is done."),
        ("/pin Count in dozens.", "1 pin"),
        ("/compact", "tokens to"),
        ("/unpin p1", "Unpinned"),
        (f"/pin {PIN}", "Pinned as p2"),
        ("/phase reviewing", "1 pin · reviewing"),
        ("/branch", "Branched session"),
        ("/pins", f"p2  {PIN}"),
    ]:
        terminal.enter(line)
        terminal.wait_for(shown)
    branch = max(trial.agent.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: "forkedFrom" in path.read_text())
    assert [pin["text"] for pin in trial.cli_json("pin", str(branch))["pins"]] == [PIN]
    terminal.wait_for("1 pin · reviewing")


def test_a_request_to_a_busy_session_waits_for_the_end_of_the_turn(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    editor = FollowingEditor(trial)
    for is_cancelled in (True, False):
        gate = begin_long_turn(trial, session.start)
        assert editor.send_to_agent("compaction/run")["status"] == "queued"
        assert editor.usage()["agent"]["request"]["kind"] == "full"
        if is_cancelled:
            assert editor.ask("agent/cancelRequest")["cancelled"]
        gate.touch()
        assert editor.end() == ("cancelled" if is_cancelled else "finished")
        # One result ends the turn, and one the command that our mod ran.
        session.wait_for(type="result")
        session.wait_for(type="result")
        [request] = session.send("Go on.")
        assert (TITLE in request.text) != is_cancelled and "waited-42" in request.text
    assert_ours(request)
    assert_calls_are_answered(request)


def test_a_request_expires_when_claude_code_is_killed_or_leaves_the_session(trial: Trial) -> None:
    session = started(trial)
    work(trial, session, "north")
    editor = FollowingEditor(trial)
    gate = begin_long_turn(trial, session.start)
    assert editor.send_to_agent("compaction/run")["status"] == "queued"
    session.kill()
    gate.touch()
    assert editor.end() == "expired"

    resumed = Session(trial, "--resume", session.id)
    editor.wait_for_adapter("running")
    assert TITLE not in resumed.send("Go on.")[0].text
    resumed.send("/clear")
    editor.wait_for_adapter("installed")
    assert editor.ask("compaction/run", inAgent=True)["target"] == "fork"


def test_the_command_line_acts_on_the_terminal_session_and_leaves_its_draft(trial: Trial) -> None:
    trial.install()
    terminal = open_terminal(trial)
    terminal.enter(f"/pin {PIN}")
    trial.model.script(*weighing("north", 6), Answer(text="All weighed."))
    terminal.enter(WISH)
    terminal.wait_for("All weighed.")
    terminal.press("-l", "Half a thought")
    assert trial.cli_json("microcompact", "--in-agent")["target"] == "agent"
    terminal.wait_for("tool results and freed")
    trial.model.script(Answer(text="Going on."))
    terminal.enter(", and its end.")
    terminal.wait_for("Going on.")
    text = trial.model.requests[-1].text
    assert "middle-of-north-0" not in text and "middle-of-north-5" in text and "Half a thought, and its end." in text


def test_the_terminal_interface_and_the_tools_without_a_permission_prompt(trial: Trial) -> None:
    trial.install()
    terminal = open_terminal(trial)
    tools = [Call(PIN_TOOL, {"text": "The scale is in the shed."}), Call(RECALL, {"query": "ledger"})]
    trial.model.script(*weighing("north", 5), Answer(calls=tools), Answer(text="All weighed.", prompt_tokens=100_000))
    terminal.enter(WISH)
    terminal.wait_for("All weighed.")
    terminal.wait_for("25% full · 1 pin")
    terminal.enter(f"/pin {PIN}")
    terminal.wait_for("2 pins")
    terminal.enter("/compact")
    terminal.wait_for("tokens to")
    wait_for("the meter", lambda: re.search(r" (\d|1\d)% full · 2 pins", terminal.screen()))
    trial.model.script(Answer(text="Going on."))
    terminal.enter("Go on.")
    terminal.wait_for("Going on.")
    assert_ours(trial.model.requests[-1])
    by_model = trial.model.requests[-1].text.split("\n## Noted by the model")[1].split("\n## ")[0]
    assert "The scale is in the shed." in by_model and PIN not in by_model
    terminal.enter("/clear")
    wait_for("the new session's status", lambda: "0 pins" in terminal.screen())


def test_install_and_uninstall_leave_the_users_files_as_they_were(trial: Trial) -> None:
    def files() -> dict[Path, bytes | None]:
        paths = (trial.agent.home / ".claude").rglob("*")
        return {path: path.read_bytes() if path.is_file() else None for path in paths}

    settings = '{\r\n  "statusLine": {"type": "command", "command": "echo mine"}\r\n}\r\n'
    trial.agent.write(".claude/settings.json", settings)
    before = files()
    trial.install()
    installed = files()
    trial.install()
    assert files() == installed
    trial.cli("uninstall", "claude-code")
    assert files() == before

    trial.install()
    terminal = open_terminal(trial)
    terminal.wait_for("mine")
    terminal.close()
    trial.cli("uninstall", "claude-code")
    assert not (trial.agent.home / ".claude/skills/compaction-ls").exists()
    assert (trial.agent.home / ".claude/settings.json").read_bytes() == settings.encode()
    assert RECALL not in json.dumps(trial.turn("Hello.")[0].body)


def test_doctor_names_each_setting_that_really_switches_the_mod_off(trial: Trial) -> None:
    def diagnosis() -> Json:
        report = json.loads(trial.cli("doctor", "--json", check=False))
        return next(agent for agent in report["agents"] if agent["agent"] == "claude-code")

    def assert_named(cause: str) -> None:
        assert RECALL not in json.dumps(trial.turn("Hello.")[0].body), f"the mod runs in spite of {cause}"
        found = diagnosis()
        assert cause in " ".join(found["problems"] + found["warnings"]), found

    managed, user = managed_settings(trial), trial.agent.home / ".claude/settings.json"
    trial.install()
    assert diagnosis()["state"] == "notCalledYet"
    Session(trial).send("/pins")
    assert diagnosis()["state"] == "active"
    for file, settings, cause in [
        (user, {"disableAllHooks": True}, "disableAllHooks"),
        (user, {"enabledPlugins": {"compaction-ls@skills-dir": False}}, "claude plugin enable"),
        (managed, {"allowManagedHooksOnly": True}, "allowManagedHooksOnly"),
        (managed, MODS_OFF, "allowManagedModsOnly"),
        (managed, {"strictKnownMarketplaces": []}, "strictKnownMarketplaces"),
        (managed, {"blockedMarketplaces": [{"source": "skills-dir"}]}, "blockedMarketplaces"),
    ]:
        file.write_text(json.dumps(settings))
        assert_named(cause)
        file.write_text("{}")
    for variable in ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"):
        trial.agent.environment[variable] = "1"
        assert_named(variable)
        del trial.agent.environment[variable]
