//! Whole conversations in the store: listing them, finding one by name, and removing them.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::results::ListResult;
use crate::api::usage::Usage;
use crate::clock;
use crate::engine::backing::Backing;
use crate::engine::services::{Services, blocking};
use crate::engine::usage::UsageReporter;
use crate::engine::{ConversationQueue, Engine};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::Settings;
use crate::store::{ConversationKey, ConversationListing, Store};

/// The conversations of a workspace or of all, last active first.
pub async fn list(engine: Arc<Engine>, workspace: Option<String>) -> Result<ListResult> {
    let mut open_conversations = engine.open_conversations();
    open_conversations.retain(|(key, _)| workspace.as_ref().is_none_or(|workspace| key.workspace == *workspace));
    let requests = open_conversations.iter().map(|(_, queue)| {
        queue.call_unprepared(|open| {
            let caught_up = open.catch_up();
            list_row(open.key(), open.backing(), open.settings(), open.services(), caught_up)
        })
    });
    let mut rows: Vec<(i64, Usage)> = futures::future::try_join_all(requests).await?.into_iter().flatten().collect();
    blocking(move || {
        let (store, settings) = (&engine.services().store, engine.settings());
        let already_listed: FxHashSet<&ConversationKey> = open_conversations.iter().map(|(key, _)| key).collect();
        let mut sizes = FxHashMap::default();
        for ConversationListing { key, bytes, .. } in stored(store, workspace.as_deref())? {
            // The others are read without being kept open, and without reading their transcripts.
            if !already_listed.contains(&key) {
                let mut backing = Backing::new(key.clone());
                let caught_up = backing.catch_up_with_store(store);
                rows.extend(list_row(&key, &backing, &settings, engine.services(), caught_up)?);
            }
            sizes.insert(key, bytes);
        }
        rows.sort_by_key(|(last_active_us, _)| Reverse(*last_active_us));
        let with_size =
            |(_, usage): (i64, Usage)| Usage { stored_bytes: Some(sizes.remove(&usage.key).unwrap_or(0)), ..usage };
        Ok(ListResult { conversations: rows.into_iter().map(with_size).collect() })
    })
    .await
}

/// A conversation that needs a newer release is listed as far as it could be read, with a warning.
fn list_row(
    key: &ConversationKey,
    backing: &Backing,
    settings: &Settings,
    services: &Services,
    caught_up: Result<()>,
) -> Result<Option<(i64, Usage)>> {
    let warning = match caught_up {
        Ok(()) if !backing.exists() => return Ok(None),
        Ok(()) => None,
        Err(Error::Failed { kind: ErrorKind::StoredByNewerRelease, message }) => Some(message),
        Err(error) => return Err(error),
    };
    let mut usage = UsageReporter::default().usage(key, backing, settings, services);
    usage.warnings.extend(warning);
    Ok(Some((backing.last_active_us(), usage)))
}

fn stored(store: &Store, workspace: Option<&str>) -> Result<Vec<ConversationListing>> {
    Ok(store.read(|transaction| transaction.list(workspace))?.unwrap_or_default())
}

/// The workspaces that store a conversation of this name.
pub fn workspaces_with(engine: &Engine, name: &str) -> Result<Vec<String>> {
    engine.services().store.workspaces_with(name)
}

/// Also removes a conversation that this release cannot read.
pub fn delete(queue: &Arc<ConversationQueue>) -> impl Future<Output = Result<()>> + use<> {
    queue.call_unprepared(|open| {
        match open.catch_up() {
            Ok(()) | Err(Error::Failed { kind: ErrorKind::StoredByNewerRelease, .. }) => {}
            Err(error) => return Err(error),
        }
        open.cancel_compaction();
        let (store, log) = (&open.services().store, open.backing().log());
        let was_stored = log.row().is_some();
        if was_stored {
            store.write(|transaction| transaction.delete_by_key(log.key()))?;
        }
        open.clear();
        open.services().recalled_files.remove_all()?;
        if was_stored { open.services().store.erase_deleted_text(false) } else { Ok(()) }
    })
}

/// Removes the stored conversations that nobody has written to for `age`, and returns them.
pub fn prune(
    engine: &Engine,
    workspace: Option<&str>,
    age: Duration,
    dry_run: bool,
) -> Result<Vec<ConversationListing>> {
    let store = &engine.services().store;
    let limit = SystemTime::now().checked_sub(age).map_or(0, clock::micros);
    let mut old = stored(store, workspace)?;
    old.retain(|listed| listed.written_us <= limit && followed_file_modified_us(store, &listed.key) <= limit);
    if dry_run || old.is_empty() {
        return Ok(old);
    }
    store.write(|transaction| {
        // Another process may have written to some of them since they were listed.
        let still_old = transaction.list(workspace)?.into_iter().filter(|listed| listed.written_us <= limit);
        let still_old: FxHashSet<ConversationKey> = still_old.map(|listed| listed.key).collect();
        old.retain(|listed| still_old.contains(&listed.key));
        old.iter().try_for_each(|listed| transaction.delete_by_key(&listed.key))
    })?;
    engine.services().recalled_files.remove_all()?;
    store.erase_deleted_text(true)?;
    Ok(old)
}

/// A fork's past is written once, but it is in use for as long as the fork's file grows.
fn followed_file_modified_us(store: &Store, key: &ConversationKey) -> i64 {
    match store.read(|transaction| transaction.find(key)?.map_or(Ok(None), |row| transaction.followed(row))) {
        Ok(Some(Some(path))) => clock::modified_us(&path).unwrap_or(0),
        Ok(_) => 0,
        // We cannot tell whether it is in use, so it stays.
        Err(_) => i64::MAX,
    }
}
