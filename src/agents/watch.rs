//! Finds a workspace's transcripts, and tells when one changes.
//!
//! Folders are watched one by one. Where an agent's folder does not exist yet, its nearest ancestor is.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, SystemTime};

use indexmap::IndexSet;
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

use super::folders::Root;
use super::input;
use crate::error::{ErrorKind, Result};
use crate::json;

const RECENT: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const MOST_RECENT_FILES: usize = 8;
/// The first record that names the folder may hold pasted pictures.
const HEAD_BYTES: u64 = 32 << 20;
const HEAD_LINES: usize = 200;

/// Dropping it ends the watch.
pub struct Watcher(Sender<Signal>);

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.send(Signal::Stop).ok();
    }
}

enum Signal {
    Event(Event),
    Stop,
}

/// Calls `on_change` with the recent transcripts, oldest first, and then with each that appears, changes or goes.
pub fn watch(workspace: &Path, on_change: impl Fn(PathBuf) + Send + Sync + 'static) -> Result<Watcher> {
    let failed = |error: String| ErrorKind::Unreadable.error(format!("cannot watch the agents' folders: {error}"));
    let (sender, signals) = mpsc::channel();
    let events = sender.clone();
    let forward = move |event: notify::Result<Event>| {
        if let Ok(event) = event {
            events.send(Signal::Event(event)).ok();
        }
    };
    // Our own reads must not wake us.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let workspace = dunce::canonicalize(workspace).unwrap_or_else(|_| workspace.to_owned());
    let mut search = Search {
        notifier: RecommendedWatcher::new(forward, config).map_err(|error| failed(error.to_string()))?,
        roots: Root::all(&workspace),
        workspace,
        watched: BTreeSet::new(),
        ours: FxHashSet::default(),
        foreign: FxHashSet::default(),
    };
    search.extend().into_iter().for_each(&on_change);
    let thread = std::thread::Builder::new().name("transcripts".into());
    thread.spawn(move || search.run(&signals, on_change)).map_err(|error| failed(error.to_string()))?;
    Ok(Watcher(sender))
}

struct Search {
    notifier: RecommendedWatcher,
    workspace: PathBuf,
    roots: Vec<Root>,
    watched: BTreeSet<PathBuf>,
    ours: FxHashSet<PathBuf>,
    foreign: FxHashSet<PathBuf>,
}

impl Search {
    fn run(&mut self, signals: &Receiver<Signal>, on_change: impl Fn(PathBuf)) {
        while let Ok(first) = signals.recv() {
            let mut changed = IndexSet::new();
            let mut folders_changed = false;
            for signal in std::iter::once(first).chain(signals.try_iter()) {
                let Signal::Event(event) = signal else { return };
                folders_changed |= self.sort_out(event, &mut changed);
            }
            if folders_changed {
                changed.extend(self.ours.iter().filter(|path| !path.exists()).cloned());
                changed.extend(self.extend());
            }
            for path in changed {
                let concerns_us = if path.exists() { self.is_ours(&path) } else { self.ours.remove(&path) };
                if concerns_us {
                    on_change(path);
                }
            }
        }
    }

    /// Notes the files that an event concerns, and returns whether a folder came or went.
    fn sort_out(&mut self, event: Event, changed: &mut IndexSet<PathBuf>) -> bool {
        if event.need_rescan() {
            changed.extend(self.ours.iter().cloned());
            self.watched.clear();
            return true;
        }
        let same_file = matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
        let mut folders_changed = false;
        for path in event.paths {
            if self.may_be_transcript(&path) {
                if !same_file {
                    self.foreign.remove(&path);
                }
                changed.insert(path);
            } else if !same_file && self.leads_to_transcripts(&path) {
                for gone in self.watched.extract_if(.., |folder| folder.starts_with(&path)) {
                    self.notifier.unwatch(&gone).ok();
                }
                folders_changed = true;
            }
        }
        folders_changed
    }

    fn leads_to_transcripts(&self, folder: &Path) -> bool {
        self.roots.iter().any(|root| root.path.starts_with(folder) || root.levels_left(folder).is_some())
    }

    fn may_be_transcript(&self, path: &Path) -> bool {
        let in_place = |folder| self.roots.iter().any(|root| root.levels_left(folder) == Some(0));
        path.extension().is_some_and(|extension| extension == "jsonl") && path.parent().is_some_and(in_place)
    }

    /// Watches the folders that are not watched yet, and returns the recent transcripts in them.
    fn extend(&mut self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        // A folder may be made between listing its parent and watching that.
        loop {
            let wanted = self.folders();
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
                files.extend(children(&folder).filter(|path| self.may_be_transcript(path)));
            }
        }
    }

    fn folders(&self) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::new();
        for root in &self.roots {
            let mut open = Vec::from_iter(root.path.ancestors().find(|folder| folder.is_dir()).map(PathBuf::from));
            while let Some(folder) = open.pop() {
                if root.levels_left(&folder).is_some_and(|levels| levels > 0) {
                    open.extend(children(&folder).filter(|child| root.levels_left(child).is_some() && child.is_dir()));
                }
                folders.insert(folder);
            }
        }
        folders
    }

    fn most_recent(&mut self, files: Vec<PathBuf>) -> Vec<PathBuf> {
        let since = SystemTime::now() - RECENT;
        let dated = files.into_iter().filter_map(|path| Some((fs::metadata(&path).ok()?.modified().ok()?, path)));
        let recent: BTreeSet<(SystemTime, PathBuf)> = dated.filter(|(modified, _)| *modified >= since).collect();
        let newest_first = recent.into_iter().rev().map(|(_, path)| path);
        let mut ours: Vec<PathBuf> = newest_first.filter(|path| self.is_ours(path)).take(MOST_RECENT_FILES).collect();
        ours.reverse();
        ours
    }

    fn is_ours(&mut self, path: &Path) -> bool {
        if !self.ours.contains(path) && !self.foreign.contains(path) {
            match belongs(path, &self.workspace) {
                Some(true) => self.ours.insert(path.to_owned()),
                Some(false) => self.foreign.insert(path.to_owned()),
                None => false,
            };
        }
        self.ours.contains(path)
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Whether a user's session in `workspace` wrote the file. `None` while its first lines do not tell.
fn belongs(path: &Path, workspace: &Path) -> Option<bool> {
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let lines = input::text(&file).ok()?.take(HEAD_BYTES).split(b'\n').take(HEAD_LINES);
    lines.map_while(std::io::Result::ok).find_map(|line| {
        let record = json::parse(&line).ok()?;
        let header = record.get("payload").unwrap_or(&record);
        let cwd = Path::new(header["cwd"].as_str()?);
        let subagent = record["isSidechain"] == true || header["source"].get("subagent").is_some();
        let inside = |cwd: &Path| cwd.starts_with(workspace);
        Some(!subagent && (inside(cwd) || dunce::canonicalize(cwd).is_ok_and(|real| inside(&real))))
    })
}
