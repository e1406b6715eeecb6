//! The copy of this binary that the adapters call.
//!
//! The binary that the user ran may lie in an editor's extension or in npm's cache, and such folders go away.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::private;

pub fn stable_path(data: &Path) -> PathBuf {
    data.join("bin").join(format!("{}{EXE_SUFFIX}", env!("CARGO_PKG_NAME")))
}

/// The path to write into a command that is run later: that of the copy if there is one, and else our own.
pub fn lasting_path(data: &Path) -> io::Result<PathBuf> {
    let copy = stable_path(data);
    if copy.exists() { Ok(copy) } else { env::current_exe() }
}

/// Makes the copy equal to the running binary, and returns whether it had to change. The caller holds the lock.
pub fn update(data: &Path) -> io::Result<bool> {
    let (running, copy) = (env::current_exe()?, stable_path(data));
    if which::which(&copy).is_ok() && fs::read(&copy)? == fs::read(&running)? {
        return Ok(false);
    }
    private::create_folder(&data.join("bin"))?;
    // A rename replaces the copy at once, so that no hook starts a half-written program.
    let staged = copy.with_extension("new");
    remove_if_present(&staged)?;
    fs::copy(&running, &staged)?;
    if cfg!(windows) && copy.exists() {
        // Windows lets a running program be moved, but not replaced.
        fs::rename(&copy, copy.with_extension("old"))?;
    }
    fs::rename(&staged, &copy)?;
    Ok(true)
}

/// Returns whether there was a copy.
pub fn remove(data: &Path) -> io::Result<bool> {
    let copy = stable_path(data);
    let was_present = copy.exists();
    for path in [copy.with_extension("new"), copy.with_extension("old"), copy] {
        remove_if_present(&path)?;
    }
    // This fails where the user keeps something else in the folder, which then stays.
    let _ = fs::remove_dir(data.join("bin"));
    Ok(was_present)
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
