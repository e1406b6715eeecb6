//! Loads the text of the context, for those that hand it out.

use std::sync::Arc;

use serde_json::Value;

use super::kinds::Backing;
use crate::conversation::{CompactionId, ContextItem, MessageId, OriginalMessage};
use crate::error::Result;
use crate::store::Store;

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

pub fn load(backing: &mut Backing, store: &Arc<Store>) -> Result<Vec<LoadedContextItem>> {
    let ids: Vec<MessageId> = backing.conversation().context().filter_map(ContextItem::message_id).collect();
    let originals = backing.message_reader(store).get(&ids)?;
    backing.cache_messages(&originals);
    let format = backing.conversation().format.unwrap_or_default();
    let mut originals = originals.into_iter();
    let items = backing.conversation().context().filter_map(|item| match item {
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
