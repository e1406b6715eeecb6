//! A session of Codex, as the rest of the program sees it.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::fork::fork_records;
use super::names::SessionNames;
use super::read::{Rollout, SOURCE};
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

pub struct CodexSession {
    info: SessionInfo,
    rollout: Rollout,
    names: SessionNames,
}

impl CodexSession {
    pub fn new(file: Option<Arc<TranscriptFile>>) -> Self {
        let path = file.as_deref().and_then(TranscriptFile::path).map(Path::to_owned);
        Self { info: SessionInfo::default(), names: SessionNames::new(path.as_deref()), rollout: Rollout::new(path) }
    }
}

impl Session for CodexSession {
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
        let branch = self.rollout.branch_from(first_step);
        ActiveBranch { agent_windows: Vec::from_iter(window::window(&branch, self.info.cwd.as_deref())), ..branch }
    }

    fn warnings(&self) -> Vec<String> {
        Vec::from_iter(self.rollout.warning())
    }

    fn records(&self) -> RecordIds<'_> {
        let items = self.rollout.item_ids.iter().enumerate();
        RecordIds::new(items.map(|(position, (id, message))| (position, id.as_str(), Some(*message))))
    }

    fn name(&self) -> Option<String> {
        self.names.of(self.info.id.as_deref()?)
    }

    /// Codex keeps the names of all sessions in files of its own, which we never write.
    fn fork_losses(&self) -> Vec<String> {
        Vec::from_iter(self.name().map(|_| "The fork does not get the session's name; /rename sets it again.".into()))
    }

    fn render_fork(&self, fork: &UnwrittenFork, cwd: &Path) -> Vec<u8> {
        to_lines(fork_records(fork, &cwd.to_string_lossy(), &self.rollout))
    }
}

impl RecordSession for CodexSession {
    fn add_record(&mut self, record: Value, _key: RecordKey, _position: RecordPosition) -> Result<(), Problem> {
        self.rollout.add_record(record, &mut self.info)
    }

    fn take_unchanged_steps(&mut self) -> usize {
        self.rollout.steps.take_unchanged_count()
    }
}
