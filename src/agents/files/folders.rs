//! Describes where an agent keeps its sessions.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::input;
use crate::json;

/// The first record that names the working folder may hold pasted pictures.
const HEAD_BYTES: u64 = 32 << 20;
const HEAD_LINES: usize = 200;

/// A folder under which an agent keeps sessions.
pub struct SessionFolder {
    pub path: PathBuf,
    pub layout: FolderLayout,
    /// How the names of the files that hold sessions end.
    pub file_endings: &'static [&'static str],
}

pub enum FolderLayout {
    /// The files lie in the folder itself.
    Flat,
    /// There is a subfolder for each working folder, with the name that this function gives it. The sessions' first
    /// records state the working folder as `cwd`.
    ByProject(fn(&Path) -> String),
    /// There are subfolders for year, month and day.
    ByDate,
}

impl FolderLayout {
    pub const fn depth(&self) -> usize {
        match self {
            Self::Flat => 0,
            Self::ByProject(_) => 1,
            Self::ByDate => 3,
        }
    }
}

impl SessionFolder {
    /// How many levels below `folder` sessions may lie, or `None` if they are not below it.
    pub fn levels_left(&self, folder: &Path) -> Option<usize> {
        let below = folder.strip_prefix(&self.path).ok()?;
        let is_number = |name: &OsStr| name.to_string_lossy().parse::<u16>().is_ok();
        if matches!(self.layout, FolderLayout::ByDate) && !below.iter().all(is_number) {
            return None;
        }
        self.layout.depth().checked_sub(below.iter().count())
    }

    /// Whether a subfolder may hold sessions of `workspace`, or `None` if nothing in it tells yet.
    pub fn concerns(&self, subfolder: &Path, workspace: &Path) -> Option<bool> {
        let FolderLayout::ByProject(folder_name) = self.layout else { return Some(true) };
        let name = subfolder.file_name()?.to_string_lossy().to_lowercase();
        if name.starts_with(folder_name(workspace).trim_end_matches('-').to_lowercase().as_str()) {
            return Some(true);
        }
        // The agent may have reached the workspace through a symbolic link, and named the subfolder after that.
        let mut files = children(subfolder).filter(|file| self.may_hold(file));
        let cwd =
            files.find_map(|file| search_first_records(&file, |record| record["cwd"].as_str().map(PathBuf::from)))?;
        Some(is_in_workspace(&cwd, workspace))
    }

    pub fn may_hold(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.file_endings.iter().any(|ending| name.ends_with(ending))
            && file.parent().is_some_and(|folder| self.levels_left(folder) == Some(0))
    }
}

/// The folder that the environment variable `name` gives, or else `default` below the user's home.
pub fn agent_home(name: &str, default: &[&str]) -> Option<PathBuf> {
    path_variable(name).or_else(|| Some(env::home_dir()?.join(PathBuf::from_iter(default))))
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(expand_home(Path::new(&env::var_os(name)?))?).ok()
}

/// Replaces a leading `~`.
pub fn expand_home(path: &Path) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(below_home) => Some(env::home_dir()?.join(below_home)),
        Err(_) => Some(path.to_owned()),
    }
}

/// `workspace` must have no symbolic link in its path.
pub fn is_in_workspace(folder: &Path, workspace: &Path) -> bool {
    folder.starts_with(workspace) || dunce::canonicalize(folder).is_ok_and(|real| real.starts_with(workspace))
}

pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The folder of the `parent` session, if it has that `name`.
pub fn parent_folder_named(parent: Option<&Path>, name: &str) -> Option<PathBuf> {
    let folder = parent?.parent()?;
    if folder.ends_with(name) { Some(folder.to_owned()) } else { None }
}

/// The first answer that `inspect` gives for one of the records at the start of the file.
pub fn search_first_records<T>(path: &Path, mut inspect: impl FnMut(&Value) -> Option<T>) -> Option<T> {
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return None;
    }
    let file = File::open(path).ok()?;
    let lines = input::text(&file).ok()?.take(HEAD_BYTES).split(b'\n').take(HEAD_LINES);
    lines.map_while(Result::ok).find_map(|line| inspect(&json::parse(&line).ok()?))
}
