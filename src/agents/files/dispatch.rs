//! Recognises whose records a file holds, and hands them to a session of that agent.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::input::TranscriptFile;
use super::record_key::RecordKey;
use super::record_session::{RecordPosition, RecordSession};
use crate::agents::message_list::MessageListFile;
use crate::agents::registry::{AGENTS, agent_names, find_agent};
use crate::agents::unsupported::unsupported_format;
use crate::format::Format;
use crate::json;
use crate::text::counted;

const MOST_WARNINGS: usize = 10;

pub struct RecordDispatcher {
    /// A plain list of messages, until a record shows that an agent wrote the file.
    pub session: Box<dyn RecordSession>,
    file: Arc<TranscriptFile>,
    format: Option<Format>,
    recognised: bool,
    unsupported_format: Option<&'static str>,
    warnings: Vec<String>,
    unlisted_warnings: usize,
}

impl RecordDispatcher {
    pub fn new(file: Arc<TranscriptFile>, format: Option<Format>) -> Self {
        let session = Box::new(MessageListFile::new(format));
        Self {
            session,
            file,
            format,
            recognised: false,
            unsupported_format: None,
            warnings: Vec::new(),
            unlisted_warnings: 0,
        }
    }

    pub fn add_record(&mut self, record: Value, key: RecordKey, position: RecordPosition) {
        if !self.recognised {
            self.recognise(&record);
        }
        if self.unsupported_format.is_some() {
            return;
        }
        if !record.is_object() && self.is_agents_file() {
            self.skip(position, "it is no JSON object");
        } else if let Err(problem) = self.session.add_record(record, key, position) {
            self.skip(position, problem);
        }
    }

    fn recognise(&mut self, record: &Value) {
        self.unsupported_format = unsupported_format(record);
        if self.unsupported_format.is_some() || record.get("role").is_some() {
            self.recognised = true;
        } else if let Some(agent) = AGENTS.iter().find(|agent| agent.recognises(record)) {
            self.session = agent.empty_session(Some(Arc::clone(&self.file)));
            self.recognised = true;
        } else if !json::kind(record).is_empty() {
            // Most items of the Responses API have no role.
            self.recognised = Format::recognise(std::slice::from_ref(record)).is_some();
        }
    }

    pub fn is_agents_file(&self) -> bool {
        self.session.source().is_agent()
    }

    pub fn skip(&mut self, position: RecordPosition, problem: impl fmt::Display) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(format!("{position} was skipped: {problem}"));
        } else {
            self.unlisted_warnings += 1;
        }
    }

    /// An error completes a sentence that starts with the file's name.
    pub fn end_of_file(&mut self) -> Result<(), String> {
        if let Some(format) = self.unsupported_format {
            return Err(format!("is {format}, which this release does not read; {}", expected_files()));
        }
        if !self.recognised {
            return Err(no_conversation());
        }
        for (position, problem) in self.session.end_of_file()? {
            self.skip(position, problem);
        }
        Ok(())
    }

    /// Refuses a file without messages, or with those of another format than the user named.
    pub fn check_conversation(&self) -> Result<(), String> {
        let branch = self.session.branch();
        if branch.steps.is_empty() {
            return Err(match self.warnings.first() {
                Some(warning) => format!("holds no conversation that can be read: {warning}"),
                None if self.is_agents_file() => "holds no conversation yet, or only that of a subagent".into(),
                None => no_conversation(),
            });
        }
        match self.format {
            Some(format) if format != branch.format => Err(format!(
                "is a transcript of {}, whose messages have the format {}, not {}",
                branch.source.name(),
                branch.format.name(),
                format.name()
            )),
            _ => Ok(()),
        }
    }

    /// Forgets an agent's records, but not whose they were.
    pub fn clear(&mut self) {
        if let Some(agent) = find_agent(&self.session.source()) {
            self.session = agent.empty_session(Some(Arc::clone(&self.file)));
        }
        (self.warnings, self.unlisted_warnings) = (Vec::new(), 0);
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        if self.unlisted_warnings > 0 {
            warnings.push(format!("{} skipped", counted(self.unlisted_warnings, "more line")));
        }
        warnings
    }
}

pub fn no_conversation() -> String {
    format!("holds no conversation; {}", expected_files())
}

fn expected_files() -> String {
    format!("expected a transcript of {}, a JSON list of messages, or an object with `messages`", agent_names())
}
