//! What Claude Code puts back into the context after its own compaction, but not after a mod's.

use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::live_context::{LiveContext, Record};
use crate::agents::claude_code::messages::call_id;
use crate::agents::claude_code::rebuilt_rows::RESTORATION_OPENING;
use crate::agents::files::settings;
use crate::format::wrappers::text_blocks;
use crate::{json, tokens};

const INSTRUCTIONS_HEADING: &str = "Instructions for parts of the project";
const SKILLS_HEADING: &str = "Skills that were loaded; follow them, but do not run them again";
const TOOLS_HEADING: &str = "Tools that were loaded; load one again with ToolSearch before you call it";
/// The attachments that describe the surroundings. Claude Code sends them again with the next prompt or result.
const ANNOUNCEMENTS: [&str; 8] = [
    "environment",
    "model",
    "output_style_instructions",
    "language",
    "deferred_tools_delta",
    "agent_listing_delta",
    "skill_listing",
    "mcp_instructions_delta",
];
/// The most for one skill, one file of instructions or the plan.
const ITEM_TOKENS: u64 = 5_000;
/// The most for all skills, and again for all files of instructions. The newest come first.
const SECTION_TOKENS: u64 = 25_000;
const RECENT_FILES: usize = 5;
const MOST_BACKGROUND_TASKS: usize = 20;

pub fn is_restoration(record: &Record) -> bool {
    record.fields["rowSource"] == "hook" && record.text().starts_with(RESTORATION_OPENING)
}

/// The names of the deferred tools whose definitions a block brings into the context.
pub fn tools_loaded_by(block: &Value) -> impl Iterator<Item = &str> {
    let parts = block["content"].as_array().into_iter().flatten();
    parts.filter(|part| json::kind(part) == "tool_reference").filter_map(|part| part["tool_name"].as_str())
}

/// `kept_rows` are sorted. In the middle of a turn, the next request goes out before Claude Code announces anything.
pub fn text(context: &LiveContext, kept_rows: &[usize], summary: &str, is_mid_turn: bool) -> Option<String> {
    let session = RecordsBeforeCompaction { records: &context.records, kept_rows, is_mid_turn };
    let sections = [
        ("Surroundings", session.announcements()),
        (INSTRUCTIONS_HEADING, session.newest_texts(nested_instructions)),
        (SKILLS_HEADING, session.newest_texts(loaded_skills)),
        ("Plan mode", session.plan_mode_instructions()),
        ("The plan's file", session.plan(summary)),
        ("Started in the background, with no end reported; do not start these again", session.background_tasks()),
        (TOOLS_HEADING, session.unloaded_tools()),
        ("Files that were used last; read one again before you rely on it", session.recent_files()),
    ];
    reminder(sections)
}

/// What a fork needs beside its summary and the records `kept`, which come from the file at `path`.
pub fn records_for_fork(path: &Path, kept: Vec<String>) -> Vec<Value> {
    let kept_rows = Vec::from_iter(0..kept.len());
    let Ok(context) = LiveContext::read(path, kept) else { return Vec::new() };
    let session = RecordsBeforeCompaction { records: &context.records, kept_rows: &kept_rows, is_mid_turn: false };
    let mut records = Vec::new();
    // Skills get the attachment that Claude Code writes itself, so that later compactions of the fork find them.
    let skills = session.newest_named_texts(loaded_skills);
    if let Some(text) = reminder([(SKILLS_HEADING, session.newest_texts(loaded_skills))]) {
        let skills: Value =
            skills.into_iter().map(|(name, text)| json!({"name": name, "path": name, "content": text})).collect();
        let attachment = json!({"type": "invoked_skills", "skills": skills});
        records.push(json!({"type": "attachment", "attachment": attachment, "rendered": [{"content": text}]}));
    }
    let sections =
        [(INSTRUCTIONS_HEADING, session.newest_texts(nested_instructions)), (TOOLS_HEADING, session.unloaded_tools())];
    let as_record = |text| json!({"type": "user", "isMeta": true, "message": {"role": "user", "content": text}});
    records.extend(reminder(sections).map(as_record));
    records
}

fn reminder(sections: impl IntoIterator<Item = (&'static str, Vec<String>)>) -> Option<String> {
    let mut body = String::new();
    for (heading, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        body.push_str(&format!("\n\n# {heading}\n{}", items.join("\n")));
    }
    if body.is_empty() {
        return None;
    }
    let body = body.replace("<system-reminder>", "").replace("</system-reminder>", "");
    Some(format!("{RESTORATION_OPENING}{body}\n</system-reminder>"))
}

/// Finds the texts that a record brings, each with the name under which a later one replaces it.
type NamedTexts = fn(&Record, &[Record]) -> Vec<(String, String)>;

struct RecordsBeforeCompaction<'a> {
    records: &'a [Record],
    kept_rows: &'a [usize],
    is_mid_turn: bool,
}

impl RecordsBeforeCompaction<'_> {
    fn is_kept(&self, record: &Record) -> bool {
        record.row.is_some_and(|row| self.kept_rows.binary_search(&row).is_ok())
    }

    /// Claude Code repeats an announcement in time only between turns, and only if it finds none of that kind.
    fn is_announced_in_time(&self, kind: &str) -> bool {
        !self.is_mid_turn && !self.records.iter().any(|record| self.is_kept(record) && record.attachment_kind() == kind)
    }

    fn announcements(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for kind in ANNOUNCEMENTS.into_iter().filter(|kind| !self.is_announced_in_time(kind)) {
            let in_context =
                self.records.iter().filter(|record| record.row.is_some() && record.attachment_kind() == kind);
            texts.extend(in_context.filter(|record| !self.is_kept(record)).map(Record::text));
        }
        texts
    }

    fn newest_texts(&self, named_texts: NamedTexts) -> Vec<String> {
        self.newest_named_texts(named_texts).into_iter().map(|(name, text)| format!("## {name}\n{text}")).collect()
    }

    fn newest_named_texts(&self, named_texts: NamedTexts) -> Vec<(String, String)> {
        let (mut seen, mut texts, mut room) = (FxHashSet::default(), Vec::new(), SECTION_TOKENS);
        for record in self.records.iter().rev() {
            for (name, text) in named_texts(record, self.records) {
                if seen.insert(name.clone()) && !self.is_kept(record) {
                    let text = shortened(&text, room.min(ITEM_TOKENS));
                    room = room.saturating_sub(tokens::count(&text));
                    texts.push((name, text));
                }
            }
        }
        texts
    }

    fn plan_mode_instructions(&self) -> Vec<String> {
        let since_exit = self.records.iter().rev().take_while(|record| record.attachment_kind() != "plan_mode_exit");
        let mut reminders = since_exit.filter(|record| record.attachment_kind() == "plan_mode");
        match reminders.find(|record| record.fields["attachment"]["reminderType"] == "full") {
            Some(full) if !self.is_kept(full) && !self.is_announced_in_time("plan_mode") => vec![full.text()],
            _ => Vec::new(),
        }
    }

    fn plan(&self, summary: &str) -> Vec<String> {
        let path = self.records.iter().rev().find_map(|record| record.fields["attachment"]["planFilePath"].as_str());
        let Some((path, plan)) = path.and_then(|path| Some((path, settings::read_text(Path::new(path))?))) else {
            return Vec::new();
        };
        if summary.contains(plan.trim()) {
            vec![format!("{path} exists now, and the summary has its text.")]
        } else {
            vec![format!("{path} exists now, and holds:"), shortened(&plan, ITEM_TOKENS)]
        }
    }

    fn background_tasks(&self) -> Vec<String> {
        let mut running: IndexMap<&str, &Record> = IndexMap::new();
        for record in self.records {
            if let Some(task) = started_task(record) {
                running.insert(task, record);
            } else if !running.is_empty() {
                let text = record.text();
                running.retain(|task, _| !ends_task(record, &text, task));
            }
        }
        let dropped = running.into_values().rev().filter(|record| !self.is_kept(record));
        dropped.take(MOST_BACKGROUND_TASKS).filter_map(|record| self.describe_task(record)).collect()
    }

    /// The result that started a task names its id and the file with its output.
    fn describe_task(&self, started: &Record) -> Option<String> {
        let result = started.blocks().iter().find(|block| call_id(block).is_some())?;
        let arguments = &find_call(self.records, &result["tool_use_id"])?["input"];
        let subject = arguments["command"].as_str().or(arguments["description"].as_str()).unwrap_or_default();
        let receipt = text_blocks(&result["content"]).collect::<Vec<_>>().join(" ");
        Some(format!("- {}: {}", crate::text::one_line(subject, 200), crate::text::one_line(&receipt, 1_000)))
    }

    fn unloaded_tools(&self) -> Vec<String> {
        let mut is_loaded: IndexMap<&str, bool> = IndexMap::new();
        for record in self.records {
            for tool in record.blocks().iter().flat_map(tools_loaded_by) {
                *is_loaded.entry(tool).or_default() |= self.is_kept(record);
            }
        }
        is_loaded.into_iter().filter(|(_, is_loaded)| !is_loaded).map(|(tool, _)| format!("- {tool}")).collect()
    }

    fn recent_files(&self) -> Vec<String> {
        let mut is_in_tail: IndexMap<&str, bool> = IndexMap::new();
        for record in self.records.iter().rev() {
            let called = record.blocks().iter().map(|block| &block["input"]["file_path"]);
            for path in called.chain([&record.fields["attachment"]["filename"]]).filter_map(Value::as_str) {
                is_in_tail.entry(path).or_insert_with(|| self.is_kept(record));
            }
        }
        let dropped = is_in_tail.into_iter().filter(|(_, is_in_tail)| !is_in_tail);
        dropped.take(RECENT_FILES).map(|(path, _)| format!("- {path}")).collect()
    }
}

/// A `CLAUDE.md` or a rule that Claude Code loaded when a file below it was read.
fn nested_instructions(record: &Record, _: &[Record]) -> Vec<(String, String)> {
    let attachment = &record.fields["attachment"];
    match (record.attachment_kind(), attachment["path"].as_str(), attachment["content"]["content"].as_str()) {
        ("nested_memory", Some(path), Some(content)) => vec![(path.to_owned(), content.to_owned())],
        _ => Vec::new(),
    }
}

/// A skill's text follows the model's call or the user's command. Claude Code's own compaction lists them all.
fn loaded_skills(record: &Record, records: &[Record]) -> Vec<(String, String)> {
    if record.attachment_kind() == "invoked_skills" {
        let skills = record.fields["attachment"]["skills"].as_array().into_iter().flatten();
        let named_text = |skill: &Value| Some((skill["name"].as_str()?.into(), skill["content"].as_str()?.into()));
        return skills.filter_map(named_text).collect();
    }
    if record.fields["isMeta"] != true || json::kind(&record.fields) != "user" {
        return Vec::new();
    }
    let name = match record.fields.get("sourceToolUseID") {
        Some(call) => find_call(records, call).and_then(|call| call["input"]["skill"].as_str()).map(str::to_owned),
        None => record.parent.and_then(|parent| prompt_command_name(&records[parent].text())),
    };
    Vec::from_iter(name.map(|name| (name, record.text())))
}

fn prompt_command_name(text: &str) -> Option<String> {
    Some(text.strip_prefix("<command-message>")?.split_once("</command-message>")?.0.to_owned())
}

fn find_call<'a>(records: &'a [Record], id: &Value) -> Option<&'a Value> {
    records.iter().flat_map(Record::blocks).find(|block| block.get("id") == Some(id))
}

fn started_task(record: &Record) -> Option<&str> {
    let outcome = &record.fields["toolUseResult"];
    if outcome["status"] == "async_launched" {
        outcome["agentId"].as_str().or(outcome["taskId"].as_str())
    } else {
        outcome["backgroundTaskId"].as_str()
    }
}

fn ends_task(record: &Record, text: &str, task: &str) -> bool {
    let is_stopped =
        record.blocks().iter().any(|block| block["name"] == "TaskStop" && block["input"]["task_id"] == task);
    is_stopped || text.contains(&format!("<task-id>{task}</task-id>"))
}

fn shortened(text: &str, budget: u64) -> String {
    match tokens::head(text, budget) {
        start if start.len() == text.len() => start.to_owned(),
        start => format!("{start}\n[The rest is left out. Read or load it again if you need it.]"),
    }
}
