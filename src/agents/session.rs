//! One conversation as an agent recorded it, wherever the agent keeps it.

use std::path::{Path, PathBuf};

use super::fork::UnwrittenFork;
use super::record_ids::RecordIds;
use crate::conversation::{ActiveBranch, ConversationSource, MessageId};
use crate::error::Result;

/// What has been read of a session so far.
pub trait Session: Send {
    fn source(&self) -> ConversationSource;

    fn info(&self) -> &SessionInfo;

    fn branch(&self) -> ActiveBranch;

    /// The branch without its steps before `first_step`. A session whose reader reports [`Change::Extended`] gives
    /// this without looking at those steps.
    fn branch_from(&self, first_step: usize) -> ActiveBranch {
        let mut branch = self.branch();
        branch.steps.drain(..first_step);
        branch
    }

    /// The records that the agent gave an id, in the order in which it wrote them. Its hooks name a cut by these ids.
    fn records(&self) -> RecordIds<'_>;

    /// What is missing from the session as a whole.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// The name that the user or the agent has given the session.
    fn name(&self) -> Option<String> {
        None
    }

    /// See [`FileMessages`](crate::conversation::FileMessages).
    fn version_1_differences(&self) -> &[(MessageId, Option<MessageId>)] {
        &[]
    }

    /// What a fork of this session cannot take along, in whole sentences.
    fn fork_losses(&self) -> Vec<String> {
        Vec::new()
    }

    /// The content of a file that continues this session as `fork`, in the working folder `cwd`.
    fn render_fork(&self, fork: &UnwrittenFork, cwd: &Path) -> Vec<u8>;
}

/// Keeps a session up to date with the file or database that holds it.
pub trait SessionReader: Send {
    fn session(&self) -> &dyn Session;

    fn refresh(&mut self) -> Result<Change>;

    /// The records that could not be read.
    fn warnings(&self) -> Vec<String>;
}

#[derive(Default)]
pub struct SessionInfo {
    pub id: Option<String>,
    /// The folder in which the agent resumes the session.
    pub cwd: Option<PathBuf>,
}

impl SessionInfo {
    /// The first value of each holds, because a `cd` in the agent's shell does not move the session.
    pub fn fill_in(&mut self, id: Option<&str>, cwd: Option<&str>) {
        if self.id.is_none() {
            self.id = id.map(str::to_owned);
        }
        if self.cwd.is_none() && cwd != Some("") {
            self.cwd = cwd.map(PathBuf::from);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    None,
    /// What was read before is still there.
    Grew,
    /// As `Grew`, from a reader that knows how many steps at the start of the branch are as they were.
    Extended {
        unchanged_steps: usize,
    },
    Replaced,
}
