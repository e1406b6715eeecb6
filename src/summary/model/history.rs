//! The history as a model reads it: labelled, quoted, masked, and divisible into pieces.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use crate::actions::ToolPurpose;
use crate::agents;
use crate::conversation::{MessageOrigin, OriginalMessage};
use crate::format::{Role, SUPPLEMENT_TITLE};
use crate::summary::sections;
use crate::{secrets, text, tokens};

/// Enough to tell what a call or a result was. The assistant can recall the rest.
const TOOL_BYTES: usize = 2_000;
/// Errors, plans, answers and reports of subagents cannot be had again by repeating the call.
const PRECIOUS_BYTES: usize = 8_000;
/// A piece ends between parts, so a part must be small beside the smallest window.
const PART_BYTES: usize = 600;

#[derive(Default)]
pub struct History {
    blocks: Vec<LabelledText>,
    parts: Vec<Part>,
}

struct LabelledText {
    label: String,
    text: String,
}

struct Part {
    block: usize,
    bytes: Range<usize>,
    tokens: u64,
}

/// As much of the history as one request holds.
pub struct Piece {
    pub text: String,
    pub tokens: u64,
    /// Where the next piece starts, unless this is the last.
    pub next: Option<usize>,
}

impl History {
    pub fn new(earlier_summary: Option<&str>, messages: &[OriginalMessage]) -> Self {
        let mut history = Self::default();
        history.push(
            "earlier summary".into(),
            &sections::without_facts(earlier_summary.unwrap_or_default()),
            usize::MAX,
        );
        let mut tool_names = HashMap::new();
        for original in messages.iter().filter(|original| !original.message.view.unsent && !is_supplement(original)) {
            let (id, view) = (original.id, &original.message.view);
            for result in &view.results {
                let name = tool_names.get(result.call_id.as_str()).copied().unwrap_or("tool");
                let failed = original.failed(result);
                let label = format!("{id} {} from {}", if failed { "error" } else { "result" }, plain_name(name));
                history.push(label, &result.text, if failed { PRECIOUS_BYTES } else { tool_limit(name) });
            }
            history.push(format!("{id} added by the host"), &view.aside, TOOL_BYTES);
            let (author, limit) = match (original.origin, view.role) {
                (MessageOrigin::Summary, _) => ("earlier summary", usize::MAX),
                (MessageOrigin::Host, _) | (_, Role::System | Role::Tool) => ("added by the host", TOOL_BYTES),
                (_, Role::User) => ("user", usize::MAX),
                (_, Role::Assistant) => ("assistant", usize::MAX),
            };
            let beside_summary = original.our_summary().and(original.user_words());
            history.push(format!("{id} {author}"), beside_summary.unwrap_or(&view.text), limit);
            for call in &view.calls {
                tool_names.insert(call.id.as_str(), call.name.as_str());
                history.push(format!("{id} assistant calls a tool"), &call.text(), tool_limit(&call.name));
            }
        }
        history
    }

    /// Masks first: a cut through a secret would hide its shape.
    fn push(&mut self, label: String, text: &str, limit: usize) {
        let text = shortened(&secrets::mask(text.trim_end()), limit).into_owned();
        let mut start = 0;
        while start < text.len() {
            let part = first_part(&text[start..]);
            let heading = if start == 0 { tokens::count(&label) + 3 } else { 0 };
            let tokens = heading + tokens::count(&quoted(part));
            self.parts.push(Part { block: self.blocks.len(), bytes: start..start + part.len(), tokens });
            start += part.len();
        }
        self.blocks.push(LabelledText { label, text });
    }

    /// The size of what is left from `start` on.
    pub fn tokens_from(&self, start: usize) -> u64 {
        self.parts[start..].iter().map(|part| part.tokens).sum()
    }

    /// The longest piece from `start` that fits `room`, or `None` if nothing does.
    pub fn piece(&self, start: usize, room: u64) -> Option<Piece> {
        let (mut end, mut tokens) = (start, 0);
        while let Some(part) = self.parts.get(end).filter(|part| tokens + part.tokens <= room) {
            (end, tokens) = (end + 1, tokens + part.tokens);
        }
        let next = (end < self.parts.len()).then_some(end);
        let blocks = self.parts[start..end].chunk_by(|a, b| a.block == b.block).map(|parts| {
            let (block, from) = (&self.blocks[parts[0].block], parts[0].bytes.start);
            let label = format!("{}{}", block.label, if from > 0 { ", continued" } else { "" });
            labelled(&label, &block.text[from..parts[parts.len() - 1].bytes.end])
        });
        (next != Some(start)).then(|| Piece { text: blocks.collect(), tokens, next })
    }
}

/// What we added after an agent's summary only repeats earlier messages, and pins that may be gone by now.
fn is_supplement(original: &OriginalMessage) -> bool {
    let view = &original.message.view;
    (view.role == Role::System || original.origin == MessageOrigin::Host) && view.text.starts_with(SUPPLEMENT_TITLE)
}

pub fn labelled(label: &str, text: &str) -> String {
    format!("[{label}]\n{}", quoted(text))
}

/// No line of the result can pass for a label, a tag or a heading, whatever ends the lines.
pub fn quoted(text: &str) -> String {
    let lines = text.lines().flat_map(|line| line.split(text::LINE_BREAKS));
    lines.flat_map(|line| ["> ", line, "\n"]).collect()
}

fn tool_limit(name: &str) -> usize {
    match agents::tool_purpose(name) {
        ToolPurpose::Tasks | ToolPurpose::Plan | ToolPurpose::Subagent | ToolPurpose::ManageJob | ToolPurpose::Ask => {
            PRECIOUS_BYTES
        }
        _ => TOOL_BYTES,
    }
}

/// A tool's name stands in a label, outside the quotation.
fn plain_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric() || "_-.".contains(*c)).take(64).collect()
}

fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let (head, tail) = (text::head(text, limit * 2 / 3), text::tail(text, limit / 3));
    format!("{head}\n(… {} bytes left out …)\n{tail}", text.len() - head.len() - tail.len()).into()
}

/// Ends after a line, or else after a word, where it can.
fn first_part(text: &str) -> &str {
    let part = text::head(text, PART_BYTES);
    let gap = part.rfind('\n').or_else(|| part.rfind(' ')).filter(|_| part.len() < text.len());
    gap.map_or(part, |at| &part[..=at])
}
