//! All conversations: listing them, finding one by name, and removing old ones.

use std::cmp::Reverse;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ConversationKey, Engine, OpenConversation, blocking};
use crate::api::results::{Conversations, Usage};
use crate::error::Result;
use crate::store::ConversationListing;

impl Engine {
    /// The conversations of a workspace or of all, last active first.
    pub async fn list(self: Arc<Self>, workspace: Option<String>) -> Result<Conversations> {
        let mut open = self.open_conversations();
        open.retain(|handle| workspace.as_ref().is_none_or(|workspace| handle.key.workspace == *workspace));
        let answers: Vec<_> = open.iter().map(|handle| handle.call(|live| Ok(live.listed()))).collect();
        let mut rows: Vec<(i64, Usage)> = futures::future::try_join_all(answers).await?.into_iter().flatten().collect();
        blocking(move || {
            let open: FxHashSet<&ConversationKey> = open.iter().map(|handle| &handle.key).collect();
            let mut sizes = FxHashMap::default();
            for ConversationListing { key, bytes, .. } in self.stored(workspace.as_deref())? {
                if !open.contains(&key) {
                    rows.extend(self.glance_at(&key)?);
                }
                sizes.insert(key, bytes);
            }
            rows.sort_by_key(|(active_us, _)| Reverse(*active_us));
            let sized = |usage: Usage| Usage { stored_bytes: Some(sizes.remove(&usage.key).unwrap_or(0)), ..usage };
            Ok(Conversations { conversations: rows.into_iter().map(|(_, usage)| usage).map(sized).collect() })
        })
        .await
    }

    /// Reads a stored conversation without keeping it open, and without reading any transcript.
    fn glance_at(self: &Arc<Self>, key: &ConversationKey) -> Result<Option<(i64, Usage)>> {
        let mut live = OpenConversation::new(self, key.clone(), Weak::new());
        self.store.read(|log| live.replica.catch_up(log))?;
        live.absorb();
        Ok(live.listed())
    }

    fn stored(&self, workspace: Option<&str>) -> Result<Vec<ConversationListing>> {
        Ok(self.store.read(|log| log.list(workspace))?.unwrap_or_default())
    }

    /// The workspaces that store a conversation of this name.
    pub fn workspaces_with(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.store.read(|log| log.workspaces_with(name))?.unwrap_or_default())
    }

    /// Removes the stored conversations that nobody has written to for `age`, and returns them.
    pub fn prune(
        self: &Arc<Self>,
        workspace: Option<&str>,
        age: Duration,
        dry_run: bool,
    ) -> Result<Vec<ConversationListing>> {
        let limit = SystemTime::now().checked_sub(age).map_or(0, crate::clock::micros);
        let mut old = self.stored(workspace)?;
        old.retain(|listed| listed.written_us <= limit && self.file_changed_us(&listed.key) <= limit);
        if !dry_run && !old.is_empty() {
            self.store.write(|log| {
                let untouched: FxHashSet<ConversationKey> =
                    log.list(workspace)?.into_iter().filter(|now| now.written_us <= limit).map(|now| now.key).collect();
                old.retain(|listed| untouched.contains(&listed.key));
                old.iter().try_for_each(|listed| log.find(&listed.key)?.map_or(Ok(()), |row| log.delete(row)))
            })?;
            self.store.scrub(true)?;
        }
        Ok(old)
    }

    /// A fork's past is written once, but is in use for as long as its file grows.
    fn file_changed_us(&self, key: &ConversationKey) -> i64 {
        let followed = self.store.read(|log| log.find(key)?.map_or(Ok(None), |row| log.followed(row)));
        followed.ok().flatten().flatten().as_deref().and_then(crate::clock::modified_us).unwrap_or(0)
    }
}

impl OpenConversation {
    fn listed(&mut self) -> Option<(i64, Usage)> {
        self.exists().then(|| (self.active_us(), self.usage()))
    }
}
