//! Keeps followed conversations in step with their files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use indexmap::IndexSet;
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashMap;

use super::import::own_name;
use super::{ConversationKey, Engine};
use crate::agents::{self, Transcript, Watcher};
use crate::error::{ErrorKind, Result};
use crate::format::Format;

/// An agent writes a reply as several records in quick succession.
const SETTLE: Duration = Duration::from_millis(25);

#[derive(Default)]
pub(super) struct Watches {
    /// Sending `None` ends the workspace's thread, and with it the watching.
    workspaces: FxHashMap<String, Sender<Option<PathBuf>>>,
    files: FxHashMap<ConversationKey, RecommendedWatcher>,
}

impl Engine {
    /// Follows the agents' transcripts of exactly these workspaces.
    pub fn follow(self: &Arc<Self>, workspaces: &[String]) {
        let watched = &mut self.watches.lock().workspaces;
        for (_, stop) in watched.extract_if(|workspace, _| !workspaces.contains(workspace)) {
            let _ = stop.send(None);
        }
        for workspace in workspaces {
            if let Some(folder) = crate::workspace::to_path(workspace).filter(|_| !watched.contains_key(workspace)) {
                let (changed, changes) = mpsc::channel();
                watched.insert(workspace.clone(), changed.clone());
                let follower =
                    Follower { engine: Arc::clone(self), workspace: workspace.clone(), known: FxHashMap::default() };
                std::thread::spawn(move || follower.run(&folder, changed, &changes));
            }
        }
    }

    pub(super) fn follow_file(
        self: &Arc<Self>,
        path: &Path,
        format: Option<Format>,
        key: ConversationKey,
    ) -> Result<()> {
        let file: Arc<Path> = path.into();
        let (handle, name) = (self.conversation(key.clone()), path.file_name().map(ToOwned::to_owned));
        let on_event = move |event: notify::Result<notify::Event>| {
            let concerns_file = |event: notify::Event| {
                !event.kind.is_access() && event.paths.iter().any(|path| path.file_name() == name.as_deref())
            };
            if event.is_ok_and(concerns_file) {
                let file = Arc::clone(&file);
                // A program that saves the file anew leaves it missing or incomplete for a moment.
                drop(handle.call(move |live| match live.transcript() {
                    Some(_) => Ok(()),
                    None => live.attach(Transcript::open(&file, format)?),
                }));
            }
        };
        // The folder is watched, since a file that is replaced would take its watch with it.
        let watch = |mut watcher: RecommendedWatcher| {
            watcher.watch(path.parent().unwrap_or(path), RecursiveMode::NonRecursive).map(|()| watcher)
        };
        let watcher = notify::recommended_watcher(on_event).and_then(watch).map_err(|error| {
            ErrorKind::Unreadable
                .error(format!("Cannot watch {} ({error}). Import it without `follow`.", path.display()))
        })?;
        self.watches.lock().files.insert(key, watcher);
        Ok(())
    }

    pub(super) fn unfollow_file(&self, key: &ConversationKey) {
        self.watches.lock().files.remove(key);
    }
}

struct Follower {
    engine: Arc<Engine>,
    workspace: String,
    known: FxHashMap<PathBuf, ConversationKey>,
}

impl Follower {
    fn run(mut self, folder: &Path, changed: Sender<Option<PathBuf>>, changes: &Receiver<Option<PathBuf>>) {
        let _watcher: Watcher = match agents::watch(folder, move |path| _ = changed.send(Some(path))) {
            Ok(watcher) => watcher,
            Err(error) => return tracing::warn!("cannot follow transcripts: {error}"),
        };
        while let Ok(Some(first)) = changes.recv() {
            std::thread::sleep(SETTLE);
            let Some(paths) = std::iter::once(Some(first)).chain(changes.try_iter()).collect::<Option<IndexSet<_>>>()
            else {
                break;
            };
            paths.into_iter().for_each(|path| self.update(path));
        }
        for key in self.known.into_values() {
            self.engine.conversation(key).post(|live| {
                live.file = None;
                live.absorb();
                live.publish();
            });
        }
    }

    /// Waits for each file, so that the newest conversation is announced last.
    fn update(&mut self, path: PathBuf) {
        if let Some(key) = self.known.get(&path) {
            let attached = self.engine.conversation(key.clone()).call(|live| Ok(live.transcript().is_some()));
            if futures::executor::block_on(attached).unwrap_or(true) {
                return;
            }
            self.known.remove(&path);
        }
        // A new file may hold no conversation yet. Its next change brings it here again.
        let Ok(transcript) = Transcript::open(&path, None) else { return };
        let key = ConversationKey { workspace: self.workspace.clone(), name: own_name(&transcript) };
        match futures::executor::block_on(
            self.engine.conversation(key.clone()).call_as_is(|live| live.attach(transcript)),
        ) {
            Ok(()) => drop(self.known.insert(path, key)),
            Err(error) => tracing::warn!("cannot follow {}: {error}", path.display()),
        }
    }
}
