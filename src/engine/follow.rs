//! Follows the sessions that agents write in a set of workspaces.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use futures::executor::block_on;
use indexmap::IndexSet;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::forks::chain;
use super::forks::stored_session::{self, StoredSession};
use super::handlers::import;
use super::queue::QueuedState;
use super::session_lookup::conversation_name;
use super::{Engine, OpenConversation};
use crate::agents::{self, Transcript};
use crate::conversation::{EntryBatch, LogEntry};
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
    threads: Mutex<FxHashMap<String, FollowerThread>>,
}

struct FollowerThread {
    /// `None` once it has been told to stop.
    sender: Option<Sender<FollowerMessage>>,
    handle: JoinHandle<()>,
}

impl WorkspaceFollowers {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, threads: Mutex::default() }
    }

    /// Follows exactly these workspaces from now on.
    pub fn set_workspaces(&self, workspaces: &[String]) {
        let mut threads = self.threads.lock();
        for (_, thread) in threads.iter_mut().filter(|(workspace, _)| !workspaces.contains(workspace)) {
            let _ = thread.sender.take().map(|sender| sender.send(FollowerMessage::Stop));
        }
        for workspace in workspaces {
            if threads.get(workspace).is_none_or(|thread| thread.sender.is_none())
                && let Some(folder) = workspace::to_path(workspace)
            {
                let (sender, messages) = mpsc::channel();
                let (stopping, own_sender) = (threads.remove(workspace), sender.clone());
                let follower = WorkspaceFollower {
                    engine: Arc::clone(&self.engine),
                    workspace: workspace.clone(),
                    followed: FxHashMap::default(),
                };
                let handle = std::thread::spawn(move || {
                    // Otherwise the earlier thread could end by taking away the meters that this one has brought.
                    let _ = stopping.map(|thread| thread.handle.join());
                    follower.run(&folder, own_sender, &messages);
                });
                threads.insert(workspace.clone(), FollowerThread { sender: Some(sender), handle });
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
        let store = Arc::clone(&self.engine.services().store);
        let is_passed_over = move |name: &str| chain::is_represented_by_another(&store, name);
        let _watcher = match agents::watch(folder, is_passed_over, move |path| {
            _ = sender.send(FollowerMessage::FileChanged(path))
        }) {
            Ok(watcher) => watcher,
            Err(error) => return tracing::warn!("cannot follow transcripts: {error}"),
        };
        self.load_pending_forks(folder);
        while let Some(paths) = next_changes(messages) {
            for path in paths {
                self.update(path);
            }
        }
        // These include the older sessions that a request has named.
        for (_, queue) in self.engine.open_conversations().iter().filter(|(key, _)| key.workspace == self.workspace) {
            queue.post(OpenConversation::stop_following);
        }
    }

    /// Waits until the file is read, so that the newest conversation is announced last.
    fn update(&mut self, path: PathBuf) {
        if let Some(key) = self.followed.get(&path) {
            let still_there =
                self.engine.conversation(key.clone()).call_unprepared(|open| match open.before_request() {
                    Err(error) if !error.is_store_failure() => Err(error),
                    _ => Ok(open.backing().transcript().is_some()),
                });
            if block_on(still_there).unwrap_or(true) {
                return;
            }
            self.followed.remove(&path);
        }
        // A new file may hold no conversation yet. Its next change brings it here again.
        let Ok(transcript) = Transcript::open(&path, None) else { return };
        let key = ConversationKey { workspace: self.workspace.clone(), name: conversation_name(&transcript) };
        // Until an agent writes to a fork, the session that it was made from stands for it.
        if stored_session::is_unused_fork(&self.engine.services().store, &key.name) {
            return;
        }
        let followed = self.engine.conversation(key.clone()).call_unprepared(|open| {
            let followed = import::follow(open, transcript);
            open.unless_metered(followed)
        });
        match block_on(followed) {
            Ok(()) => {
                self.tell_earlier_sessions(&key.name);
                self.followed.insert(path, key);
            }
            Err(error) => tracing::warn!("cannot follow {}: {error}", path.display()),
        }
    }

    /// Lets the open sessions that a fork descends from notice that the work has gone on in it.
    fn tell_earlier_sessions(&self, fork: &str) {
        let store = &self.engine.services().store;
        let parent_of = |name: &String| StoredSession::named(store, name).ok()??.parent().map(str::to_owned);
        let mut chain = IndexSet::from([fork.to_owned()]);
        while chain.last().and_then(parent_of).is_some_and(|parent| chain.insert(parent)) {}
        for (key, queue) in self.engine.open_conversations() {
            if key.name != fork && chain.contains(&key.name) {
                // Only the parent can have had this fork pending, so the others need not be loaded again.
                let is_parent = chain.get_index(1) == Some(&key.name);
                let _ = block_on(queue.call_unprepared(move |open| if is_parent { open.catch_up() } else { Ok(()) }));
            }
        }
    }

    /// A session with a pending fork is followed however old it is.
    fn load_pending_forks(&mut self, folder: &Path) {
        let store = Arc::clone(&self.engine.services().store);
        for key in store.read(|transaction| transaction.keys()).ok().flatten().unwrap_or_default() {
            if agents::agent_and_session(&key.name).is_some()
                && workspace::to_path(&key.workspace).is_some_and(|stored_for| stored_for.starts_with(folder))
                && let Ok(Some(session)) = StoredSession::read(&store, &key)
                && session.may_have_pending_fork()
            {
                self.update(session.path.clone());
                let Some(key) = self.followed.get(&session.path) else { continue };
                // Noting a fork that has become void spares reading the transcript at every start.
                let _ = block_on(self.engine.conversation(key.clone()).call(|open| {
                    open.write(|backing| match backing.without_pending_fork() {
                        None => Ok((LogEntry::ForkDiscarded.into(), ())),
                        Some(_) => Ok((EntryBatch::default(), ())),
                    })
                }));
            }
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
