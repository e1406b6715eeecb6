//! Installs adapters, and brings installed ones up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::manifest::{FileState, Installation, Manifest, Release, content_hash};
use super::target::{InstallTarget, installable_agent_names};
use super::{binary, files};
use crate::agents::adapter::SettingsEdit;
use crate::error::{ErrorKind, Result};
use crate::settings::AppPaths;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct InstallReport {
    /// The copy of the binary that the adapters call.
    pub binary: PathBuf,
    pub binary_written: bool,
    pub agents: Vec<AgentInstallReport>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct AgentInstallReport {
    pub agent: String,
    pub display_name: &'static str,
    /// Empty if all was up to date.
    pub written: Vec<PathBuf>,
    pub next_steps: Vec<String>,
    /// One agent's failure does not stop the others.
    pub error: Option<String>,
}

/// Without a name, installs for each agent that is present.
pub fn install(paths: &AppPaths, agent: Option<&str>) -> Result<InstallReport> {
    let targets = match agent {
        Some(name) => vec![InstallTarget::named(name)?],
        None => InstallTarget::all().into_iter().filter(InstallTarget::is_present).collect(),
    };
    if targets.is_empty() {
        return Err(ErrorKind::NotFound.error(format!(
            "No agent was found, on PATH or by its folder. To install all the same, name one of {}.",
            installable_agent_names().join(", ")
        )));
    }

    let _lock = Manifest::lock(&paths.data)?;
    let mut manifest = Manifest::load(&paths.data)?;
    let binary = binary::stable_path(&paths.data);
    if manifest.is_newer_than_running() && binary.exists() {
        return Err(ErrorKind::ReadOnly.error(format!(
            "A newer release is installed. Run `install` with {}, or run `uninstall` first to go back to this one.",
            binary.display()
        )));
    }
    let binary_written = update_binary(&mut manifest, &paths.data)?;

    let mut agents = Vec::new();
    for target in targets {
        let mut report = AgentInstallReport {
            agent: target.name.clone(),
            display_name: target.display_name,
            written: Vec::new(),
            next_steps: Vec::new(),
            error: None,
        };
        match install_in_current_folder(&target, &mut manifest, paths) {
            Ok(written) => {
                report.written = written;
                report.next_steps = target.adapter.next_steps();
            }
            Err(error) => report.error = Some(error.to_string()),
        }
        agents.push(report);
    }
    // The other adapters call the same binary.
    update_intact_adapters(&mut manifest, &paths.data);
    if manifest.installations.is_empty() {
        binary::remove(&paths.data).map_err(|error| files::failure("remove", &binary, error))?;
        return Ok(InstallReport { binary, binary_written: false, agents });
    }
    manifest.save(&paths.data)?;
    Ok(InstallReport { binary, binary_written, agents })
}

/// If an older release is installed, replaces it by this one. This release may migrate the store, which the older
/// binary would then refuse. Where nothing is to be done, this costs the reading of one small file.
pub fn follow_upgrade(data: &Path) -> Result<()> {
    if !Manifest::load(data)?.is_older_than_running() {
        return Ok(());
    }
    let _lock = Manifest::lock(data)?;
    // Another process may have done it while we waited.
    let mut manifest = Manifest::load(data)?;
    if manifest.is_older_than_running() {
        update_binary(&mut manifest, data)?;
        update_intact_adapters(&mut manifest, data);
        manifest.save(data)?;
    }
    Ok(())
}

/// Returns whether the copy had to change.
fn update_binary(manifest: &mut Manifest, data: &Path) -> Result<bool> {
    let written = binary::update(data).map_err(|error| files::failure("write", &binary::stable_path(data), error))?;
    manifest.release = Some(Release::running());
    Ok(written)
}

/// An adapter that the user has edited or removed stays so, and `doctor` reports it.
fn update_intact_adapters(manifest: &mut Manifest, data: &Path) {
    for installation in manifest.installations.clone() {
        let Ok(target) = InstallTarget::named(&installation.agent) else { continue };
        if is_intact(&target, &installation)
            && let Err(error) = write_adapter(&target, installation, manifest, data)
        {
            tracing::warn!("the adapter for {} was not updated: {error}", target.display_name);
        }
    }
}

fn is_intact(target: &InstallTarget, installation: &Installation) -> bool {
    let is_as_written = |path: &PathBuf| matches!(installation.file_state(path), Ok(FileState::AsWritten));
    let has_our_entries = |edit: &SettingsEdit| {
        matches!(files::edited(&installation.agent_folder.join(&edit.path), edit.remove), Ok(Some(_)))
    };
    installation.files.keys().all(is_as_written) && target.adapter.settings_edits().iter().all(has_our_entries)
}

fn install_in_current_folder(
    target: &InstallTarget,
    manifest: &mut Manifest,
    paths: &AppPaths,
) -> Result<Vec<PathBuf>> {
    let Some(folder) = target.adapter.agent_folder() else {
        return Err(ErrorKind::NotFound.error("There is no home folder in which to find the agent's settings."));
    };
    // The adapters and the manifest hold these paths as JSON.
    if let Some(path) = [&folder, &paths.data, &paths.config].into_iter().find(|path| path.to_str().is_none()) {
        return Err(files::failure("use", path, "its name is not UTF-8"));
    }
    let installation = match manifest.find(&target.name, &folder) {
        Some(known) => Installation { config: paths.config.clone(), ..known.clone() },
        None => Installation::new(&target.name, &folder, paths),
    };
    write_adapter(target, installation, manifest, &paths.data)
}

/// Checks every file before it writes the first. Returns those that changed.
fn write_adapter(
    target: &InstallTarget,
    mut installation: Installation,
    manifest: &mut Manifest,
    data: &Path,
) -> Result<Vec<PathBuf>> {
    let setup = target.setup(&installation.agent_folder, &installation.paths(data));
    let mut changes = Vec::new();
    let mut hashes = BTreeMap::new();
    for file in target.adapter.files(&setup) {
        let path = setup.agent_folder.join(&file.path);
        hashes.insert(path.clone(), content_hash(&file.content));
        if files::read(&path)?.as_ref() == Some(&file.content) {
            continue;
        }
        if installation.file_state(&path)? == FileState::Foreign {
            return Err(files::failure("write", &path, "a file is there that is not ours. Move it away first"));
        }
        changes.push((path, file.content));
    }
    for edit in target.adapter.settings_edits() {
        let path = setup.agent_folder.join(&edit.path);
        if let Some(text) = files::edited(&path, |text| (edit.add)(text, &setup))? {
            changes.push((path, text));
        }
    }

    // What we are about to create is saved first, so that `uninstall` can take back an installation that broke off.
    installation.created.extend(changes.iter().flat_map(|(path, _)| files::missing_paths(path)));
    manifest.remember(installation.clone());
    manifest.save(data)?;
    for (path, content) in &changes {
        files::replace(path, content)?;
    }
    for path in installation.files.keys() {
        let is_obsolete = !hashes.contains_key(path);
        if is_obsolete && installation.file_state(path)? == FileState::AsWritten {
            files::remove(path)?;
        }
    }
    manifest.remember(Installation { files: hashes, ..installation });
    Ok(changes.into_iter().map(|(path, _)| path).collect())
}
