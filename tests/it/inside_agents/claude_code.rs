//! What the binary answers to our mod and to our command hook. tests/agents/inside runs them in the real Claude Code.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::messages::filler;
use crate::support::transcripts::lines;

const SESSION: &str = "5b0f6c1e-3c53-4f0a-9d55-0d6d4a3f7a21";

/// Stands in for a running Claude Code: its file, and the rows that it holds.
struct RunningClaude {
    sandbox: Sandbox,
    records: Vec<Value>,
    rows: Vec<usize>,
}

impl RunningClaude {
    fn new(sandbox: Sandbox) -> Self {
        let mut claude = Self { sandbox, records: Vec::new(), rows: Vec::new() };
        claude.user("Build a ledger for the pears.");
        claude
    }

    fn add(&mut self, mut record: Value) {
        let place = self.records.len();
        record["uuid"] = format!("r{place}").into();
        record["parentUuid"] = json!(place.checked_sub(1).map(|parent| format!("r{parent}")));
        (record["sessionId"], record["cwd"]) = (SESSION.into(), json!(self.sandbox.project()));
        if record["message"].is_object() && record["isMeta"] != true {
            self.rows.push(place);
        }
        self.records.push(record);
    }

    fn user(&mut self, content: impl Into<Value>) {
        self.add(json!({"type": "user", "message": {"role": "user", "content": content.into()}}));
    }

    fn assistant(&mut self, block: Value) {
        let id = format!("reply{}", self.records.len());
        let message = json!({"id": id, "role": "assistant", "model": "claude-opus-4-6", "content": [block]});
        self.add(json!({"type": "assistant", "message": message}));
    }

    /// Returns the call's id.
    fn round(&mut self, tool: &str, input: Value, output: impl Into<Value>) -> String {
        let id = format!("call{}", self.records.len());
        self.assistant(json!({"type": "tool_use", "id": id, "name": tool, "input": input}));
        self.user(json!([{"type": "tool_result", "tool_use_id": id, "content": output.into()}]));
        id
    }

    fn attach(&mut self, attachment: Value, text: &str) {
        self.add(json!({"type": "attachment", "attachment": attachment, "rendered": [{"content": text}]}));
    }

    fn load_skill(&mut self, name: &str, text: &str) {
        let call = self.round("Skill", json!({"skill": name}), "Launching skill");
        let message = json!({"role": "user", "content": text});
        self.add(json!({"type": "user", "isMeta": true, "sourceToolUseID": call, "message": message}));
    }

    /// More than fits in the tail.
    fn work(&mut self) {
        self.user("Weigh the crates.");
        for _ in 0..6 {
            self.round("Bash", json!({"command": "weigh"}), filler(6_000));
        }
        self.assistant(json!({"type": "text", "text": "Weighed."}));
    }

    fn path(&self) -> String {
        self.sandbox.write(&format!("home/.claude/projects/orchard/{SESSION}.jsonl"), lines(&self.records))
    }

    fn run_hook(&self, event: &str, mut input: Value) -> Result<String, String> {
        let rows: Vec<String> = self.rows.iter().map(|place| format!("r{place}")).collect();
        for (name, value) in
            [("sessionId", json!(SESSION)), ("transcriptPath", json!(self.path())), ("rows", json!(rows))]
        {
            input.as_object_mut().unwrap().entry(name).or_insert(value);
        }
        let output = self.sandbox.run_with_input(&["hook", "claude-code", event], input.to_string().as_bytes());
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn ask(&self, event: &str, input: Value) -> Value {
        serde_json::from_str(&self.run_hook(event, input).unwrap()).unwrap()
    }

    /// Writes the reply into the file as Claude Code does, and returns the new rows.
    fn rewrite(&mut self, event: &str, trigger: &str) -> Vec<Value> {
        let rows = self.ask(event, json!({"trigger": trigger}))["rows"].as_array().unwrap().clone();
        let (before, end) = (std::mem::take(&mut self.rows), self.records.len());
        self.add(json!({"type": "system", "subtype": "compact_boundary"}));
        if trigger == "auto" {
            self.attach(json!({"type": "date"}), "Today is Monday.");
        }
        for row in &rows {
            let Some(kept) = row.as_u64().map(|row| row as usize) else {
                let content = match &row["toolResults"][0] {
                    Value::Null => row["text"].clone(),
                    new => json!([{"type": "tool_result", "tool_use_id": new["tool_use_id"], "content": new["text"]}]),
                };
                self.add(json!({"type": "user", "rowSource": "hook", "message": {"role": "user", "content": content}}));
                continue;
            };
            for place in before[kept]..before.get(kept + 1).copied().unwrap_or(end) {
                let mut copy = self.records[place].clone();
                copy["copyOf"] = copy["uuid"].clone();
                self.add(copy);
            }
        }
        rows
    }

    /// Compacts, and returns what was restored after the tail.
    fn restored(&mut self, trigger: &str) -> String {
        self.rewrite("compact", trigger).last().unwrap()["text"].as_str().unwrap_or_default().to_owned()
    }

    fn context_text(&self) -> String {
        self.rows.iter().map(|place| self.records[*place].to_string()).collect()
    }
}

#[test]
fn a_skill_is_restored_once_in_its_newest_form_and_not_while_the_tail_has_it() {
    let mut claude = RunningClaude::new(Sandbox::new());
    claude.load_skill("grade", "Grade by size.");
    claude.load_skill("grade", "Grade by colour.");
    claude.load_skill("long", &filler(9_000));
    for _ in 0..2 {
        claude.work();
        let restored = claude.restored("manual");
        assert!(restored.contains("## grade\nGrade by colour.") && !restored.contains("by size"), "{restored}");
        assert!(restored.contains("[The rest is left out."));
        assert_eq!(claude.context_text().matches("Grade by colour.").count(), 1);
    }
    claude.work();
    claude.load_skill("grade", "Grade by taste.");
    assert!(!claude.restored("manual").contains("Grade by"));
}

#[test]
fn plan_mode_is_restored_in_the_middle_of_a_turn_until_it_ends() {
    let mut claude = RunningClaude::new(Sandbox::new());
    let plan = claude.sandbox.write("home/.claude/plans/pears.md", "First count, then weigh.");
    claude.attach(json!({"type": "environment"}), "The platform is linux.");
    claude.attach(json!({"type": "plan_mode", "reminderType": "full", "planFilePath": plan}), "Make no edits.");
    claude.work();
    let restored = claude.restored("auto");
    for text in ["The platform is linux.", "Make no edits.", "First count, then weigh."] {
        assert!(restored.contains(text), "{restored}");
    }
    claude.attach(json!({"type": "plan_mode_exit"}), "Plan mode has ended.");
    claude.work();
    let restored = claude.restored("auto");
    assert!(restored.contains("First count, then weigh.") && !restored.contains("Make no edits."), "{restored}");
    assert_eq!(claude.sandbox.json(&["history", &claude.path()])["compactions"].as_array().unwrap().len(), 2);
}

#[test]
fn only_background_tasks_without_an_end_are_restored() {
    let mut claude = RunningClaude::new(Sandbox::new());
    for task in ["serves", "finishes", "stops"] {
        claude.round("Bash", json!({"command": format!("run-{task}")}), format!("Running with ID: {task}"));
        claude.records.last_mut().unwrap()["toolUseResult"] = json!({"backgroundTaskId": task});
    }
    claude.user("<task-notification><task-id>finishes</task-id><status>completed</status></task-notification>");
    claude.round("TaskStop", json!({"task_id": "stops"}), "Stopped.");
    claude.work();
    let restored = claude.restored("manual");
    assert_eq!(
        Vec::from_iter(restored.lines().filter(|line| line.starts_with("- "))),
        ["- run-serves: Running with ID: serves"]
    );
}

#[test]
fn the_call_that_loaded_a_tool_stays_and_hides_nothing_from_later_summaries() {
    let mut claude = RunningClaude::new(Sandbox::new());
    let reference = |name: &str| json!([{"type": "tool_reference", "tool_name": name}]);
    let first = claude.round("ToolSearch", json!({}), reference("Scale"));
    claude.round("ToolSearch", json!({}), reference("Press"));
    claude.user("Use the brass weights.");
    claude.round("ToolSearch", json!({}), reference("Ladder"));
    claude.attach(json!({"type": "queued_command", "prompt": "Hurry."}), "Hurry.");
    claude.work();
    for _ in 0..3 {
        let rows = claude.rewrite("compact", "manual");
        assert!(rows[0]["text"].as_str().unwrap().contains("Use the brass weights."));
        assert!(rows.last().unwrap()["text"].as_str().unwrap().ends_with("call it\n- Ladder\n</system-reminder>"));
        assert_eq!(claude.context_text().matches(&format!("\"{first}\"")).count(), 2);
    }
}

#[test]
fn a_cleared_result_counts_as_cleared_and_keeps_what_followed_it() {
    let mut claude = RunningClaude::new(Sandbox::new());
    claude.round("Bash", json!({"command": "list"}), format!("{} seventeen-ladders", filler(3_000)));
    claude.attach(json!({"type": "task_reminder"}), "Mind the tasks.");
    claude.attach(json!({"type": "queued_command", "prompt": "Hurry."}), "The user says: Hurry.");
    claude.work();
    let used = |claude: &RunningClaude| claude.sandbox.json(&["usage", &claude.path()])["usedTokens"].as_u64().unwrap();
    let before = used(&claude);
    let rows = claude.rewrite("microcompact", "manual");
    assert_eq!(rows[2]["text"], "The user says: Hurry.");
    assert_eq!(rows[2]["toolResults"][0]["text"], "[Compacted] Bash result (recall m3)");
    assert!(used(&claude) + 12_000 < before, "{} of {before}", used(&claude));
    assert_eq!(claude.ask("microcompact", json!({"trigger": "manual"}))["status"], "skipped");
    let recalled =
        claude.ask("tool", json!({"name": "recall", "call": {"tool": "recall", "tool_use_id": "x", "id": "m3"}}));
    assert!(recalled["result"].as_str().unwrap().contains("seventeen-ladders"));
}

#[test]
fn a_tail_that_claude_code_does_not_hold_is_an_error() {
    let mut claude = RunningClaude::new(Sandbox::new());
    claude.work();
    let problem = claude.run_hook("compact", json!({"trigger": "manual", "rows": ["r0"]})).unwrap_err();
    assert!(problem.contains("differs from the one in its file"), "{problem}");
    let problem = claude.run_hook("compact", json!({"trigger": "manual", "rows": [null]})).unwrap_err();
    assert!(problem.contains("rows"), "{problem}");
}

#[test]
fn the_command_hook_adds_facts_only_where_the_mod_does_not() {
    let added = |mod_session: &str, fields: Value| {
        let mut claude = RunningClaude::new(Sandbox::new().with_variable("COMPACTION_LS_MOD_SESSION", mod_session));
        claude.work();
        claude.ask("command", json!({"name": "pin", "arguments": "Count in dozens."}));
        let mut input = json!({"session_id": SESSION, "transcript_path": claude.path(), "source": "compact"});
        input.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        claude.run_hook("session-start", input).unwrap()
    };
    let output: Value = serde_json::from_str(&added("the session that started this one", json!({}))).unwrap();
    assert!(output["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("Count in dozens."));
    for output in
        [added(SESSION, json!({})), added("", json!({"agent_id": "a1"})), added("", json!({"source": "resume"}))]
    {
        assert_eq!(output.trim(), "");
    }
}

#[test]
fn the_rows_from_which_a_resume_reads_jobs_and_the_goal_stay_while_those_last() {
    let mut claude = RunningClaude::new(Sandbox::new());
    for job in ["waters", "prunes"] {
        claude.round("CronCreate", json!({"prompt": job}), format!("Scheduled {job}."));
        claude.records.last_mut().unwrap()["toolUseResult"] = json!({"id": job, "humanSchedule": "daily"});
    }
    claude.round("CronDelete", json!({"id": "prunes"}), "Deleted.");
    claude.assistant(json!({"type": "text", "text": "The row with the goal."}));
    claude.attach(json!({"type": "goal_status", "met": false, "sentinel": true}), "");
    let kept_after_work = |claude: &mut RunningClaude| {
        claude.work();
        claude.rewrite("compact", "manual");
        claude.rows.remove(0);
        ["Scheduled waters.", "Scheduled prunes.", "The row with the goal."]
            .map(|text| claude.context_text().contains(text))
    };
    assert_eq!(kept_after_work(&mut claude), [true, false, true]);
    assert_eq!(kept_after_work(&mut claude), [true, false, true]);
    claude.attach(json!({"type": "goal_status", "met": true}), "");
    assert_eq!(kept_after_work(&mut claude), [true, false, false]);
}
