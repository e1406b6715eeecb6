//! Reads the text of a conversation's messages, also from outside the conversation's queue.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::conversation::{MessageId, OriginalMessage};
use crate::error::{Error, Result};
use crate::format::{Format, MessageView};
use crate::store::{ConversationRow, Store, StoreError};

/// Running summaries hold a clone of this `Arc`, so the map is copied only if it changes during one.
pub type MessageCache = Arc<FxHashMap<MessageId, OriginalMessage>>;

pub fn add_to_cache(cache: &mut MessageCache, originals: impl IntoIterator<Item = OriginalMessage>) {
    for original in originals {
        Arc::make_mut(cache).insert(original.id, original);
    }
}

pub struct MessageReader {
    store: Arc<Store>,
    row: Option<ConversationRow>,
    format: Format,
    cache: MessageCache,
}

impl MessageReader {
    pub(super) fn new(store: Arc<Store>, row: Option<ConversationRow>, format: Format, cache: MessageCache) -> Self {
        Self { store, row, format, cache }
    }

    /// Those of `ids` that exist, in the same order.
    pub fn find(&self, ids: &[MessageId]) -> Result<Vec<OriginalMessage>> {
        let cached = |id: &MessageId| self.cache.get(id).cloned();
        let all_cached = ids.iter().all(|id| self.cache.contains_key(id));
        let row = match self.row {
            Some(row) if !all_cached => row,
            _ => return Ok(ids.iter().filter_map(cached).collect()),
        };
        let found = self.store.read(|transaction| {
            let stored = |id: &MessageId| transaction.original(row, self.format, *id).transpose();
            ids.iter().filter_map(|id| cached(id).map(Ok).or_else(|| stored(id))).collect()
        })?;
        Ok(found.unwrap_or_default())
    }

    /// All of `ids`. In a sound store they are missing only if the conversation has been deleted meanwhile.
    pub fn get(&self, ids: &[MessageId]) -> Result<Vec<OriginalMessage>> {
        let found = self.find(ids)?;
        if found.len() == ids.len() {
            return Ok(found);
        }
        if let Some(row) = self.row {
            self.store.read(|transaction| if transaction.has(row)? { Err(StoreError::Damaged) } else { Ok(()) })?;
        }
        Err(Error::Cancelled)
    }

    /// Visits every message that was ever in the conversation, one at a time.
    pub fn each_view(&self, mut visit: impl FnMut(MessageId, &MessageView)) -> Result<()> {
        for original in self.cache.values() {
            visit(original.id, &original.message.view);
        }
        if let Some(row) = self.row {
            self.store.read(|transaction| {
                transaction.each_view(row, self.format, |id, view| {
                    if !self.cache.contains_key(&id) {
                        visit(id, view);
                    }
                })
            })?;
        }
        Ok(())
    }
}
