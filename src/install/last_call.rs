//! When each adapter last called us. This is the only proof that an agent really loads it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{clock, private};

fn path(data: &Path, agent: &str) -> PathBuf {
    data.join("last-calls").join(agent)
}

/// Only sets an empty file's time. A hook must not fail over this, so an error is ignored.
pub fn record_call(data: &Path, agent: &str) {
    let _ = private::open(&path(data, agent)).and_then(|file| file.set_modified(SystemTime::now()));
}

pub fn last_call_ms(data: &Path, agent: &str) -> Option<i64> {
    Some(clock::modified_us(&path(data, agent))? / 1000)
}

pub fn forget_calls(data: &Path, agent: &str) {
    let _ = std::fs::remove_file(path(data, agent));
    let _ = std::fs::remove_dir(data.join("last-calls"));
}
