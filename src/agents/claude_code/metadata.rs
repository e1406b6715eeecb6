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
            kind => {
                if let Some(setting) = SETTING_TYPES.iter().find(|setting| **setting == kind) {
                    self.settings.insert(setting, record.clone());
                }
            }
        }
    }

    fn note_attachment(&mut self, record: &Value) {
        let attachment = &record["attachment"];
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
