//! To undo a compaction, our mod builds the summarised messages again. Their records do not name the originals.

use std::collections::BTreeSet;

use serde_json::Value;

use super::messages::MessageJoiner;
use super::tree::RecordTree;
use crate::conversation::MessageOrigin;
use crate::format::wrappers::text_blocks;
use crate::format::{Role, SUMMARY_TITLE};

/// The start of the row in which our mod restores skills and the like. That row is new even if its text is not.
pub const RESTORATION_OPENING: &str = "<system-reminder>\ncompaction-ls restored the following after a compaction. It \
    still applies, but it is neither a new request nor the user's words.";

/// The text that a row built from this message has.
pub fn row_text(message: &Value) -> String {
    text_blocks(&message["content"]).collect::<Vec<_>>().join("\n")
}

/// Finds the originals of the rebuilt records after one boundary, which come in the order of those originals.
#[derive(Default)]
pub struct RebuiltRowMatcher {
    /// The messages that lead up to the boundary. They are listed on first use.
    on_branch: Option<BTreeSet<usize>>,
    first_candidate: usize,
}

impl RebuiltRowMatcher {
    pub fn note_match(&mut self, message: usize) {
        self.first_candidate = self.first_candidate.max(message + 1);
    }

    pub fn original_of(
        &mut self,
        record: &Value,
        boundary_node: usize,
        tree: &RecordTree,
        joiner: &MessageJoiner,
    ) -> Option<usize> {
        let message = &record["message"];
        let role = match (message["model"].as_str(), record["rowSource"].as_str()) {
            (Some("<synthetic>"), _) => Role::Assistant,
            (_, Some("hook")) => Role::User,
            _ => return None,
        };
        if let Some(call) = message["content"].as_array().into_iter().flatten().find_map(|block| block["id"].as_str()) {
            return joiner.reply_with_call(call);
        }
        let text = row_text(message);
        if text.starts_with(SUMMARY_TITLE) || text.starts_with(RESTORATION_OPENING) {
            return None;
        }
        let is_original = |index: &usize| {
            let original = &joiner.all[*index].original;
            let is_candidate = match original.origin {
                MessageOrigin::Author => true,
                // Claude Code's stock replies also carry the model name `<synthetic>`, and each is a new one.
                MessageOrigin::Host => role == Role::User,
                MessageOrigin::Summary => false,
            };
            let view = &original.message.view;
            is_candidate
                && view.role == role
                && view.results.is_empty()
                && row_text(&original.message.value()).trim() == text.trim()
        };
        let on_branch = self.on_branch.get_or_insert_with(|| messages_before(boundary_node, tree, joiner));
        let found = on_branch.range(self.first_candidate..).copied().find(is_original)?;
        self.note_match(found);
        Some(found)
    }
}

fn messages_before(node: usize, tree: &RecordTree, joiner: &MessageJoiner) -> BTreeSet<usize> {
    let chained = tree.path_to(Some(node)).into_iter().filter_map(|node| tree.nodes[node].entry.leading_message());
    let with_followers = |message: usize| joiner.all[message].unchained_followers.iter().copied().chain([message]);
    chained.flat_map(with_followers).collect()
}
