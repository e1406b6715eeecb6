//! Everything that a summary could say, before the allocator has decided what fits.

use std::borrow::Cow;

use super::excerpt::{self, Excerpt, Focus, Style};
use super::weights::EntryKind;
use crate::conversation::MessageId;
use crate::text::counted;

/// Enough for a command with its variables and flags, but not for a script.
const CODE_BYTES: usize = 220;
/// Enough to know a command again that another entry has in full.
const BRIEF_CODE_BYTES: usize = 60;
pub const NO_ROOM: &str = "Left out.";

/// One statement of a summary: a label, and perhaps a quotation that can be shortened.
pub struct Entry<'a> {
    pub kind: EntryKind,
    /// How many steps followed what it tells of.
    pub age: usize,
    /// The entry that must stand above it.
    pub parent: Option<usize>,
    /// The user's message that it quotes, so that a note can say which were left out.
    pub message: Option<MessageId>,
    /// Its quotation is shown whole or not at all.
    pub is_indivisible: bool,
    /// The reader has it already, so it appears only where an entry below it does.
    pub is_known: bool,
    label: Vec<LabelPart<'a>>,
    code_bytes: usize,
    excerpt: Option<Excerpt<'a>>,
}

enum LabelPart<'a> {
    Words(Cow<'a, str>),
    Code(Cow<'a, str>),
}

impl<'a> Entry<'a> {
    pub fn new(kind: EntryKind, age: usize, words: impl Into<Cow<'a, str>>) -> Self {
        Self {
            kind,
            age,
            parent: None,
            message: None,
            is_indivisible: false,
            is_known: false,
            label: vec![LabelPart::Words(words.into())],
            code_bytes: CODE_BYTES,
            excerpt: None,
        }
    }

    pub fn words(mut self, words: impl Into<Cow<'a, str>>) -> Self {
        self.label.push(LabelPart::Words(words.into()));
        self
    }

    /// Adds a command, a path or a name from the conversation, in backticks.
    pub fn code(mut self, code: impl Into<Cow<'a, str>>) -> Self {
        self.label.push(LabelPart::Code(code.into()));
        self
    }

    /// Shows only the start of its commands.
    pub fn briefly(self) -> Self {
        Self { code_bytes: BRIEF_CODE_BYTES, ..self }
    }

    /// Ends the entry with a colon and `text`, unless that is blank.
    pub fn quote(mut self, style: Style, text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        if !text.trim().is_empty() {
            self.excerpt = Some(Excerpt::new(style, text));
        }
        self
    }

    /// Leaves a folder off the paths in the quotation.
    pub fn relative_to(mut self, root: &'a str) -> Self {
        self.excerpt.iter_mut().for_each(|excerpt| excerpt.root = root);
        self
    }

    pub fn under(self, parent: Option<usize>) -> Self {
        Self { parent, ..self }
    }

    pub fn label_bytes(&self) -> usize {
        let bytes = |part: &LabelPart| match part {
            LabelPart::Words(words) => words.len(),
            LabelPart::Code(code) => code.len().min(self.code_bytes) + 2,
        };
        self.label.iter().map(bytes).sum::<usize>() + 3
    }

    pub fn quoted_text(&self) -> &str {
        self.excerpt.as_ref().map_or("", |excerpt| &excerpt.text)
    }

    pub fn first_code(&self) -> Option<&str> {
        self.label.iter().find_map(|part| match part {
            LabelPart::Code(code) => Some(&**code),
            LabelPart::Words(_) => None,
        })
    }

    pub fn is_named_by(&self, focus: &Focus) -> bool {
        let is_named = |part: &LabelPart| matches!(part, LabelPart::Code(code) if focus.names(code));
        self.label.iter().any(is_named) || focus.names(self.quoted_text())
    }

    /// The entry with about `bytes` of its quotation.
    pub fn show(&self, bytes: usize, focus: &Focus) -> String {
        let mut text = String::new();
        for part in &self.label {
            match part {
                LabelPart::Words(words) => text.push_str(&excerpt::safe(words)),
                LabelPart::Code(code) => {
                    text.extend(["`", &excerpt::one_line(code, self.code_bytes).replace('`', "'"), "`"])
                }
            }
        }
        if let Some(excerpt) = &self.excerpt {
            text.extend([": ", &excerpt.show(bytes, focus)]);
        }
        text
    }
}

/// The entries of the nine sections, in the order in which they are shown.
#[derive(Default)]
pub struct Draft<'a> {
    pub entries: Vec<Entry<'a>>,
    /// For each section that is finished, where its entries end.
    section_ends: Vec<usize>,
}

impl<'a> Draft<'a> {
    /// Returns the entry's index, for those that go under it.
    pub fn add(&mut self, entry: Entry<'a>) -> Option<usize> {
        self.entries.push(entry);
        Some(self.entries.len() - 1)
    }

    pub fn heading(&mut self, words: impl Into<Cow<'a, str>>) -> Option<usize> {
        self.add(Entry::new(EntryKind::Heading, 0, words))
    }

    pub fn end_section(&mut self) {
        self.section_ends.push(self.entries.len());
    }

    /// The text of each section. `rooms` has the bytes for each entry's quotation, or `None` to leave the entry out.
    pub fn show(&self, rooms: &[Option<usize>], focus: &Focus) -> Vec<String> {
        let (mut sections, mut start) = (Vec::new(), 0);
        for &end in &self.section_ends {
            let (mut lines, mut left_out) = (Vec::new(), Vec::new());
            for (entry, room) in self.entries[start..end].iter().zip(&rooms[start..end]) {
                match room {
                    Some(bytes) => lines.push(entry.show(*bytes, focus)),
                    None => left_out.extend(entry.message),
                }
            }
            if let (Some(first), Some(last), false) = (left_out.first(), left_out.last(), lines.is_empty()) {
                let which = if first == last { first.to_string() } else { format!("between {first} and {last}") };
                lines.push(format!("({} left out, {which}. Recall them by id.)", counted(left_out.len(), "message")));
            }
            // An empty section reads "None.", which would be false here.
            if lines.is_empty() && self.entries[start..end].iter().any(|entry| entry.kind != EntryKind::Heading) {
                lines.push(NO_ROOM.to_owned());
            }
            sections.push(lines.join("\n"));
            start = end;
        }
        sections
    }
}
