//! Finds a workspace's transcripts, and tells when one changes.
//!
//! Folders are watched one by one. Where an agent's folder does not exist yet, its nearest ancestor is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use indexmap::IndexSet;
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

use super::agent::{Agent, SessionsInFile};
use super::database_watch::DatabaseWatch;
use super::databases::{changed_file, containing_file};
use super::files::folders::{SessionFolder, children};
use super::registry::AGENTS;
use super::session_choice::FoundSession;
use crate::error::{ErrorKind, Result};

const RECENT: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const MOST_RECENT_FILES: usize = 8;

/// Dropping it ends the watch.
pub struct Watcher(Sender<WatcherMessage>);

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.send(WatcherMessage::Stop).ok();
    }
}

enum WatcherMessage {
    Event(Event),
    Stop,
}

/// Calls `on_change` with the recent transcripts, oldest first, and then with each that appears, changes or goes.
/// A conversation for whose name `is_passed_over` holds does not count among the recent ones.
pub fn watch(
    workspace: &Path,
    is_passed_over: impl Fn(&str) -> bool + Send + 'static,
    on_change: impl Fn(PathBuf) + Send + Sync + 'static,
) -> Result<Watcher> {
    let failed = |error: String| ErrorKind::Unreadable.error(format!("cannot watch the agents' folders: {error}"));
    let (sender, messages) = mpsc::channel();
    let events = sender.clone();
    let forward = move |event: notify::Result<Event>| {
        if let Ok(event) = event {
            events.send(WatcherMessage::Event(event)).ok();
        }
    };
    // Our own reads must not wake us.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let workspace = dunce::canonicalize(workspace).unwrap_or_else(|_| workspace.to_owned());
    let roots =
        AGENTS.iter().flat_map(|agent| agent.session_folders(&workspace).into_iter().map(|root| (*agent, root)));
    let mut finder = SessionFinder {
        notifier: RecommendedWatcher::new(forward, config).map_err(|error| failed(error.to_string()))?,
        roots: roots.collect(),
        workspace,
        is_passed_over: Box::new(is_passed_over),
        watched: BTreeSet::new(),
        own_files: FxHashSet::default(),
        foreign_files: FxHashSet::default(),
        foreign_folders: FxHashSet::default(),
        databases: BTreeMap::new(),
    };
    finder.watch_new_folders().into_iter().for_each(&on_change);
    let thread = std::thread::Builder::new().name("transcripts".into());
    thread.spawn(move || finder.run(&messages, on_change)).map_err(|error| failed(error.to_string()))?;
    Ok(Watcher(sender))
}

struct SessionFinder {
    notifier: RecommendedWatcher,
    workspace: PathBuf,
    is_passed_over: Box<dyn Fn(&str) -> bool + Send>,
    roots: Vec<(&'static dyn Agent, SessionFolder)>,
    watched: BTreeSet<PathBuf>,
    own_files: FxHashSet<PathBuf>,
    foreign_files: FxHashSet<PathBuf>,
    foreign_folders: FxHashSet<PathBuf>,
    databases: BTreeMap<PathBuf, DatabaseWatch>,
}

impl SessionFinder {
    fn run(&mut self, messages: &Receiver<WatcherMessage>, on_change: impl Fn(PathBuf)) {
        loop {
            let next_look = self.databases.values().filter_map(DatabaseWatch::next_look).min();
            let patience = next_look.map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
            let first = match messages.recv_timeout(patience) {
                Err(RecvTimeoutError::Disconnected) => return,
                received => received.ok(),
            };
            let mut changed = IndexSet::new();
            let mut folders_changed = false;
            for message in first.into_iter().chain(messages.try_iter()) {
                let WatcherMessage::Event(event) = message else { return };
                folders_changed |= self.note_event(event, &mut changed);
            }
            if folders_changed {
                changed.extend(self.own_files.iter().filter(|path| !path.exists()).cloned());
                self.databases.values_mut().for_each(DatabaseWatch::note_write);
                changed.extend(self.watch_new_folders());
            }
            for path in changed {
                let is_gone = !containing_file(&path).exists();
                let is_news = if is_gone { self.own_files.remove(&path) } else { self.is_own(&path) };
                if is_news {
                    on_change(path);
                }
            }
            for database in self.databases.values_mut() {
                if database.next_look().is_some_and(|time| time <= Instant::now()) {
                    let (changed, gone) = database.look(&self.workspace);
                    gone.into_iter().chain(changed.into_iter().map(|session| session.path)).for_each(&on_change);
                }
            }
        }
    }

    /// Notes the files that an event concerns, and returns whether a folder came or went.
    fn note_event(&mut self, event: Event, changed: &mut IndexSet<PathBuf>) -> bool {
        if event.need_rescan() {
            changed.extend(self.own_files.iter().cloned());
            self.databases.values_mut().for_each(DatabaseWatch::note_write);
            self.watched.clear();
            return true;
        }
        let same_file = matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
        let mut folders_changed = false;
        for path in event.paths {
            if let Some(database) = self.database_at(changed_file(&path)) {
                // When root reads a database, SQLite sets the owner of its log, and that must not wake us again.
                if !matches!(event.kind, EventKind::Modify(ModifyKind::Metadata(_))) {
                    database.note_write();
                }
            } else if self.agent_of(&path).is_some() {
                if !same_file {
                    self.foreign_files.remove(&path);
                }
                changed.insert(path);
            } else if !same_file && self.leads_to_transcripts(&path) {
                for gone in self.watched.extract_if(.., |folder| folder.starts_with(&path)) {
                    self.notifier.unwatch(&gone).ok();
                }
                self.foreign_folders.remove(&path);
                folders_changed = true;
            }
        }
        folders_changed
    }

    fn leads_to_transcripts(&self, folder: &Path) -> bool {
        self.roots.iter().any(|(_, root)| root.path.starts_with(folder) || root.levels_left(folder).is_some())
    }

    /// The agent in one of whose folders `file` lies.
    fn agent_of(&self, file: &Path) -> Option<&'static dyn Agent> {
        self.roots.iter().find(|(_, root)| root.may_hold(file)).map(|(agent, _)| *agent)
    }

    fn database_at(&mut self, file: &Path) -> Option<&mut DatabaseWatch> {
        let databases = self.agent_of(file)?.databases()?;
        Some(self.databases.entry(file.to_owned()).or_insert_with(|| DatabaseWatch::new(databases, file.to_owned())))
    }

    /// Watches the folders that are not watched yet, and returns the recent transcripts in them.
    fn watch_new_folders(&mut self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        // A folder may be made between listing its parent and watching that.
        loop {
            let wanted = self.folders_to_watch();
            let added: Vec<PathBuf> = wanted.difference(&self.watched).cloned().collect();
            for folder in self.watched.difference(&wanted) {
                self.notifier.unwatch(folder).ok();
            }
            self.watched = wanted;
            if added.is_empty() {
                return self.most_recent(files);
            }
            for folder in added {
                if let Err(error) = self.notifier.watch(&folder, RecursiveMode::NonRecursive) {
                    tracing::warn!("cannot watch {}: {error}", folder.display());
                }
                files.extend(children(&folder).filter(|path| self.agent_of(path).is_some()));
            }
        }
    }

    fn folders_to_watch(&mut self) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::new();
        for (_, root) in &self.roots {
            let mut open = Vec::from_iter(root.path.ancestors().find(|folder| folder.is_dir()).map(PathBuf::from));
            while let Some(folder) = open.pop() {
                if root.levels_left(&folder).is_some_and(|levels| levels > 0) {
                    for child in children(&folder) {
                        if self.foreign_folders.contains(&child)
                            || root.levels_left(&child).is_none()
                            || !child.is_dir()
                        {
                            continue;
                        }
                        match root.concerns(&child, &self.workspace) {
                            Some(true) => open.push(child),
                            // A new folder is about to get its first session. An old one was emptied.
                            None if modified_recently(&child).is_some() => open.push(child),
                            Some(false) | None => _ = self.foreign_folders.insert(child),
                        }
                    }
                }
                folders.insert(folder);
            }
        }
        folders
    }

    fn most_recent(&mut self, files: Vec<PathBuf>) -> Vec<PathBuf> {
        let workspace = self.workspace.clone();
        let mut recent = BTreeSet::new();
        for file in files {
            match self.database_at(&file) {
                Some(database) => recent.extend(database.look(&workspace).0.into_iter().filter_map(|session| {
                    let since_1970 = Duration::from_micros(session.modified_us.try_into().ok()?);
                    Some((if_recent(UNIX_EPOCH.checked_add(since_1970)?)?, session.path))
                })),
                None => recent.extend(modified_recently(&file).map(|time| (time, file))),
            }
        }
        let newest_first = recent.into_iter().rev().map(|(_, path)| path);
        let mut own_files = Vec::new();
        for path in newest_first {
            let agent = self.agent_of(containing_file(&path)).filter(|_| self.is_own(&path));
            if agent.is_some_and(|agent| {
                !(self.is_passed_over)(&FoundSession::new(agent, path.clone()).conversation_name())
            }) {
                own_files.push(path);
            }
            if own_files.len() >= MOST_RECENT_FILES {
                break;
            }
        }
        own_files.reverse();
        own_files
    }

    fn is_own(&mut self, session: &Path) -> bool {
        if self.foreign_files.contains(session) {
            return false;
        }
        // A database has listed only the workspace's sessions.
        if self.own_files.contains(session) || session.parent().is_some_and(|file| self.databases.contains_key(file)) {
            return true;
        }
        match self.agent_of(session).map(|agent| agent.sessions_in(session, &self.workspace)) {
            Some(SessionsInFile::Own) => self.own_files.insert(session.to_owned()),
            Some(SessionsInFile::Foreign) | None => {
                self.foreign_files.insert(session.to_owned());
                false
            }
            Some(SessionsInFile::Undecided) => false,
        }
    }
}

/// The time of the last change, if it is recent.
fn modified_recently(path: &Path) -> Option<SystemTime> {
    if_recent(fs::metadata(path).ok()?.modified().ok()?)
}

fn if_recent(modified: SystemTime) -> Option<SystemTime> {
    if modified >= SystemTime::now() - RECENT { Some(modified) } else { None }
}
