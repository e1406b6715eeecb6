//! The record of what is installed, in the data folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::files;
use crate::agents::adapter::OWNERSHIP_MARK;
use crate::error::{ErrorKind, Result};
use crate::settings::AppPaths;
use crate::{json, private, store};

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    /// The release of the binary's copy.
    pub release: Option<Release>,
    pub installations: Vec<Installation>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    pub version: Version,
    /// Orders builds from source that have the same version.
    store_format: i64,
}

/// One adapter in one folder. A user may keep several folders for an agent, such as one for work.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Installation {
    pub agent: String,
    pub agent_folder: PathBuf,
    /// The file of our settings that the adapter names.
    pub config: PathBuf,
    /// Our own files, each with the hash of what we wrote.
    pub files: BTreeMap<PathBuf, String>,
    /// The files and folders that did not exist before.
    pub created: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileState {
    Missing,
    AsWritten,
    /// It is marked as ours, but is not what we last wrote.
    Altered,
    Foreign,
}

impl Release {
    pub fn running() -> Self {
        let version = Version::parse(env!("CARGO_PKG_VERSION")).expect("Cargo accepts only semantic versions");
        Self { version, store_format: store::FORMAT_VERSION }
    }
}

impl Manifest {
    fn path(data: &Path) -> PathBuf {
        data.join("installed.json")
    }

    /// Keeps other processes from installing until the result is dropped.
    pub fn lock(data: &Path) -> Result<File> {
        let locked = private::open(&data.join("locks").join("install")).and_then(|file| file.lock().map(|()| file));
        locked.map_err(|error| store::cannot_write(data, &error))
    }

    pub fn load(data: &Path) -> Result<Self> {
        let path = Self::path(data);
        let Some(text) = files::read(&path)? else { return Ok(Self::default()) };
        serde_json::from_str(&text).map_err(|error| {
            let path = path.display();
            ErrorKind::Storage
                .error(format!("{path} is damaged ({error}). Delete it, and run `compaction-ls install`."))
        })
    }

    pub fn save(&self, data: &Path) -> Result<()> {
        let path = Self::path(data);
        if !self.installations.is_empty() {
            files::replace(&path, &format!("{:#}\n", json::value(self)))
        } else if path.exists() {
            files::remove(&path)
        } else {
            Ok(())
        }
    }

    pub fn is_older_than_running(&self) -> bool {
        self.release.as_ref().is_some_and(|release| *release < Release::running())
    }

    pub fn is_newer_than_running(&self) -> bool {
        self.release.as_ref().is_some_and(|release| *release > Release::running())
    }

    pub fn find(&self, agent: &str, agent_folder: &Path) -> Option<&Installation> {
        self.installations.iter().find(|known| known.agent == agent && known.agent_folder == agent_folder)
    }

    pub fn forget(&mut self, installation: &Installation) {
        self.installations
            .retain(|known| known.agent != installation.agent || known.agent_folder != installation.agent_folder);
    }

    pub fn remember(&mut self, installation: Installation) {
        self.forget(&installation);
        self.installations.push(installation);
    }
}

impl Installation {
    pub fn new(agent: &str, agent_folder: &Path, paths: &AppPaths) -> Self {
        Self {
            agent: agent.to_owned(),
            agent_folder: agent_folder.to_owned(),
            config: paths.config.clone(),
            files: BTreeMap::new(),
            created: BTreeSet::new(),
        }
    }

    /// Our folders as the adapter names them.
    pub fn paths(&self, data: &Path) -> AppPaths {
        AppPaths { data: data.to_owned(), config: self.config.clone() }
    }

    pub fn file_state(&self, path: &Path) -> Result<FileState> {
        Ok(match files::read(path)? {
            None => FileState::Missing,
            Some(text) if self.files.get(path) == Some(&content_hash(&text)) => FileState::AsWritten,
            Some(text) if text.contains(OWNERSHIP_MARK) => FileState::Altered,
            Some(_) => FileState::Foreign,
        })
    }
}

pub fn content_hash(content: &str) -> String {
    format!("{:016x}", xxh3_64(content.as_bytes()))
}
