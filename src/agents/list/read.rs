use serde_json::{Map, Value, json};

use crate::agents::reader::Place;
use crate::agents::record::{self, Numbering};
use crate::conversation::{ActiveBranch, BranchStep, ConversationSource, MessageOrigin, OriginalMessage};
use crate::format::{Format, Message, Problem, UsageReport};

#[derive(Default)]
pub enum Shape {
    #[default]
    Lines,
    List,
    /// The other fields of an object whose field `key` held the messages.
    Request {
        fields: Map<String, Value>,
        key: String,
    },
}

impl Shape {
    fn field(&self, name: &str) -> Option<&Value> {
        match self {
            Self::Request { fields, .. } => fields.get(name).filter(|value| !value.is_null()),
            _ => None,
        }
    }

    /// The system prompt of the APIs that keep it outside the list.
    pub fn system_prompt(&self) -> Option<&Value> {
        let prompt = self.field("system").or_else(|| self.field("instructions"));
        prompt.filter(|prompt| prompt.is_string() || prompt.is_array())
    }

    fn format(&self) -> Format {
        match self {
            Self::Request { key, .. } if key == "input" => Format::Responses,
            _ if self.field("system").is_some() => Format::Anthropic,
            _ => Format::default(),
        }
    }
}

#[derive(Default)]
pub struct List {
    pub shape: Shape,
    format: Option<Format>,
    /// The text of what came before the first message that gave the format away.
    waiting: Vec<(Place, Box<str>)>,
    messages: Vec<Message>,
    problems: Vec<(Place, Problem)>,
    thread: ActiveBranch,
}

impl List {
    pub fn new(format: Option<Format>) -> Self {
        Self { format, ..Self::default() }
    }

    pub fn record(&mut self, message: &Value, place: Place) {
        self.format = self.format.or_else(|| Format::recognise(std::slice::from_ref(message)));
        match self.format {
            Some(format) => {
                self.read_waiting(format);
                self.read(format, message, place);
            }
            None => self.waiting.push((place, message.to_string().into())),
        }
    }

    fn read_waiting(&mut self, format: Format) {
        for (place, text) in std::mem::take(&mut self.waiting) {
            self.read(format, &serde_json::from_str(&text).unwrap_or_default(), place);
        }
    }

    fn read(&mut self, format: Format, message: &Value, place: Place) {
        match Message::new(format, message) {
            Ok(message) => self.messages.push(message),
            Err(problem) => self.problems.push((place, problem)),
        }
    }

    /// Returns the lines that were skipped. A list with a bad message is refused whole.
    pub fn finish(&mut self) -> Result<Vec<(Place, Problem)>, String> {
        let format = self.format.unwrap_or_else(|| self.shape.format());
        self.read_waiting(format);
        if let Some((place @ Place::Index(_), problem)) = self.problems.first() {
            return Err(format!("cannot be read as {} messages: in {place}, {problem}", format.name()));
        }
        let system = self.shape.system_prompt().map(|prompt| json!({"role": "system", "content": prompt}));
        let system = system.map(|system| Message::new(format, &system)).transpose();
        let system = system.map_err(|problem| format!("has a system prompt that cannot be read: {problem}"))?;
        let mut numbering = Numbering::default();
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
        steps.extend(record::report_step(self.shape.field("usage").and_then(UsageReport::read)));
        let model = self.shape.field("model").and_then(record::text).or(model);
        self.thread = ActiveBranch {
            source: ConversationSource::CLIENT,
            format,
            model,
            window: None,
            steps,
            last_id: numbering.last,
        };
        Ok(std::mem::take(&mut self.problems))
    }

    pub fn branch(&self) -> ActiveBranch {
        self.thread.clone()
    }
}
