//! A session of Claude Code, as the rest of the program sees it.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::fork::fork_records;
use super::read::{SOURCE, SessionRecords};
use super::window;
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record::to_lines;
use crate::agents::files::record_key::RecordKey;
use crate::agents::files::record_session::{RecordPosition, RecordSession};
use crate::agents::fork::UnwrittenFork;
use crate::agents::record_ids::RecordIds;
use crate::agents::session::{Session, SessionInfo};
use crate::conversation::{ActiveBranch, ConversationSource, MessageId};
use crate::format::Problem;

pub struct ClaudeCodeSession {
    file: Option<Arc<TranscriptFile>>,
    info: SessionInfo,
    records: SessionRecords,
}

impl ClaudeCodeSession {
    pub fn new(file: Option<Arc<TranscriptFile>>) -> Self {
        Self { file, info: SessionInfo::default(), records: SessionRecords::default() }
    }
}

impl Session for ClaudeCodeSession {
    fn source(&self) -> ConversationSource {
        SOURCE
    }

    fn info(&self) -> &SessionInfo {
        &self.info
    }

    fn branch(&self) -> ActiveBranch {
        self.branch_from(0)
    }

    fn branch_from(&self, first_step: usize) -> ActiveBranch {
        let branch = self.records.branch_from(first_step);
        ActiveBranch {
            agent_windows: window::windows(&branch, self.records.metadata.version.as_deref(), self.info.cwd.as_deref()),
            ..branch
        }
    }

    fn records(&self) -> RecordIds<'_> {
        let SessionRecords { tree, messages, .. } = &self.records;
        let message_of = |node: usize| tree.nodes[node].entry.message().map(|index| messages.all[index].original.id);
        RecordIds::new(tree.by_uuid.iter().map(|(uuid, node)| (*node, uuid.as_str(), message_of(*node))))
    }

    fn name(&self) -> Option<String> {
        self.records.metadata.name().map(str::to_owned)
    }

    fn version_1_differences(&self) -> &[(MessageId, Option<MessageId>)] {
        &self.records.messages.version_1_differences
    }

    fn fork_losses(&self) -> Vec<String> {
        self.records.metadata.fork_losses()
    }

    fn render_fork(&self, fork: &UnwrittenFork, cwd: &Path) -> Vec<u8> {
        to_lines(fork_records(fork, &cwd.to_string_lossy(), &self.records, self.file.as_deref()))
    }
}

impl RecordSession for ClaudeCodeSession {
    fn add_record(&mut self, record: Value, key: RecordKey, _position: RecordPosition) -> Result<(), Problem> {
        self.records.add_record(record, key, &mut self.info)
    }

    fn end_of_file(&mut self) -> Result<Vec<(RecordPosition, Problem)>, String> {
        self.records.update_branch();
        Ok(Vec::new())
    }

    fn take_unchanged_steps(&mut self) -> usize {
        self.records.branch.listed.steps.take_unchanged_count()
    }
}
