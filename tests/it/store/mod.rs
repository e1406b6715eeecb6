//! The files in the data folder.

mod faults;
mod lock;
mod migration;
mod privacy;
mod sharing;
mod size;
mod version_1;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Sandbox;

fn database(sandbox: &Sandbox) -> PathBuf {
    sandbox.data().join("store.sqlite3")
}

fn execute(sandbox: &Sandbox, statements: &str) {
    rusqlite::Connection::open(database(sandbox)).unwrap().execute_batch(statements).unwrap();
}

/// The folder itself, and all files and folders below it.
fn tree(path: &Path) -> Vec<PathBuf> {
    let below = std::fs::read_dir(path).into_iter().flatten().flat_map(|entry| tree(&entry.unwrap().path()));
    below.chain([path.to_owned()]).collect()
}

#[track_caller]
fn assert_storage_error(error: &Value, words: &str) {
    let message = error["message"].as_str().unwrap_or_default();
    assert!(error["code"] == -32803 && error["data"]["kind"] == "storage" && message.contains(words), "{error}");
}
