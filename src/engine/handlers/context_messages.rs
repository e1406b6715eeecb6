//! Loads the text of the context, for the handlers that hand it out.

use serde_json::Value;

use crate::conversation::{CompactionId, ContextItem, MessageId, OriginalMessage};
use crate::engine::OpenConversation;
use crate::error::Result;

pub enum LoadedContextItem {
    Summary {
        id: CompactionId,
        text: String,
        time: i64,
    },
    /// `edited` is the message as it stands in the context, if a rewrite has changed it.
    Message {
        original: OriginalMessage,
        edited: Option<Value>,
    },
}

pub fn load(open: &mut OpenConversation) -> Result<Vec<LoadedContextItem>> {
    let ids: Vec<MessageId> = open.conversation().context().filter_map(ContextItem::message_id).collect();
    let originals = open.backing().message_reader(&open.services().store).get(&ids)?;
    open.change_backing(|backing, _| backing.cache_messages(&originals));
    let format = open.conversation().format.unwrap_or_default();
    let mut originals = originals.into_iter();
    let items = open.conversation().context().filter_map(|item| match item {
        ContextItem::Summary(compaction) => Some(LoadedContextItem::Summary {
            id: compaction.meta.id,
            text: compaction.summary.clone(),
            time: compaction.meta.time,
        }),
        ContextItem::Message(message) => {
            let original = originals.next()?;
            Some(LoadedContextItem::Message { edited: message.edited(format, &original.message), original })
        }
    });
    Ok(items.collect())
}
