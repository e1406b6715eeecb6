//! What `install` puts into Codex: entries in two of the user's files, and no file of our own.
//!
//! A plugin could bring the same, but Codex withdraws its trust in a plugin's hooks with each new version.

use std::path::{Path, PathBuf};

use semver::Version;

use super::{hooks_file, obstacles, server_entry};
use crate::agents::adapter::{Adapter, AdapterFile, AdapterSetup, DoctorFinding, SettingsEdit};
use crate::agents::codex::folders;

pub struct CodexAdapter;

impl Adapter for CodexAdapter {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn oldest_version(&self) -> Version {
        Version::new(0, 177, 0)
    }

    fn agent_folder(&self) -> Option<PathBuf> {
        folders::agent_folder()
    }

    fn files(&self, _setup: &AdapterSetup) -> Vec<AdapterFile> {
        Vec::new()
    }

    fn settings_edits(&self) -> Vec<SettingsEdit> {
        vec![
            SettingsEdit { path: hooks_file::FILE_NAME.into(), add: hooks_file::add, remove: hooks_file::remove },
            SettingsEdit { path: server_entry::FILE_NAME.into(), add: server_entry::add, remove: server_entry::remove },
        ]
    }

    fn why_no_requests(&self) -> &'static str {
        "its sessions take no requests from outside"
    }

    fn next_steps(&self) -> Vec<String> {
        vec![
            "Start Codex and trust our three hooks when it asks, or under /hooks. Until then it skips them.".to_owned(),
            "Codex keeps its own /compact, and we add the pins and facts after it. Type :pin TEXT to pin.".to_owned(),
        ]
    }

    fn diagnose(&self, setup: &AdapterSetup, project: &Path) -> Vec<DoctorFinding> {
        obstacles::find(setup, project)
    }
}
