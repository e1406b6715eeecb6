//! After a compaction by a mod, Claude Code writes the kept records again under new ids. They are no new messages.

use serde_json::Value;

use super::messages::{JoinedMessage, MessageJoiner, call_id};
use super::rebuilt_rows::RebuiltRowMatcher;
use super::tree::{Entry, RecordTree};
use crate::agents::files::record;
use crate::conversation::{MessageOrigin, OriginalMessage, ResultClearedByAgent, placeholder};
use crate::format::{Format, Message, UsageReport};
use crate::json;

/// A context holds fewer messages than this, so no older one can have been kept.
const MOST_KEPT_MESSAGES: usize = 5_000;

/// A compaction after which the model has not replied yet, so that copies may still follow.
pub struct RecentCompaction {
    boundary_node: usize,
    earlier_messages: usize,
    /// A record of the user or the model has followed the boundary.
    pub has_rows: bool,
    rebuilt_rows: RebuiltRowMatcher,
}

impl RecentCompaction {
    pub fn new(boundary_node: usize, earlier_messages: usize) -> Self {
        Self { boundary_node, earlier_messages, has_rows: false, rebuilt_rows: RebuiltRowMatcher::default() }
    }

    /// The entry for `record`, if it repeats one from before the compaction.
    pub fn copy_entry(&mut self, record: &Value, tree: &RecordTree, joiner: &MessageJoiner) -> Option<Entry> {
        let (kept, message) = match tree.find(&record["copyOf"]) {
            Some(node) if node < self.boundary_node => {
                let entry = &tree.nodes[node].entry;
                (entry.leading_message()?, entry.message()?)
            }
            _ => match self.find_by_content(record, joiner) {
                Some(found) => found,
                None => {
                    let original = self.rebuilt_rows.original_of(record, self.boundary_node, tree, joiner)?;
                    (original, original)
                }
            },
        };
        if json::kind(record) == "assistant" {
            self.rebuilt_rows.note_match(kept);
        }
        // An earlier summary that is kept opens the new context, as a new one would.
        if joiner.all[kept].original.origin == MessageOrigin::Summary {
            None
        } else {
            Some(Entry::Copy { kept, message, cleared: cleared_result(record, &joiner.all[message].original) })
        }
    }

    /// For a record that does not name its original, such as a result that the mod has rebuilt.
    fn find_by_content(&self, record: &Value, joiner: &MessageJoiner) -> Option<(usize, usize)> {
        let message = record.get("message")?;
        if let Some(call) = message["content"].as_array().into_iter().flatten().find_map(call_id) {
            let reply = joiner.reply_with_call(call)?;
            return Some((reply, joiner.all[reply].results?));
        }
        let copy = Message::new(Format::Anthropic, message).ok()?;
        let time = record::time(record);
        let is_original = |earlier: &JoinedMessage| match json::kind(record) {
            "assistant" => {
                earlier.reply_id.as_deref().is_some_and(|id| message["id"] == id) && is_part_of(&copy, message, earlier)
            }
            _ => {
                time.is_some()
                    && earlier.original.time == time
                    && earlier.original.message.fingerprint() == copy.fingerprint()
            }
        };
        let candidates = joiner.all[..self.earlier_messages].iter().enumerate().rev().take(MOST_KEPT_MESSAGES);
        candidates.into_iter().find(|(_, earlier)| is_original(earlier)).map(|(index, _)| (index, index))
    }
}

fn cleared_result(copy: &Value, original: &OriginalMessage) -> Option<ResultClearedByAgent> {
    let block = copy["message"]["content"].as_array()?.iter().find(|block| call_id(block).is_some())?;
    let results = &original.message.view.results;
    let index = results.iter().position(|result| block["tool_use_id"] == result.call_id)?;
    placeholder::read(block["content"].as_str()?, original.id, index)
}

/// An id alone proves nothing, since some gateways give every reply the same one.
fn is_part_of(copy: &Message, fields: &Value, reply: &JoinedMessage) -> bool {
    let (part, whole) = (&copy.view, &reply.original.message.view);
    let is_blank = part.text.is_empty() && part.thinking.is_empty() && part.calls.is_empty();
    let was_charged = UsageReport::read(&fields["usage"]).is_some_and(|report| report.prompt > 0);
    !(is_blank && was_charged)
        && whole.text.contains(&part.text)
        && whole.thinking.contains(&part.thinking)
        && part.calls.iter().all(|call| whole.calls.iter().any(|earlier| earlier.id == call.id))
}
