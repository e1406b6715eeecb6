//! A session of pi, as the rest of the program sees it.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::branch::BranchSteps;
use super::fork::fork_records;
use super::read::{EntryTree, SOURCE};
use super::window;
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record::to_lines;
use crate::agents::files::record_key::RecordKey;
use crate::agents::files::record_session::{RecordPosition, RecordSession};
use crate::agents::fork::UnwrittenFork;
use crate::agents::record_ids::RecordIds;
use crate::agents::session::{Session, SessionInfo};
use crate::conversation::{ActiveBranch, ConversationSource};
use crate::format::Problem;

pub struct PiSession {
    file: Option<Arc<TranscriptFile>>,
    info: SessionInfo,
    tree: EntryTree,
    branch: BranchSteps,
}

impl PiSession {
    pub fn new(file: Option<Arc<TranscriptFile>>) -> Self {
        Self { file, info: SessionInfo::default(), tree: EntryTree::default(), branch: BranchSteps::default() }
    }
}

impl Session for PiSession {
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
        let branch = self.branch.branch_from(first_step, self.tree.numbering.last);
        ActiveBranch { agent_windows: Vec::from_iter(window::window(&branch, self.info.cwd.as_deref())), ..branch }
    }

    fn records(&self) -> RecordIds<'_> {
        RecordIds::new(self.tree.entry_ids())
    }

    fn name(&self) -> Option<String> {
        self.tree.session_name.clone()
    }

    fn render_fork(&self, fork: &UnwrittenFork, cwd: &Path) -> Vec<u8> {
        to_lines(fork_records(fork, &cwd.to_string_lossy(), &self.tree, self.file.as_deref()))
    }
}

impl RecordSession for PiSession {
    fn add_record(&mut self, record: Value, key: RecordKey, _position: RecordPosition) -> Result<(), Problem> {
        self.tree.add_record(record, key, &mut self.info)
    }

    fn end_of_file(&mut self) -> Result<Vec<(RecordPosition, Problem)>, String> {
        self.branch.update(&self.tree);
        Ok(Vec::new())
    }

    fn take_unchanged_steps(&mut self) -> usize {
        self.branch.steps.take_unchanged_count()
    }
}
