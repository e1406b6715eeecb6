//! Whole conversations in the store: listing them, and finding one by name.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::agents;
use crate::agents::session_choice::{self, FoundSession};
use crate::api::params::ListParams;
use crate::api::results::ListResult;
use crate::api::usage::Usage;
use crate::engine::backing::Backing;
use crate::engine::forks::chain;
use crate::engine::forks::stored_session::{self, StoredSession};
use crate::engine::services::{Services, blocking};
use crate::engine::usage::UsageReporter;
use crate::engine::{Engine, OpenConversation};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::Settings;
use crate::store::{ConversationKey, ConversationListing, Store};

/// The conversations of a workspace or of all, last active first.
pub async fn list(engine: Arc<Engine>, workspace: Option<String>, params: ListParams) -> Result<ListResult> {
    let mut open_conversations = engine.open_conversations();
    open_conversations.retain(|(key, _)| workspace.as_ref().is_none_or(|workspace| key.workspace == *workspace));
    let requests = open_conversations.iter().map(|(_, queue)| queue.call_unprepared(open_row));
    let mut found = futures::future::join_all(requests).await;
    blocking(move || {
        let (services, settings) = (engine.services(), engine.settings());
        let already_listed: FxHashSet<&ConversationKey> = open_conversations.iter().map(|(key, _)| key).collect();
        let mut sizes = FxHashMap::default();
        let stored = stored(&services.store, workspace.as_deref()).unwrap_or_else(|error| {
            found.push(Err(error));
            Vec::new()
        });
        for ConversationListing { key, bytes, .. } in stored {
            // The others are read without being kept open, and without reading their transcripts.
            if !already_listed.contains(&key) {
                let mut backing = Backing::new(key.clone());
                let caught_up = backing.catch_up_with_store(&services.store);
                found.push(list_row(&key, &backing, &settings, services, caught_up));
            }
            sizes.insert(key, bytes);
        }
        let has_followed = found.iter().flatten().flatten().any(|(_, usage)| usage.path.is_some());
        let goes_on_without_store = services.is_server() && (settings.follow_transcripts || has_followed);
        let (mut rows, mut store_error) = (Vec::new(), None);
        for row in found {
            match row {
                Ok(row) => rows.extend(row),
                Err(error) if error.is_store_failure() && goes_on_without_store => {
                    store_error = Some(error.to_string())
                }
                Err(error) => return Err(error),
            }
        }
        let store_error = store_error.or_else(|| rows.iter().find_map(|(_, usage)| usage.store_error.clone()));
        if params.include_forks != Some(true) {
            fold_chains(&mut rows, |(_, usage)| usage);
        }
        rows.sort_by_key(|(last_active_us, _)| Reverse(*last_active_us));
        let with_size =
            |(_, usage): (i64, Usage)| Usage { stored_bytes: Some(sizes.remove(&usage.key).unwrap_or(0)), ..usage };
        Ok(ListResult { conversations: rows.into_iter().map(with_size).collect(), store_error })
    })
    .await
}

/// Being listed is no use of a conversation, so this loads one only if it has changed, and keeps none from being unloaded.
fn open_row(open: &mut OpenConversation) -> Result<Option<(i64, Usage)>> {
    if open.is_no_longer_followed() {
        return Ok(None);
    }
    if let Some(unloaded) = open.unloaded() {
        let usage = unloaded.usage(open.backing(), open.settings(), open.services());
        return Ok(usage.map(|usage| (unloaded.last_active_us, usage)));
    }
    let caught_up = open.change_backing(Backing::catch_up);
    open.settle_forks();
    list_row(open.key(), open.backing(), open.settings(), open.services(), open.unless_metered(caught_up))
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
    usage.continued_in =
        chain::continuation(backing, &services.store).unwrap_or_default().map(|fork| fork.conversation);
    Ok(Some((backing.last_active_us(), usage)))
}

fn stored(store: &Store, workspace: Option<&str>) -> Result<Vec<ConversationListing>> {
    Ok(store.read(|transaction| transaction.list(workspace))?.unwrap_or_default())
}

/// The workspaces that store a conversation of this name.
pub fn workspaces_with(engine: &Engine, name: &str) -> Result<Vec<String>> {
    engine.services().store.workspaces_with(name)
}

/// The session whose agent started this process, or else the latest of `folder`.
pub fn default_session(engine: &Engine, folder: &Path) -> Result<FoundSession> {
    session_choice::calling_session(folder)?.map_or_else(|| latest_session(engine, folder), Ok)
}

pub fn latest_session(engine: &Engine, folder: &Path) -> Result<FoundSession> {
    session_choice::latest_session(folder, |session| !is_unused_fork(engine, session))
}

/// Whether no agent has resumed this fork, so that the session which it was made from stands for it.
pub fn is_unused_fork(engine: &Engine, session: &FoundSession) -> bool {
    let (store, name) = (&engine.services().store, session.conversation_name());
    let has_parent = || -> Option<bool> {
        let fork = StoredSession::named(store, &name).ok()??;
        Some(agents::modified_us(&fork.relative(store, fork.parent()?).ok()??.path).is_some())
    };
    stored_session::is_unused_fork(store, &name) && has_parent() == Some(true)
}

/// Leaves one row for each chain of forks, and a further one for each session in which other work went on.
pub fn fold_chains<Row>(rows: &mut Vec<Row>, usage_of: impl Fn(&Row) -> &Usage) {
    let listed: FxHashSet<String> = rows.iter().map(|row| usage_of(row).key.name.clone()).collect();
    let is_listed = |name: &Option<String>| name.as_ref().is_some_and(|name| listed.contains(name));
    let resumed = rows.iter().map(&usage_of).filter(|usage| usage.last_active > 0);
    let continued: FxHashSet<String> = resumed.filter_map(|usage| usage.fork_of.clone()).collect();
    rows.retain(|row| {
        let Usage { last_active, fork_of, continued_in, .. } = usage_of(row);
        let has_resumed_sibling = fork_of.as_ref().is_some_and(|parent| continued.contains(parent));
        !(is_listed(continued_in) || (*last_active == 0 && (is_listed(fork_of) || has_resumed_sibling)))
    });
}
