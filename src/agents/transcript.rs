//! An open session of any agent, or an open list of messages.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::files::file_reader::FileReader;
use super::files::input::TranscriptFile;
use super::registry::AGENTS;
use super::session::{Change, Session, SessionReader};
use crate::conversation::{ActiveBranch, ConversationSource};
use crate::error::Result;
use crate::format::Format;

pub struct Transcript {
    reader: Box<dyn SessionReader>,
    path: Option<PathBuf>,
}

impl Transcript {
    pub fn open(path: &Path, format: Option<Format>) -> Result<Self> {
        let path = crate::file::absolute(path);
        let reader = match AGENTS.iter().find_map(|agent| agent.open_database_session(&path)) {
            Some(opened) => opened?,
            None => Box::new(FileReader::open(TranscriptFile::Named(path.clone()), format)?),
        };
        Ok(Self { reader, path: Some(path) })
    }

    pub fn from_reader(input: impl Read, format: Option<Format>) -> Result<Self> {
        Ok(Self { reader: Box::new(FileReader::open(TranscriptFile::spool(input)?, format)?), path: None })
    }

    /// Reads what the agent has written since the last time.
    pub fn refresh(&mut self) -> Result<Change> {
        self.reader.refresh()
    }

    pub fn session(&self) -> &dyn Session {
        self.reader.session()
    }

    pub fn branch(&self) -> ActiveBranch {
        self.session().branch()
    }

    pub fn warnings(&self) -> Vec<String> {
        [self.reader.warnings(), self.session().warnings()].concat()
    }

    pub fn source(&self) -> ConversationSource {
        self.session().source()
    }

    pub fn session_id(&self) -> Option<&str> {
        self.session().info().id.as_deref()
    }

    pub fn cwd(&self) -> Option<&Path> {
        self.session().info().cwd.as_deref()
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}
