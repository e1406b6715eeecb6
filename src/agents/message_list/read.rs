use std::path::Path;

use serde_json::{Value, json};

use super::{fork, request};
use crate::agents::files::record::{self, MessageNumbering};
use crate::agents::files::record_key::RecordKey;
use crate::agents::files::record_session::{FileShape, RecordPosition, RecordSession};
use crate::agents::fork::UnwrittenFork;
use crate::agents::record_ids::RecordIds;
use crate::agents::session::{Session, SessionInfo};
use crate::conversation::{ActiveBranch, BranchStep, ConversationSource, MessageOrigin, OriginalMessage};
use crate::format::{Format, Message, Problem, UsageReport};

#[derive(Default)]
pub struct MessageListFile {
    info: SessionInfo,
    shape: FileShape,
    format: Option<Format>,
    /// The text of what came before the first message that gave the format away.
    waiting: Vec<(RecordPosition, Box<str>)>,
    messages: Vec<Message>,
    problems: Vec<(RecordPosition, Problem)>,
    branch: ActiveBranch,
}

impl MessageListFile {
    pub fn new(format: Option<Format>) -> Self {
        Self { format, ..Self::default() }
    }

    fn read_waiting(&mut self, format: Format) {
        for (position, text) in std::mem::take(&mut self.waiting) {
            self.read(format, &serde_json::from_str(&text).unwrap_or_default(), position);
        }
    }

    fn read(&mut self, format: Format, message: &Value, position: RecordPosition) {
        match Message::new(format, message) {
            Ok(message) => self.messages.push(message),
            Err(problem) => self.problems.push((position, problem)),
        }
    }
}

impl RecordSession for MessageListFile {
    fn add_record(&mut self, message: Value, _key: RecordKey, position: RecordPosition) -> Result<(), Problem> {
        self.format = self.format.or_else(|| Format::recognise(std::slice::from_ref(&message)));
        match self.format {
            Some(format) => {
                self.read_waiting(format);
                self.read(format, &message, position);
            }
            None => self.waiting.push((position, message.to_string().into())),
        }
        Ok(())
    }

    fn set_shape(&mut self, shape: FileShape) {
        self.shape = shape;
    }

    /// A bad line is skipped, but a list with a bad message is refused whole.
    fn end_of_file(&mut self) -> Result<Vec<(RecordPosition, Problem)>, String> {
        let format = self.format.unwrap_or_else(|| request::format(&self.shape));
        self.read_waiting(format);
        if let Some((position @ RecordPosition::Index(_), problem)) = self.problems.first() {
            return Err(format!("cannot be read as {} messages: in {position}, {problem}", format.name()));
        }
        let system = request::system_prompt(&self.shape).map(|prompt| json!({"role": "system", "content": prompt}));
        let system = system.map(|system| Message::new(format, &system)).transpose();
        let system = system.map_err(|problem| format!("has a system prompt that cannot be read: {problem}"))?;
        let mut numbering = MessageNumbering::default();
        let messages = system.into_iter().chain(std::mem::take(&mut self.messages));
        let (mut steps, mut model) = (Vec::new(), None);
        // In pi's context, the replies that a compaction kept still carry their older figures.
        let mut compacted_at = None;
        for original in messages.map(|message| numbering.number(message, None)) {
            let OriginalMessage { origin, time, .. } = original;
            let view = &original.message.view;
            compacted_at = if origin == MessageOrigin::Summary { time } else { compacted_at };
            model = view.model.clone().or(model);
            let report = record::report_step(view.report.filter(|_| time >= compacted_at));
            steps.push(BranchStep::Message(original));
            steps.extend(report);
        }
        steps.extend(record::report_step(request::field(&self.shape, "usage").and_then(UsageReport::read)));
        let model = request::field(&self.shape, "model").and_then(record::text).or(model);
        self.branch = ActiveBranch {
            source: ConversationSource::CLIENT,
            format,
            model,
            steps,
            last_id: numbering.last,
            ..ActiveBranch::default()
        };
        Ok(std::mem::take(&mut self.problems))
    }
}

impl Session for MessageListFile {
    fn source(&self) -> ConversationSource {
        ConversationSource::CLIENT
    }

    fn info(&self) -> &SessionInfo {
        &self.info
    }

    fn branch(&self) -> ActiveBranch {
        self.branch.clone()
    }

    fn records(&self) -> RecordIds<'_> {
        RecordIds::new([])
    }

    fn render_fork(&self, fork: &UnwrittenFork, _cwd: &Path) -> Vec<u8> {
        fork::render_fork(fork, &self.shape)
    }
}
