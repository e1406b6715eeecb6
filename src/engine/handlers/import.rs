//! Brings a file in: as a stored copy, or followed, so that it stays the agent's.

use std::path::Path;
use std::sync::Arc;

use notify::event::ModifyKind;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::agents::{Transcript, changed_file, containing_file};
use crate::api::params::ImportParams;
use crate::api::usage::Usage;
use crate::conversation::{ConversationSource, StoredNumbering, plan_branch};
use crate::engine::backing::already_has_messages;
use crate::engine::queue::QueuedState;
use crate::engine::services::blocking;
use crate::engine::session_lookup::{self, conversation_name};
use crate::engine::{ConversationQueue, Engine, OpenConversation};
use crate::error::{ErrorKind, Result};
use crate::format::Format;
use crate::store::ConversationKey;
use crate::workspace;

/// Whether what a command does to a file is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Persistence {
    Stored,
    Ephemeral,
}

pub async fn import(
    engine: Arc<Engine>,
    workspace: String,
    name: Option<String>,
    params: ImportParams,
) -> Result<Usage> {
    let path = workspace::resolve(&workspace, &params.path);
    let (follows, format) = (params.follow == Some(true), params.format);
    let read = move || Transcript::open(&path, format);
    let take_in = move |open: &mut OpenConversation, transcript: Transcript| {
        if follows {
            return follow_and_watch(open, transcript, format);
        }
        open.before_request()?;
        store_copy(open, &transcript)
    };
    match name {
        // A named import reads its file inside the queue, to keep its place among that conversation's requests.
        Some(name) => {
            engine
                .conversation(ConversationKey { workspace, name })
                .call_unprepared(move |open| take_in(open, read()?))
                .await
        }
        None => {
            let transcript = blocking(read).await?;
            let name = if follows { conversation_name(&transcript) } else { name_for_copy(&transcript) };
            engine
                .conversation(ConversationKey { workspace, name })
                .call_unprepared(move |open| take_in(open, transcript))
                .await
        }
    }
}

/// Stores a copy of a transcript that is already read, as one from a pipe must be.
pub async fn import_transcript(
    engine: &Engine,
    transcript: Transcript,
    workspace: String,
    name: Option<String>,
) -> Result<Usage> {
    let name = name.unwrap_or_else(|| name_for_copy(&transcript));
    engine.conversation(ConversationKey { workspace, name }).call(move |open| store_copy(open, &transcript)).await
}

/// Opens a file with the pins and the past that are stored for it. A file that names no folder
/// belongs to `default_workspace`.
pub async fn open_transcript(
    engine: &Engine,
    transcript: Transcript,
    default_workspace: String,
    persistence: Persistence,
) -> Result<Arc<ConversationQueue>> {
    let workspace = transcript.cwd().map_or(default_workspace, workspace::from_path);
    let queue = engine.conversation(ConversationKey { workspace, name: conversation_name(&transcript) });
    let opened = queue.call_unprepared(move |open| {
        follow(open, transcript)?;
        if persistence == Persistence::Ephemeral {
            open.change_backing(|backing, _| backing.make_ephemeral());
        }
        Ok(())
    });
    opened.await.map(|()| queue)
}

pub fn session_name(source: &ConversationSource, session: &str) -> String {
    source.conversation_name(session)
}

fn name_for_copy(transcript: &Transcript) -> String {
    let stem = transcript.path().and_then(Path::file_stem).unwrap_or("input".as_ref()).to_string_lossy();
    format!("{stem}-{}", &uuid::Uuid::new_v4().simple().to_string()[..6])
}

pub fn follow(open: &mut OpenConversation, transcript: Transcript) -> Result<()> {
    open.note_use();
    open.change_backing(|backing, store| session_lookup::follow(backing, store, transcript))
}

fn follow_and_watch(open: &mut OpenConversation, transcript: Transcript, format: Option<Format>) -> Result<Usage> {
    let path = transcript.path().map(Path::to_owned);
    let followed = follow(open, transcript);
    open.unless_metered(followed)?;
    if let Some(path) = path {
        let watcher = watch_file(open, &path, format).map_err(|error| {
            ErrorKind::Unreadable
                .error(format!("Cannot watch {} ({error}). Import it without `follow`.", path.display()))
        })?;
        open.keep_file_watcher(watcher);
    }
    Ok(open.usage())
}

fn watch_file(open: &OpenConversation, path: &Path, format: Option<Format>) -> notify::Result<RecommendedWatcher> {
    let (queue, file) = (open.queue(), Arc::<Path>::from(path));
    let watched = containing_file(path);
    let watched_name = watched.file_name().map(ToOwned::to_owned);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let concerns_file = |event: notify::Event| {
            // Our own reading of a database can change the metadata of its log.
            !matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_)))
                && event.paths.iter().any(|path| changed_file(path).file_name() == watched_name.as_deref())
        };
        if event.is_ok_and(concerns_file)
            && let Some(queue) = queue.upgrade()
        {
            let file = Arc::clone(&file);
            // Every request first catches up with the file. A program that saves the file anew leaves it
            // missing or incomplete for a moment, after which it has to be opened again.
            drop(queue.call_unprepared(move |open| match (open.before_request(), open.backing().transcript()) {
                (prepared, Some(_)) => prepared,
                (_, None) => follow(open, Transcript::open(&file, format)?),
            }));
        }
    })?;
    // The folder is watched, since a file that is replaced would take its watch with it.
    watcher.watch(watched.parent().unwrap_or(watched), RecursiveMode::NonRecursive)?;
    Ok(watcher)
}

fn store_copy(open: &mut OpenConversation, transcript: &Transcript) -> Result<Usage> {
    let branch = transcript.branch();
    let ids = StoredNumbering::default().ids_by_position(&branch).unwrap_or_default();
    // Tokens are counted before the write, so that other processes need not wait for the counting.
    for original in branch.originals() {
        original.message.cost();
    }
    open.write(|backing| match backing.conversation().format {
        _ if backing.is_followed() => {
            Err(ErrorKind::ReadOnly.error("This conversation follows a file. Import under another name."))
        }
        Some(_) => Err(already_has_messages()),
        None => Ok((plan_branch(backing.conversation(), &branch, &ids), ())),
    })?;
    Ok(Usage { warnings: transcript.warnings(), ..open.usage() })
}
