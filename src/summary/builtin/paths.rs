//! One name for each file, however the tools spelled it.

use super::action::Action;

/// A shorter root saves too little to be worth its line.
const LEAST_ROOT_BYTES: usize = 16;

/// The folder to leave off paths: one that the work names as its own if it holds most of them,
/// else the longest that does. Empty, or ends in a slash.
pub fn root(actions: &[Action], workspace: Option<&str>) -> String {
    let paths = actions.iter().flat_map(|action| &action.files).map(|(path, _)| path.as_str());
    let paths: Vec<&str> = paths.filter(|path| path.starts_with('/')).collect();
    let holds = |folder: &str, quarters: usize| {
        paths.iter().filter(|path| path.starts_with(folder)).count() * 4 >= paths.len() * quarters
    };
    let stated =
        workspace.filter(|_| !paths.is_empty()).into_iter().chain(actions.iter().find_map(|action| action.folder));
    let stated = stated
        .map(|folder| format!("{}/", folder.trim_end_matches('/')))
        .find(|folder| folder.starts_with('/') && holds(folder, 2));
    let middle = paths.get(paths.len() / 2).filter(|_| paths.len() > 3).copied().unwrap_or_default();
    let shared =
        || middle.rmatch_indices('/').map(|(at, _)| &middle[..=at]).find(|folder| holds(folder, 3)).map(str::to_owned);
    stated.or_else(shared).filter(|root| root.len() >= LEAST_ROOT_BYTES).unwrap_or_default()
}

/// `path` as seen from `root`, if it is inside or beside it.
pub fn relative(path: &str, root: &str) -> String {
    let parent = root.trim_end_matches('/').rsplit_once('/').map(|(parent, _)| &root[..=parent.len()]);
    let beside = || Some(format!("../{}", path.strip_prefix(parent.filter(|parent| parent.len() > 1)?)?));
    path.strip_prefix(root)
        .map(str::to_owned)
        .or_else(beside)
        .as_deref()
        .unwrap_or(path)
        .trim_start_matches("./")
        .to_owned()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `path` as a command that runs in `folder` means it.
pub fn within(folder: &str, path: &str) -> String {
    if path.starts_with(['/', '~']) {
        return path.to_owned();
    }
    let (mut folder, mut path) = (folder.trim_end_matches('/'), path.trim_start_matches("./"));
    while let Some((rest, (parent, _))) = path.strip_prefix("../").zip(folder.rsplit_once('/')) {
        (folder, path) = (parent, rest);
    }
    format!("{folder}/{path}")
}
