//! Follows the sessions that agents write in a set of workspaces.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use futures::executor::block_on;
use indexmap::IndexSet;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Engine;
use super::handlers::import;
use crate::agents::{self, Transcript};
use crate::store::ConversationKey;
use crate::workspace;

/// An agent writes a reply as several records in quick succession, so we wait this long for the rest.
const SETTLE_TIME: Duration = Duration::from_millis(25);

enum FollowerMessage {
    FileChanged(PathBuf),
    Stop,
}

/// One thread for each followed workspace.
pub struct WorkspaceFollowers {
    engine: Arc<Engine>,
    threads: Mutex<FxHashMap<String, Sender<FollowerMessage>>>,
}

impl WorkspaceFollowers {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, threads: Mutex::default() }
    }

    /// Follows exactly these workspaces from now on.
    pub fn set_workspaces(&self, workspaces: &[String]) {
        let mut threads = self.threads.lock();
        for (_, thread) in threads.extract_if(|workspace, _| !workspaces.contains(workspace)) {
            let _ = thread.send(FollowerMessage::Stop);
        }
        for workspace in workspaces {
            if !threads.contains_key(workspace)
                && let Some(folder) = workspace::to_path(workspace)
            {
                let (sender, messages) = mpsc::channel();
                threads.insert(workspace.clone(), sender.clone());
                let follower = WorkspaceFollower {
                    engine: Arc::clone(&self.engine),
                    workspace: workspace.clone(),
                    followed: FxHashMap::default(),
                };
                std::thread::spawn(move || follower.run(&folder, sender, &messages));
            }
        }
    }
}

struct WorkspaceFollower {
    engine: Arc<Engine>,
    workspace: String,
    followed: FxHashMap<PathBuf, ConversationKey>,
}

impl WorkspaceFollower {
    fn run(mut self, folder: &Path, sender: Sender<FollowerMessage>, messages: &Receiver<FollowerMessage>) {
        let _watcher = match agents::watch(folder, move |path| _ = sender.send(FollowerMessage::FileChanged(path))) {
            Ok(watcher) => watcher,
            Err(error) => return tracing::warn!("cannot follow transcripts: {error}"),
        };
        while let Some(paths) = next_changes(messages) {
            for path in paths {
                self.update(path);
            }
        }
        for key in self.followed.into_values() {
            self.engine.conversation(key).post(|open| {
                open.change_backing(|backing, _| backing.unfollow());
                open.publish_usage();
            });
        }
    }

    /// Waits until the file is read, so that the newest conversation is announced last.
    fn update(&mut self, path: PathBuf) {
        if let Some(key) = self.followed.get(&path) {
            // Every request first catches up with the file, so asking anything is enough.
            let still_there =
                self.engine.conversation(key.clone()).call(|open| Ok(open.backing().transcript().is_some()));
            if block_on(still_there).unwrap_or(true) {
                return;
            }
            self.followed.remove(&path);
        }
        // A new file may hold no conversation yet. Its next change brings it here again.
        let Ok(transcript) = Transcript::open(&path, None) else { return };
        let key = ConversationKey { workspace: self.workspace.clone(), name: import::conversation_name(&transcript) };
        match block_on(self.engine.conversation(key.clone()).call_unprepared(|open| import::follow(open, transcript))) {
            Ok(()) => drop(self.followed.insert(path, key)),
            Err(error) => tracing::warn!("cannot follow {}: {error}", path.display()),
        }
    }
}

/// Returns `None` when following is to stop.
fn next_changes(messages: &Receiver<FollowerMessage>) -> Option<IndexSet<PathBuf>> {
    let first = messages.recv().ok()?;
    if matches!(first, FollowerMessage::FileChanged(_)) {
        std::thread::sleep(SETTLE_TIME);
    }
    let path = |message| match message {
        FollowerMessage::FileChanged(path) => Some(path),
        FollowerMessage::Stop => None,
    };
    std::iter::once(first).chain(messages.try_iter()).map(path).collect()
}
