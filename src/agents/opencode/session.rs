//! A session of opencode, as the rest of the program sees it. It is filled from the database, or from an export.

use std::path::Path;

use serde_json::Value;

use super::branch::{self, SOURCE};
use super::database::reverted_from;
use super::record::Record;
use super::{fork, window};
use crate::agents::files::record::text;
use crate::agents::files::record_key::RecordKey;
use crate::agents::files::record_session::{FileShape, RecordPosition, RecordSession};
use crate::agents::fork::UnwrittenFork;
use crate::agents::record_ids::RecordIds;
use crate::agents::session::{Session, SessionInfo};
use crate::conversation::{ActiveBranch, ConversationSource};
use crate::format::Problem;

#[derive(Default)]
pub struct OpencodeSession {
    pub info: SessionInfo,
    pub title: Option<String>,
    pub reverted_from: Option<String>,
    pub records: Vec<Record>,
}

impl Session for OpencodeSession {
    fn source(&self) -> ConversationSource {
        SOURCE
    }

    fn info(&self) -> &SessionInfo {
        &self.info
    }

    fn branch(&self) -> ActiveBranch {
        let branch = branch::branch(&self.records, self.reverted_from.as_deref());
        ActiveBranch { agent_windows: Vec::from_iter(window::window(&branch, self.info.cwd.as_deref())), ..branch }
    }

    fn records(&self) -> RecordIds<'_> {
        let mut records = Vec::new();
        for (record, ids) in branch::numbered(&self.records) {
            records.push((records.len(), record.id.as_str(), ids.first().copied()));
            for id in ids.into_iter().skip(1) {
                records.push((records.len(), record.id.as_str(), Some(id)));
            }
        }
        RecordIds::new(records)
    }

    /// Until the model has named a session, its title is the time at which it began.
    fn name(&self) -> Option<String> {
        self.title.clone().filter(|title| !title.starts_with("New session - "))
    }

    fn fork_losses(&self) -> Vec<String> {
        vec!["In the fork, opencode's /undo cannot restore files from before it.".to_owned()]
    }

    fn render_fork(&self, fork: &UnwrittenFork, cwd: &Path) -> Vec<u8> {
        let settings = self.records.iter().rev().find_map(|record| record.settings.as_ref());
        format!("{:#}\n", fork::export(fork, cwd, self.title.as_deref(), settings)).into_bytes()
    }
}

impl RecordSession for OpencodeSession {
    fn add_record(&mut self, record: Value, _key: RecordKey, _position: RecordPosition) -> Result<(), Problem> {
        let (info, parts) = (&record["info"], record["parts"].as_array().ok_or("`parts` must be a list")?);
        let record = Record::read(info["id"].as_str().unwrap_or_default(), info, parts);
        self.records.push_mut(record).problem.take().map_or(Ok(()), Err)
    }

    fn set_shape(&mut self, shape: FileShape) {
        if let FileShape::Object { fields, .. } = shape
            && let Some(info) = fields.get("info")
        {
            self.info.fill_in(info["id"].as_str(), info["directory"].as_str());
            (self.title, self.reverted_from) = (text(&info["title"]), reverted_from(&info["revert"]));
        }
    }
}
