//! Recognises whose records a file holds, and hands them to that reader.

use std::fmt;
use std::path::PathBuf;

use serde_json::Value;

use super::lines::LineKey;
use super::list::{List, Shape};
use super::record::Session;
use super::{claude, codex, pi};
use crate::conversation::{ActiveBranch, ConversationSource};
use crate::format::Format;
use crate::json::kind;
use crate::text::counted;

pub const NO_CONVERSATION: &str = "holds no conversation; expected a transcript of pi, Claude Code or Codex, \
     a JSON list of messages, or an object with `messages`";
const MOST_WARNINGS: usize = 10;

#[derive(Debug, Clone, Copy)]
pub enum Place {
    Line(usize),
    Index(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(number) => write!(formatter, "line {number}"),
            Self::Index(index) => write!(formatter, "the entry at index {index}"),
        }
    }
}

pub enum Records {
    List(List),
    Pi(pi::Entries),
    Claude(claude::Chain),
    Codex(codex::Rollout),
}

pub struct Reader {
    pub records: Records,
    pub session: Session,
    path: Option<PathBuf>,
    format: Option<Format>,
    recognised: bool,
    warnings: Vec<String>,
    unlisted_warnings: usize,
}

impl Reader {
    pub fn new(format: Option<Format>, path: Option<PathBuf>) -> Self {
        let (records, session) = (Records::List(List::new(format)), Session::default());
        Self { records, session, path, format, recognised: false, warnings: Vec::new(), unlisted_warnings: 0 }
    }

    pub fn record(&mut self, record: Value, place: Place, key: LineKey) {
        if !self.recognised
            && let Some(source) = recognise(&record)
        {
            self.recognised = true;
            if source != ConversationSource::CLIENT {
                self.start(source);
            }
        }
        let read = match &mut self.records {
            Records::List(list) => {
                list.record(&record, place);
                Ok(())
            }
            _ if !record.is_object() => Err("it is no JSON object".into()),
            Records::Pi(entries) => entries.record(record, key, &mut self.session),
            Records::Claude(chain) => chain.record(record, key, &mut self.session),
            Records::Codex(rollout) => rollout.record(record, &mut self.session),
        };
        if let Err(problem) = read {
            self.skip(place, problem);
        }
    }

    pub fn skip(&mut self, place: Place, problem: impl fmt::Display) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(format!("{place} was skipped: {problem}"));
        } else {
            self.unlisted_warnings += 1;
        }
    }

    pub fn set_shape(&mut self, shape: Shape) {
        if let Records::List(list) = &mut self.records {
            list.shape = shape;
        }
    }

    /// Completes what was held back in case that more records belong to it.
    pub fn settle(&mut self) {
        if let Records::Claude(chain) = &mut self.records {
            chain.settle();
        }
    }

    /// Ends the first reading. An error completes a sentence that starts with the file's name.
    pub fn finish(&mut self) -> Result<(), String> {
        self.settle();
        if let Records::List(list) = &mut self.records {
            if !self.recognised {
                return Err(NO_CONVERSATION.into());
            }
            for (place, problem) in list.finish()? {
                self.skip(place, problem);
            }
        }
        let thread = self.branch();
        match self.format {
            _ if thread.steps.is_empty() => Err(match (self.warnings.first(), thread.source.name()) {
                (Some(warning), _) => format!("holds no conversation that can be read: {warning}"),
                (None, "client") => NO_CONVERSATION.into(),
                (None, _) => "holds no conversation yet, or only that of a subagent".into(),
            }),
            Some(format) if format != thread.format => Err(format!(
                "is a transcript of {}, whose messages have the format {}, not {}",
                thread.source.name(),
                thread.format.name(),
                format.name()
            )),
            _ => Ok(()),
        }
    }

    /// Forgets the records, but not whose they were.
    pub fn clear(&mut self) {
        self.start(self.source());
        (self.warnings, self.unlisted_warnings) = (Vec::new(), 0);
    }

    fn start(&mut self, source: ConversationSource) {
        self.records = match source.name() {
            "pi" => Records::Pi(pi::Entries::default()),
            "claude-code" => Records::Claude(claude::Chain::default()),
            "codex" => Records::Codex(codex::Rollout::new(self.path.clone())),
            _ => Records::List(List::new(self.format)),
        };
    }

    pub fn source(&self) -> ConversationSource {
        match self.records {
            Records::List(_) => ConversationSource::CLIENT,
            Records::Pi(_) => crate::agents::names::PI,
            Records::Claude(_) => crate::agents::names::CLAUDE_CODE,
            Records::Codex(_) => crate::agents::names::CODEX,
        }
    }

    pub fn branch(&self) -> ActiveBranch {
        match &self.records {
            Records::List(list) => list.branch(),
            Records::Pi(entries) => entries.branch(),
            Records::Claude(chain) => chain.branch(),
            Records::Codex(rollout) => rollout.branch(),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        if self.unlisted_warnings > 0 {
            warnings.push(format!("{} skipped", counted(self.unlisted_warnings, "more line")));
        }
        if let Records::Codex(rollout) = &self.records {
            warnings.extend(rollout.warning());
        }
        warnings
    }
}

fn recognise(record: &Value) -> Option<ConversationSource> {
    let has = |field: &str| record.get(field).is_some();
    match kind(record) {
        _ if has("role") => Some(ConversationSource::CLIENT),
        "" => None,
        "session" => Some(crate::agents::names::PI),
        "message" if record["message"].is_object() => Some(crate::agents::names::PI),
        "user" | "assistant" if record["message"].is_object() => Some(crate::agents::names::CLAUDE_CODE),
        _ if has("parentUuid") => Some(crate::agents::names::CLAUDE_CODE),
        _ if has("parentId") => Some(crate::agents::names::PI),
        _ if has("sessionId") => Some(crate::agents::names::CLAUDE_CODE),
        _ if record["payload"].is_object() => Some(crate::agents::names::CODEX),
        // Most items of the Responses API have no role.
        _ => Format::recognise(std::slice::from_ref(record)).map(|_| ConversationSource::CLIENT),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claude_code_record_with_a_field_of_pis_stays_claude_codes() {
        for field in ["stopReason", "parentId"] {
            let record = serde_json::json!({"type": "system", "parentUuid": null, field: ""});
            assert_eq!(recognise(&record), Some(crate::agents::names::CLAUDE_CODE), "{field}");
        }
    }
}
