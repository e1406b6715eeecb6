//! The user has branched a session inside the agent. The new one has its parent's messages, and gets its pins and phase.

use std::sync::Arc;

use crate::conversation::{EntryBatch, LogEntry, Pin};
use crate::engine::ConversationQueue;
use crate::error::Result;

pub async fn inherit(parent: Arc<ConversationQueue>, branch: Arc<ConversationQueue>) -> Result<()> {
    let (pins, workflow) = parent
        .call_unprepared(|open| Ok((open.conversation().pins.clone(), open.conversation().workflow.clone())))
        .await?;
    let copied = branch.call_unprepared(move |open| {
        open.write(|backing| {
            let (conversation, mut batch) = (backing.conversation(), EntryBatch::default());
            // A summary among the messages may list pins that have been removed since.
            let is_removed = |listed: &&Pin| pins.iter().all(|pin| pin.id != listed.id);
            batch.entries.extend(conversation.pins.iter().filter(is_removed).map(|pin| LogEntry::Unpinned(pin.id)));
            batch.entries.extend(pins.into_iter().map(LogEntry::Pinned));
            if workflow != conversation.workflow {
                batch.entries.push(LogEntry::Updated { options: conversation.options.clone(), workflow });
            }
            Ok((batch, ()))
        })
    });
    copied.await
}
