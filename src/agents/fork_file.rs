//! The file of a fork: how it appears, and whether an agent has it open.
//!
//! It is first written under a name that no agent looks for. So it appears whole, and only once the store has its past.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tempfile::TempPath;

use super::files::folders::children;
use super::registry::agent_and_session;
use crate::error::{Error, ErrorKind, Result};
use crate::{clock, private};

/// The age of a process is known only to the second.
const CLOCK_TOLERANCE_SECS: i64 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfFileExists {
    Keep,
    /// The new file takes over the time of the old one, so that it does not become the agent's latest session.
    ReplaceUnnoticed,
    Replace,
}

pub fn staging_path(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.staged", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// Writes the file at its staging path, where only its owner can read it.
pub fn stage(path: &Path, bytes: &[u8], existing: IfFileExists) -> Result<()> {
    let write = || {
        if existing == IfFileExists::Keep && path.symlink_metadata().is_ok() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let folder = path.parent().unwrap_or(path);
        private::create_folder(folder).map_err(io::Error::other)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        if existing == IfFileExists::ReplaceUnnoticed {
            file.as_file().set_modified(path.metadata()?.modified()?)?;
        }
        file.as_file().sync_all()?;
        file.persist(staging_path(path)).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| cannot_write(path, &error))
}

/// Moves the staged file into place, or else removes it.
pub fn publish(path: &Path, existing: IfFileExists) -> Result<()> {
    let staged = TempPath::try_from_path(staging_path(path)).map_err(|error| cannot_write(path, &error))?;
    let moved = if existing == IfFileExists::Keep { staged.persist_noclobber(path) } else { staged.persist(path) };
    moved.map_err(|failure| cannot_write(path, &failure.error))
}

pub fn abandon(path: &Path) {
    let _ = fs::remove_file(staging_path(path));
}

/// Removes a fork's file, and the state that it took along.
pub fn remove(conversation: &str, path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            return Err(ErrorKind::Storage.error(format!("cannot remove {}: {error}", path.display())));
        }
        _ => {}
    }
    if let Some(folder) = state_folder(conversation, path) {
        let _ = fs::remove_dir_all(folder);
    }
    Ok(())
}

/// Gives a fork the state that the agent keeps beside its parent's transcript. Each is a conversation's name and path.
pub fn copy_state(parent: (&str, &Path), fork: (&str, &Path)) -> Result<()> {
    let (Some(from), Some(to)) = (state_folder(parent.0, parent.1), state_folder(fork.0, fork.1)) else {
        return Ok(());
    };
    let _ = fs::remove_dir_all(&to);
    for source in children(&from).filter(|source| source.is_file()) {
        let target = to.join(source.file_name().unwrap_or_default());
        let copy = || private::open(&target).map_err(io::Error::other)?.write_all(&fs::read(&source)?);
        copy().map_err(|error| cannot_write(&target, &error))?;
    }
    Ok(())
}

/// Where the fork lies now, if its agent has imported it into a database. Such an agent never writes to the fork's file.
pub fn imported(conversation: &str) -> Option<PathBuf> {
    let (agent, session_id) = agent_and_session(conversation)?;
    agent.databases()?.path_of(session_id)
}

fn state_folder(conversation: &str, path: &Path) -> Option<PathBuf> {
    let (agent, session_id) = agent_and_session(conversation)?;
    agent.state_folder(session_id, path)
}

/// Whether an agent may have opened the fork without writing to it yet. That is so if a process runs its resume command.
/// An agent that hides its arguments counts if it was started in the fork's folder `cwd` since the fork was written.
pub fn may_be_open(conversation: &str, cwd: Option<&Path>, written_ms: i64) -> bool {
    let Some((agent, session_id)) = agent_and_session(conversation) else { return false };
    let command = agent.resume_command(session_id, Path::new(""), true).unwrap_or_default();
    let Some(resume_flag) = command.iter().nth_back(1).map(String::as_str) else { return false };
    let Ok(mut system) = System::new() else { return false };
    let details =
        ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    let age_secs = (clock::now_ms() - written_ms) / 1000 + CLOCK_TOLERANCE_SECS;
    let cwd = cwd.and_then(|cwd| dunce::canonicalize(cwd).ok());
    system.processes().values().filter(|process| process.pid().as_u32() != std::process::id()).any(|process| {
        let is_new_agent = agent.silent_process_name().is_some_and(|name| process.name() == name)
            && cwd.is_some()
            && process.cwd() == cwd.as_deref()
            && process.run_time() as i64 <= age_secs;
        let is_session = |word: &OsString| {
            Path::new(word).file_prefix().is_some_and(|name| name.to_string_lossy().ends_with(session_id))
        };
        // Other programs name the file too, such as a shell that runs one of our commands on it.
        let names_session = process.cmd().windows(2).any(|words| words[0] == *resume_flag && is_session(&words[1]));
        is_new_agent || names_session
    })
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::invalid("path", format!("{} already exists, and is never overwritten", path.display()))
        }
        _ => ErrorKind::Storage.error(format!("cannot write {}: {error}", path.display())),
    }
}
