//! The texts that stand in the context for a cleared or shortened tool result.

use super::ResultClearedByAgent;
use super::id::MessageId;
use crate::format::MessageView;
use crate::{text, tokens};

/// More than the note in a shortened result takes.
pub const SHORTENING_NOTE_TOKENS: u64 = 40;

pub fn cleared(tool: &str, id: MessageId) -> String {
    format!("[Compacted] {tool} result (recall {id})")
}

/// The length of what [`cleared`] makes. The meter needs it for every result, and building each text would be slow.
pub fn cleared_length(tool: &str, id: MessageId) -> usize {
    "[Compacted]  result (recall m)".len() + tool.len() + id.0.max(1).ilog10() as usize + 1
}

/// The start and the end of `result` with a note between them, in at most `budget` tokens.
/// `result_tokens` is the size of the whole.
pub fn shortened(result: &str, result_tokens: u64, budget: u64, id: MessageId) -> String {
    let half = budget.saturating_sub(SHORTENING_NOTE_TOKENS) / 2;
    let bytes = (result.len() as u64 * half / result_tokens.max(budget).max(1)) as usize;
    let (start, end) = (part(result, text::head, bytes, half), part(result, text::tail, bytes, half));
    format!("{start}\n{}\n{end}", shortening_note(id))
}

/// True if `text` is what [`cleared`] or [`shortened`] made of a result of that message.
pub fn stands_for(text: &str, id: MessageId) -> bool {
    (text.starts_with("[Compacted] ") && text.ends_with(&format!(" result (recall {id})")))
        || text.contains(&shortening_note(id))
}

/// The id that `text` names, if it is what [`cleared`] makes.
pub fn cleared_id(text: &str) -> Option<MessageId> {
    text.strip_prefix("[Compacted] ")?.strip_suffix(')')?.rsplit_once(" result (recall ")?.1.parse().ok()
}

/// True if a result of the message was cleared or shortened.
pub fn any_in(view: &MessageView) -> bool {
    view.results.iter().any(|result| read(&result.text, MessageId::default(), 0).is_some())
}

/// Recognises a text of ours that an agent has put in place of the `index`th result of `message`. The id
/// inside the text is not compared, since a fork's file numbers its messages in another way.
pub fn read(text: &str, message: MessageId, index: usize) -> Option<ResultClearedByAgent> {
    let named_id =
        |line: &str| line.strip_prefix("[Compacted] ")?.strip_suffix(')')?.rsplit_once("(recall ")?.1.parse().ok();
    let id = text.lines().filter_map(named_id).find(|id| stands_for(text, *id))?;
    let shortened_to = text.contains(&shortening_note(id)).then(|| tokens::count(text));
    Some(ResultClearedByAgent { message, index, shortened_to })
}

fn shortening_note(id: MessageId) -> String {
    format!("[Compacted] Part of this result is left out here, since it is too long for the context (recall {id})")
}

/// What `take` gives for `bytes`, or for fewer where that part of the text is dense in tokens.
fn part(result: &str, take: fn(&str, usize) -> &str, mut bytes: usize, budget: u64) -> &str {
    loop {
        let part = take(result, bytes);
        let size = tokens::count(part);
        if size <= budget {
            return part;
        }
        bytes = (part.len() as u64 * budget / size * 99 / 100) as usize;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_of_a_placeholder_is_known_without_its_text() {
        for (tool, number) in [("", 1), ("read", 9), ("read", 10), ("読む", 99_999), ("bash", u32::MAX)] {
            let id = MessageId::new(number);
            assert_eq!(cleared_length(tool, id), cleared(tool, id).len());
        }
    }
}
