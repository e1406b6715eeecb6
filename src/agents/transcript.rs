//! An open session of any agent, or an open list of messages.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::files::file_reader::FileReader;
use super::files::input::TranscriptFile;
use super::registry::AGENTS;
use super::session::{Change, Session, SessionReader};
use crate::clock;
use crate::conversation::{ActiveBranch, ConversationSource, FileMessages};
use crate::error::Result;
use crate::format::Format;

pub struct Transcript {
    reader: Box<dyn SessionReader>,
    path: Option<PathBuf>,
    /// The format that the user named.
    format: Option<Format>,
}

/// What is needed to open a transcript again.
pub struct ClosedTranscript {
    pub path: PathBuf,
    pub format: Option<Format>,
}

impl Transcript {
    pub fn open(path: &Path, format: Option<Format>) -> Result<Self> {
        let path = crate::file::absolute(path);
        let reader = match AGENTS.iter().find_map(|agent| agent.databases()?.open(&path)) {
            Some(opened) => opened?,
            None => Box::new(FileReader::open(TranscriptFile::Named(path.clone()), format)?),
        };
        Ok(Self { reader, path: Some(path), format })
    }

    pub fn from_reader(input: impl Read, format: Option<Format>) -> Result<Self> {
        Ok(Self { reader: Box::new(FileReader::open(TranscriptFile::spool(input)?, format)?), path: None, format })
    }

    /// `None` for a stream.
    pub fn close(self) -> Option<ClosedTranscript> {
        Some(ClosedTranscript { path: self.path?, format: self.format })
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

    /// `branch` is this transcript's.
    pub fn messages<'a>(&'a self, branch: &'a ActiveBranch) -> FileMessages<'a> {
        let session = self.session();
        FileMessages {
            branch,
            records: session.records().by_message(),
            version_1_differences: session.version_1_differences(),
        }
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

/// When the session at `path` last changed, or `None` if it does not exist.
pub fn modified_us(path: &Path) -> Option<i64> {
    clock::modified_us(path)
        .or_else(|| Some(AGENTS.iter().find_map(|agent| agent.databases()?.find(path))?.modified_us))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::MessageId;

    #[test]
    fn a_record_id_leads_to_its_message_and_back() {
        let claude_code = r#"
            {"type": "user", "uuid": "ask", "parentUuid": null, "message": {"content": "Prune."}}
            {"type": "progress", "uuid": "other", "parentUuid": "ask"}
            {"type": "assistant", "uuid": "one", "parentUuid": "ask", "message": {"id": "r", "content": "Yes,"}}
            {"type": "assistant", "uuid": "two", "parentUuid": "one", "message": {"id": "r", "content": "done."}}"#;
        let pi = r#"
            {"type": "message", "id": "ask", "parentId": null, "message": {"role": "user", "content": "Prune."}}
            {"type": "model_change", "id": "other", "parentId": "ask"}
            {"type": "message", "id": "one", "parentId": "other", "message": {"role": "assistant", "content": "Yes."}}"#;
        let codex = r#"
            {"type": "response_item", "payload": {"id": "ask", "role": "user", "content": "Prune."}}
            {"type": "response_item", "payload": {"id": "one", "role": "assistant", "content": "Yes."}}"#;
        for (text, reply, has_other) in
            [(claude_code, &["one", "two"][..], true), (pi, &["one"], true), (codex, &["one"], false)]
        {
            let transcript = Transcript::from_reader(text.as_bytes(), None).unwrap();
            let records = transcript.session().records();
            assert_eq!((records.message_of("ask"), records.message_of("other")), (Some(MessageId::new(1)), None));
            assert_eq!(records.of_message(MessageId::new(2)), reply);
            assert_eq!((records.has_arrived("other"), records.has_arrived("later")), (has_other, false));
        }
    }
}
