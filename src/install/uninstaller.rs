//! Takes back what was installed. The store stays.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::manifest::{FileState, Installation, Manifest, content_hash};
use super::target::InstallTarget;
use super::{binary, files, last_call, offers};
use crate::error::Result;
use crate::settings::AppPaths;
use crate::store::Listeners;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct UninstallReport {
    /// The copy of the binary goes with the last adapter.
    pub removed_binary: Option<PathBuf>,
    /// Only those of which something was installed.
    pub agents: Vec<AgentUninstallReport>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct AgentUninstallReport {
    pub agent: String,
    pub display_name: &'static str,
    pub removed: Vec<PathBuf>,
    /// The user's files from which our entries were taken.
    pub edited: Vec<PathBuf>,
    /// Files of ours that someone has replaced by their own.
    pub kept: Vec<PathBuf>,
    pub error: Option<String>,
}

/// Without a name, uninstalls from every agent.
pub fn uninstall(paths: &AppPaths, agent: Option<&str>) -> Result<UninstallReport> {
    let targets = match agent {
        Some(name) => vec![InstallTarget::named(name)?],
        None => InstallTarget::all(),
    };
    // Taking the lock would make the data folder.
    let _lock = if paths.data.exists() { Some(Manifest::lock(&paths.data)?) } else { None };
    let mut manifest = Manifest::load(&paths.data)?;

    let mut agents = Vec::new();
    for target in targets {
        let mut report = AgentUninstallReport {
            agent: target.name.clone(),
            display_name: target.display_name,
            ..Default::default()
        };
        let recorded = manifest.installations.iter().filter(|known| known.agent == target.name);
        let mut installations: Vec<Installation> = recorded.cloned().collect();
        let is_recorded = !installations.is_empty();
        // The data folder may have been deleted, with the manifest in it.
        if let Some(folder) = target.adapter.agent_folder()
            && !is_recorded
        {
            installations.push(Installation::new(&target.name, &folder, paths));
        }
        for installation in installations {
            match remove_adapter(&target, &installation, &paths.data, &mut report) {
                Ok(()) => manifest.forget(&installation),
                Err(error) => report.error = Some(error.to_string()),
            }
        }
        last_call::forget_calls(&paths.data, &target.name);
        Listeners::new(&paths.data).dismiss(&target.name);
        if is_recorded {
            // Whoever has just uninstalled does not want an offer to install. A full disk must not stop the rest.
            let _ = offers::write_marks(&paths.data, &target.name, true);
        }
        if is_recorded || !report.removed.is_empty() || !report.edited.is_empty() {
            agents.push(report);
        }
    }
    manifest.save(&paths.data)?;

    let binary = binary::stable_path(&paths.data);
    let is_removed = manifest.installations.is_empty()
        && binary::remove(&paths.data).map_err(|error| files::failure("remove", &binary, error))?;
    Ok(UninstallReport { removed_binary: if is_removed { Some(binary) } else { None }, agents })
}

fn remove_adapter(
    target: &InstallTarget,
    installation: &Installation,
    data: &Path,
    report: &mut AgentUninstallReport,
) -> Result<()> {
    for edit in target.adapter.settings_edits() {
        let path = installation.agent_folder.join(&edit.path);
        let Some(text) = files::edited(&path, edit.remove)? else { continue };
        if text.trim().is_empty() && installation.created.contains(&path) {
            files::remove(&path)?;
            report.removed.push(path);
        } else {
            files::replace(&path, &text)?;
            report.edited.push(path);
        }
    }

    // A file that is not recorded is ours too if it is what we would write, or is marked as ours.
    let mut known = installation.clone();
    for file in target.adapter.files(&target.setup(&installation.agent_folder, &installation.paths(data))) {
        known.files.entry(installation.agent_folder.join(file.path)).or_insert_with(|| content_hash(&file.content));
    }
    for path in known.files.keys() {
        match known.file_state(path)? {
            FileState::Missing => {}
            FileState::Foreign => report.kept.push(path.clone()),
            FileState::AsWritten | FileState::Altered => {
                files::remove(path)?;
                report.removed.push(path.clone());
            }
        }
    }

    // In reverse order a folder comes before its parent. One that has gained other files cannot be removed, and stays.
    for path in installation.created.iter().rev() {
        let _ = fs::remove_dir(path);
    }
    Ok(())
}
