//! The texts of a conversation's messages, for work that has left the queue.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::conversation::{MessageId, OriginalMessage};
use crate::error::{Error, Result};
use crate::format::{Format, MessageView};
use crate::store::{ConversationRow, Store, StoreError};

/// Shared with the shelves that are out, and copied only if it changes meanwhile.
pub type Texts = Arc<FxHashMap<MessageId, OriginalMessage>>;

pub fn keep(texts: &mut Texts, originals: impl IntoIterator<Item = OriginalMessage>) {
    for original in originals {
        Arc::make_mut(texts).insert(original.id, original);
    }
}

pub struct MessageReader {
    pub store: Arc<Store>,
    pub row: Option<ConversationRow>,
    pub format: Format,
    pub in_memory: Texts,
}

impl MessageReader {
    /// Those of `ids` that exist, in the same order.
    pub fn find(&self, ids: &[MessageId]) -> Result<Vec<OriginalMessage>> {
        let held = |id: &MessageId| self.in_memory.get(id).cloned();
        let Some(row) = self.row.filter(|_| !ids.iter().all(|id| self.in_memory.contains_key(id))) else {
            return Ok(ids.iter().filter_map(held).collect());
        };
        let found = self.store.read(|log| {
            let load = |id: &MessageId| held(id).map(Ok).or_else(|| log.original(row, self.format, *id).transpose());
            ids.iter().filter_map(load).collect()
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
            self.store.read(|log| if log.has(row)? { Err(StoreError::Damaged) } else { Ok(()) })?;
        }
        Err(Error::Cancelled)
    }

    /// Visits every message that was ever in the conversation, one at a time.
    pub fn each_view(&self, mut visit: impl FnMut(MessageId, &MessageView)) -> Result<()> {
        self.in_memory.values().for_each(|original| visit(original.id, &original.message.view));
        if let Some(row) = self.row {
            self.store.read(|log| {
                log.each_view(row, self.format, |id, view| {
                    if !self.in_memory.contains_key(&id) {
                        visit(id, view);
                    }
                })
            })?;
        }
        Ok(())
    }
}
