//! The conversation as a running Claude Code holds it: the rows that it names to the mod, looked up in its file.
//!
//! A row is a record of the user or of the model. Claude Code does not show a mod the records that it adds itself, such
//! as reminders and the text of skills. It keeps or drops each of those with the row before it.

use std::io::BufRead;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::agents::files::input::{self, TranscriptFile};
use crate::agents::files::record;
use crate::error::Result;
use crate::format::SUMMARY_TITLE;
use crate::format::wrappers::text_blocks;
use crate::json;

pub struct LiveContext {
    pub row_ids: Vec<String>,
    /// All that the session has had, oldest first.
    pub records: Vec<Record>,
    /// For each row, the places in `records` of its own record and of those that go with it.
    records_of_row: Vec<Vec<usize>>,
}

pub struct Record {
    /// The row that this record is, or goes with. There is none if the record is not in the context now.
    pub row: Option<usize>,
    /// Its parent's place among the records.
    pub parent: Option<usize>,
    pub fields: Value,
}

impl LiveContext {
    pub fn read(path: &Path, row_ids: Vec<String>) -> Result<Self> {
        let transcript = TranscriptFile::Named(path.to_owned());
        let file = transcript.open()?;
        let mut context = Self { records_of_row: vec![Vec::new(); row_ids.len()], row_ids, records: Vec::new() };
        let rows: FxHashMap<&str, usize> = context.row_ids.iter().map(String::as_str).zip(0..).collect();
        let mut places: FxHashMap<String, usize> = FxHashMap::default();
        for line in input::text(&file).map_err(|error| transcript.failed(&error))?.split(b'\n') {
            let fields = json::parse(&line.map_err(|error| transcript.failed(&error))?).unwrap_or_default();
            let Some(uuid) = record::text(&fields["uuid"]) else { continue };
            if fields["isSidechain"] == true || places.contains_key(&uuid) {
                continue;
            }
            let parent = fields["parentUuid"].as_str().and_then(|parent| places.get(parent)).copied();
            let is_added_by_agent = fields["isMeta"] == true || !matches!(json::kind(&fields), "user" | "assistant");
            let row = match (rows.get(uuid.as_str()), parent) {
                (Some(row), _) => Some(*row),
                (None, Some(parent)) if is_added_by_agent => context.records[parent].row,
                (None, _) => None,
            };
            if let Some(row) = row {
                context.records_of_row[row].push(context.records.len());
            }
            places.insert(uuid, context.records.len());
            context.records.push(Record { row, parent, fields });
        }
        Ok(context)
    }

    /// There is none for a row that Claude Code made up when it resumed, and did not write.
    pub fn record_of(&self, row: usize) -> Option<&Record> {
        self.records_of_row[row].first().map(|place| &self.records[*place])
    }

    pub fn blocks_of(&self, row: usize) -> &[Value] {
        self.record_of(row).map_or(&[], Record::blocks)
    }

    pub fn makes_call(&self, row: usize, call: &str) -> bool {
        self.blocks_of(row).iter().any(|block| block["id"] == call)
    }

    pub fn is_followed_by_user_input(&self, row: usize) -> bool {
        self.additions_to(row).any(|added| added.attachment_kind() == "queued_command")
    }

    /// What Claude Code added after the row.
    pub fn additions_to(&self, row: usize) -> impl Iterator<Item = &Record> {
        self.records_of_row[row].iter().skip(1).map(|place| &self.records[*place])
    }
}

impl Record {
    pub fn blocks(&self) -> &[Value] {
        self.fields["message"]["content"].as_array().map_or(&[], Vec::as_slice)
    }

    /// It is Claude Code's own summary, or ours.
    pub fn is_summary(&self) -> bool {
        self.fields["isCompactSummary"] == true
            || (self.fields["rowSource"] == "hook" && self.text().starts_with(SUMMARY_TITLE))
    }

    /// An attachment that the user or a hook gave to the model, and that Claude Code would not send again.
    pub fn is_attached_input(&self) -> bool {
        matches!(
            self.attachment_kind(),
            "queued_command"
                | "file"
                | "directory"
                | "mcp_resource"
                | "selected_lines_in_ide"
                | "hook_additional_context"
        )
    }

    /// It is empty for a record that is no attachment.
    pub fn attachment_kind(&self) -> &str {
        json::kind(&self.fields["attachment"])
    }

    /// What the model reads of it, apart from calls and results.
    pub fn text(&self) -> String {
        let rendered = self.fields["rendered"].as_array().into_iter().flatten();
        let messages = rendered.chain([&self.fields["message"]]);
        messages.flat_map(|message| text_blocks(&message["content"])).collect::<Vec<_>>().join("\n")
    }
}
