//! One short name for each file, however the tools spelled it.

use super::calls::ClassifiedAction;
use crate::actions::ActionKind;

/// A shorter root saves too little to be worth its line.
const LEAST_ROOT_BYTES: usize = 12;
const SEPARATORS: [char; 2] = ['/', '\\'];

/// The folder that is left off paths. It is empty, or ends in a separator.
pub struct PathRoot(pub String);

impl PathRoot {
    /// A folder that the work names as its own if it holds half of the paths, else the longest that holds most.
    pub fn of(calls: &[ClassifiedAction], workspace: Option<&str>) -> Self {
        let changed = calls.iter().flat_map(|call| call.action.changes()).map(|change| &*change.path);
        let is_absolute = |path: &&str| path.starts_with('/') || path.get(1..2) == Some(":");
        let paths: Vec<&str> = changed.chain(calls.iter().flat_map(paths_read)).filter(is_absolute).collect();
        let holds = |folder: &str, percent: usize| {
            paths.iter().filter(|path| path.starts_with(folder)).count() * 100 >= paths.len() * percent
        };
        let entered = calls.iter().find_map(|call| call.command()?.folder.as_deref());
        let workspace = if paths.is_empty() { None } else { workspace };
        let stated = workspace.into_iter().chain(entered).filter(is_absolute).map(|folder| {
            let separator = if folder.contains('\\') { '\\' } else { '/' };
            format!("{}{separator}", folder.trim_end_matches(SEPARATORS))
        });
        let sample = if paths.len() > 3 { paths[paths.len() / 2] } else { "" };
        let shared = sample.rmatch_indices(SEPARATORS).map(|(at, _)| &sample[..=at]).filter(|folder| holds(folder, 75));
        let root = stated.filter(|folder| holds(folder, 50)).chain(shared.map(str::to_owned)).next();
        Self(root.filter(|root| root.len() >= LEAST_ROOT_BYTES).unwrap_or_default())
    }

    /// The root itself becomes empty.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        if path == self.0.trim_end_matches(SEPARATORS) {
            return "";
        }
        path.strip_prefix(&self.0).or_else(|| self.strip_as_git_bash(path)).unwrap_or(path).trim_start_matches("./")
    }

    /// A shell on Windows spells `C:\work\` as `/c/work/`.
    fn strip_as_git_bash<'a>(&self, path: &'a str) -> Option<&'a str> {
        let (drive, folder) = self.0.split_once(':')?;
        path.strip_prefix(&format!("/{}{}", drive.to_lowercase(), folder.replace('\\', "/")))
    }
}

pub fn paths_read<'a>(call: &'a ClassifiedAction) -> impl Iterator<Item = &'a str> {
    let paths = match &call.action.kind {
        _ if !call.ended_without_error() => &[],
        ActionKind::Read { path, .. } => std::slice::from_ref(path),
        ActionKind::Command(command) => &command.reads[..],
        _ => &[],
    };
    paths.iter().map(|path| &**path)
}
