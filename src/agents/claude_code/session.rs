//! A session of Claude Code, as the rest of the program sees it.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::fork::fork_records;
use super::read::{RecordTree, SOURCE};
use super::window;
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record::to_lines;
use crate::agents::files::record_key::RecordKey;
use crate::agents::files::record_session::{RecordPosition, RecordSession};
use crate::agents::fork::Fork;
use crate::agents::session::{Session, SessionInfo};
use crate::conversation::{ActiveBranch, ConversationSource};
use crate::format::Problem;

pub struct ClaudeCodeSession {
    file: Option<Arc<TranscriptFile>>,
    info: SessionInfo,
    tree: RecordTree,
}

impl ClaudeCodeSession {
    pub fn new(file: Option<Arc<TranscriptFile>>) -> Self {
        Self { file, info: SessionInfo::default(), tree: RecordTree::default() }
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
        let branch = self.tree.branch();
        ActiveBranch {
            agent_windows: window::windows(&branch, self.tree.version.as_deref(), self.info.cwd.as_deref()),
            ..branch
        }
    }

    fn render_fork(&self, fork: &Fork, cwd: &Path) -> Vec<u8> {
        to_lines(fork_records(fork, &cwd.to_string_lossy(), &self.tree, self.file.as_deref()))
    }
}

impl RecordSession for ClaudeCodeSession {
    fn add_record(&mut self, record: Value, key: RecordKey, _position: RecordPosition) -> Result<(), Problem> {
        self.tree.add_record(record, key, &mut self.info)
    }

    fn end_of_file(&mut self) -> Result<Vec<(RecordPosition, Problem)>, String> {
        self.tree.turns.settle();
        Ok(Vec::new())
    }
}
