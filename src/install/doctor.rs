//! Finds out whether each adapter is really at work and, if not, why.

use std::path::{Path, PathBuf};

use semver::Version;
use serde::Serialize;

use super::manifest::{FileState, Installation, Manifest, content_hash};
use super::target::InstallTarget;
use super::{binary, files, last_call, programs};
use crate::agents::adapter::DoctorFinding;
use crate::error::Result;
use crate::settings::{AppPaths, Settings};
use crate::store::Store;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct DoctorReport {
    pub data_folder: PathBuf,
    pub config_file: PathBuf,
    pub config_problems: Vec<String>,
    pub store_problem: Option<String>,
    /// An agent appears once for each of its folders that has an adapter, and once for its current folder.
    pub agents: Vec<AgentDiagnosis>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct AgentDiagnosis {
    pub agent: String,
    pub display_name: &'static str,
    pub agent_folder: PathBuf,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub agent_version: Option<Version>,
    pub state: AdapterState,
    /// Milliseconds since 1970.
    pub last_call: Option<i64>,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum AdapterState {
    AgentNotFound,
    NotInstalled,
    /// It is installed, but cannot work.
    Broken,
    /// Nothing is wrong, but the agent has not called us since the installation.
    NotCalledYet,
    Active,
}

/// `project` is the folder in which the user would start the agents, since it may hold settings of theirs.
pub fn doctor(paths: &AppPaths, project: &Path) -> Result<DoctorReport> {
    let manifest = Manifest::load(&paths.data)?;
    let store = Store::new(&paths.data);
    let store_problem = store.read(|_| Ok(())).err().map(|error| error.to_string());
    store.close();
    let mut shared_problems = Vec::from_iter(store_problem.clone());
    if !manifest.installations.is_empty() {
        shared_problems.extend(binary_problem(&manifest, &paths.data));
    }
    let context = DoctorContext { paths, project, manifest: &manifest, shared_problems };

    let mut agents = Vec::new();
    for target in InstallTarget::all() {
        let recorded = manifest.installations.iter().filter(|known| known.agent == target.name);
        let mut folders: Vec<PathBuf> = recorded.map(|known| known.agent_folder.clone()).collect();
        if let Some(current) = target.adapter.agent_folder()
            && !folders.contains(&current)
        {
            folders.insert(0, current);
        }
        agents.extend(folders.into_iter().map(|folder| context.diagnose(&target, folder)));
    }
    Ok(DoctorReport {
        data_folder: paths.data.clone(),
        config_file: paths.config.clone(),
        config_problems: Settings::load(paths).1,
        store_problem,
        agents,
    })
}

fn binary_problem(manifest: &Manifest, data: &Path) -> Option<String> {
    let path = binary::stable_path(data);
    let problem = match programs::version_of(&path) {
        Err(_) if !path.exists() => "is missing".to_owned(),
        Err(error) => format!("does not answer ({error})"),
        Ok(version) if manifest.is_older_than_running() => format!("is outdated ({version}), and was not replaced"),
        Ok(_) => return None,
    };
    Some(format!("{}, which the adapter calls, {problem}. Run `compaction-ls install`.", path.display()))
}

struct DoctorContext<'a> {
    paths: &'a AppPaths,
    project: &'a Path,
    manifest: &'a Manifest,
    /// What keeps every adapter from working.
    shared_problems: Vec<String>,
}

impl DoctorContext<'_> {
    fn diagnose(&self, target: &InstallTarget, agent_folder: PathBuf) -> AgentDiagnosis {
        let installation = self.manifest.find(&target.name, &agent_folder);
        let (agent_version, version_finding) = check_agent_version(target);
        let mut findings = Vec::from_iter(version_finding);
        let is_installed = match installation {
            Some(installation) => {
                findings.extend(self.shared_problems.iter().cloned().map(DoctorFinding::Problem));
                match self.check_adapter(target, installation) {
                    Ok(more) => findings.extend(more),
                    Err(error) => findings.push(DoctorFinding::Problem(error.to_string())),
                }
                true
            }
            None => {
                let unrecorded = self.check_for_unrecorded_adapter(target, &agent_folder);
                let is_installed = unrecorded.is_some();
                findings.extend(unrecorded);
                is_installed
            }
        };

        let (mut problems, mut warnings) = (Vec::new(), Vec::new());
        for finding in findings {
            match finding {
                DoctorFinding::Problem(text) => problems.push(text),
                DoctorFinding::Warning(text) if is_installed => warnings.push(text),
                DoctorFinding::Warning(_) => {}
            }
        }
        let last_call = if is_installed { last_call::last_call_ms(&self.paths.data, &target.name) } else { None };
        let state = if !is_installed {
            if target.is_present() { AdapterState::NotInstalled } else { AdapterState::AgentNotFound }
        } else if !problems.is_empty() {
            AdapterState::Broken
        } else if last_call.is_none() {
            AdapterState::NotCalledYet
        } else {
            AdapterState::Active
        };
        let (agent, display_name) = (target.name.clone(), target.display_name);
        AgentDiagnosis { agent, display_name, agent_folder, agent_version, state, last_call, problems, warnings }
    }

    fn check_adapter(&self, target: &InstallTarget, installation: &Installation) -> Result<Vec<DoctorFinding>> {
        let remedy = format!("Run `compaction-ls install {}`.", target.name);
        let problem = |path: &Path, what: &str| DoctorFinding::Problem(format!("{} {what}. {remedy}", path.display()));
        let mut findings = Vec::new();
        for path in installation.files.keys() {
            match installation.file_state(path)? {
                FileState::AsWritten => {}
                FileState::Missing => findings.push(problem(path, "is missing")),
                FileState::Altered => findings.push(problem(path, "was altered")),
                FileState::Foreign => findings.push(problem(path, "is no longer ours, and must be moved away")),
            }
        }

        let setup = target.setup(&installation.agent_folder, &installation.paths(&self.paths.data));
        // We cannot know what a newer release writes.
        if !self.manifest.is_newer_than_running() {
            for edit in target.adapter.settings_edits() {
                let path = setup.agent_folder.join(&edit.path);
                if files::edited(&path, |text| (edit.add)(text, &setup))?.is_some() {
                    findings.push(problem(&path, "lacks our entries, or they are outdated"));
                }
            }
            for file in target.adapter.files(&setup) {
                let path = setup.agent_folder.join(&file.path);
                if findings.is_empty() && installation.files.get(&path) != Some(&content_hash(&file.content)) {
                    findings.push(problem(&path, "is outdated"));
                }
            }
        }
        findings.extend(target.adapter.diagnose(&setup, self.project));
        Ok(findings)
    }

    fn check_for_unrecorded_adapter(&self, target: &InstallTarget, agent_folder: &Path) -> Option<DoctorFinding> {
        let unrecorded = Installation::new(&target.name, agent_folder, self.paths);
        let files = target.adapter.files(&target.setup(agent_folder, self.paths));
        let mut paths = files.into_iter().map(|file| agent_folder.join(file.path));
        let marked = paths.find(|path| matches!(unrecorded.file_state(path), Ok(FileState::Altered)))?;
        Some(DoctorFinding::Problem(format!(
            "{} was installed for another data folder, or this one was deleted. Run `compaction-ls install {}`.",
            marked.display(),
            target.name
        )))
    }
}

fn check_agent_version(target: &InstallTarget) -> (Option<Version>, Option<DoctorFinding>) {
    let (name, oldest) = (target.display_name, target.adapter.oldest_version());
    let unknown =
        |cause: String| DoctorFinding::Warning(format!("{cause}. The adapter needs {name} {oldest} or later."));
    let Some(program) = target.program_path() else {
        return (None, Some(unknown(format!("`{}` is not on PATH", target.adapter.program()))));
    };
    match programs::version_of(&program) {
        Err(error) => (None, Some(unknown(format!("{} does not tell its version ({error})", program.display())))),
        Ok(version) if version < oldest => {
            let problem = format!("{name} {version} is too old. Update it to {oldest} or later.");
            (Some(version), Some(DoctorFinding::Problem(problem)))
        }
        Ok(version) => (Some(version), None),
    }
}
