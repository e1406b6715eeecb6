//! The state of a session that lies outside its messages, and that a fork must take along.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::Value;

use crate::json;

/// Of each of these types, the last record holds.
const SETTING_TYPES: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "custom-title",
    "mode",
    "permission-mode",
    "pr-link",
    "tag",
];

#[derive(Default)]
pub struct SessionMetadata {
    pub settings: IndexMap<&'static str, Value>,
    pub version: Option<String>,
    /// The name of the session's plan file. Claude Code reads it from the messages' records.
    pub slug: Option<String>,
    /// The attachment that tells the model of plan mode, or else of the plan file.
    pub plan_reminder: Option<Value>,
    /// False if no skill, nested instruction or tool was loaded, which spares a fork reading the file again.
    pub may_need_restoration: bool,
    has_file_checkpoints: bool,
    has_loaded_tools: bool,
    has_background_tasks: bool,
}

impl SessionMetadata {
    pub fn note(&mut self, record: &Value) {
        for (field, known) in [("version", &mut self.version), ("slug", &mut self.slug)] {
            if let Some(value) = record[field].as_str()
                && known.as_deref() != Some(value)
            {
                *known = Some(value.to_owned());
            }
        }
        match json::kind(record) {
            "attachment" => self.note_attachment(record),
            "file-history-snapshot" => {
                let files = record["snapshot"]["trackedFileBackups"].as_object();
                self.has_file_checkpoints |= files.is_some_and(|files| !files.is_empty());
            }
            "user" => {
                let outcome = &record["toolUseResult"];
                self.has_loaded_tools |= outcome.get("total_deferred_tools").is_some();
                self.may_need_restoration |= self.has_loaded_tools || record["isMeta"] == true;
                self.has_background_tasks |=
                    outcome["backgroundTaskId"].is_string() || outcome["status"] == "async_launched";
            }
            kind => {
                if let Some(setting) = SETTING_TYPES.iter().find(|setting| **setting == kind) {
                    self.settings.insert(setting, record.clone());
                }
            }
        }
    }

    /// The user's name for the session goes before the one that the model made up.
    pub fn name(&self) -> Option<&str> {
        let fields = [("custom-title", "customTitle"), ("agent-name", "agentName"), ("ai-title", "aiTitle")];
        fields.into_iter().find_map(|(kind, field)| self.settings.get(kind)?[field].as_str())
    }

    pub fn fork_losses(&self) -> Vec<String> {
        let losses = [
            (self.has_file_checkpoints, "In the fork, /rewind cannot restore files to how they were before it."),
            (self.has_loaded_tools, "The model may have to load some tools again; the fork tells it which."),
            (self.has_background_tasks, "Commands and agents that run in the background do not move to the fork."),
        ];
        losses.into_iter().filter(|(applies, _)| *applies).map(|(_, loss)| loss.to_owned()).collect()
    }

    fn note_attachment(&mut self, record: &Value) {
        let attachment = &record["attachment"];
        self.may_need_restoration |= matches!(json::kind(attachment), "invoked_skills" | "nested_memory");
        let in_plan_mode = self.plan_reminder.as_ref().is_some_and(|known| known["attachment"]["type"] == "plan_mode");
        let replaces_reminder = match json::kind(attachment) {
            // A sparse reminder only refers to the full one.
            "plan_mode" => !in_plan_mode || attachment["reminderType"] != "sparse",
            "plan_file_reference" => !in_plan_mode,
            "plan_mode_exit" if attachment["planExists"] == true => true,
            "plan_mode_exit" => {
                self.plan_reminder = None;
                false
            }
            _ => false,
        };
        if replaces_reminder {
            self.plan_reminder = Some(record.clone());
        }
    }
}

/// The new working folder, if `record` says that the session moved.
pub fn relocated_cwd(record: &Value) -> Option<PathBuf> {
    match (json::kind(record), record["relocatedCwd"].as_str()) {
        ("relocated", Some(cwd)) if !cwd.is_empty() => Some(cwd.into()),
        _ => None,
    }
}
