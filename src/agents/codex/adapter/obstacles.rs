//! The settings of Codex that keep our hooks or our server from running. `codex exec` does not mention any of them.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::hook_list::Hook;
use super::{hooks_file, server_entry};
use crate::agents::adapter::{AdapterSetup, DoctorFinding};
use crate::agents::files::settings;
use crate::file;

pub fn find(setup: &AdapterSetup, project: &Path) -> Vec<DoctorFinding> {
    // The settings nearest to the project win.
    let project_folders = project.ancestors().map(|folder| folder.join(".codex"));
    let project_folders = project_folders.take(levels_up_to_repository(project) + 1);
    let layers: Vec<(PathBuf, Table)> = project_folders.chain([setup.agent_folder.clone()]).map(read_config).collect();
    let switched_off_in = |switch: fn(&Table) -> Option<&Value>| {
        let (path, is_on) = layers.iter().find_map(|(path, config)| Some((path, switch(config)?.as_bool()?)))?;
        if is_on { None } else { Some(path.display()) }
    };

    let mut findings = Vec::new();
    match switched_off_in(hooks_switch) {
        Some(path) => {
            findings.push(DoctorFinding::Problem(format!(
                "{path} switches all hooks off. Remove `hooks` from its features."
            )));
        }
        None => findings.extend(hooks_that_do_not_run(setup)),
    }
    if let Some(path) = switched_off_in(|config| server_entry::server(config)?.get("enabled")) {
        findings
            .push(DoctorFinding::Warning(format!("{path} switches our MCP server off, so the model has no recall.")));
    }
    findings
}

fn levels_up_to_repository(project: &Path) -> usize {
    project.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0)
}

fn read_config(folder: PathBuf) -> (PathBuf, Table) {
    let path = folder.join(server_entry::FILE_NAME);
    let config = settings::read_text(&path).and_then(|text| server_entry::parse(&text).ok());
    (path, config.unwrap_or_default())
}

fn hooks_switch(config: &Table) -> Option<&Value> {
    let features = config.get("features")?;
    features.get("hooks").or(features.get("codex_hooks"))
}

fn hooks_that_do_not_run(setup: &AdapterSetup) -> Vec<DoctorFinding> {
    let (_, config) = read_config(setup.agent_folder.clone());
    let path = setup.agent_folder.join(hooks_file::FILE_NAME);
    let text = settings::read_text(&path).unwrap_or_default();
    let mut findings = Vec::new();
    for hook in Hook::ALL {
        // A missing entry is reported with the other faults of the installation.
        let Ok(Some(position)) = hooks_file::position(&text, hook) else { continue };
        let state = |field| hook_state(&config, &path, hook, position)?.get(field);
        let (fault, remedy) = match state("trusted_hash").and_then(Value::as_str) {
            _ if state("enabled") == Some(&Value::Boolean(false)) => ("is switched off", "Switch it on"),
            None => ("is not trusted yet", "Trust it"),
            Some(hash) if hash != hook.trust_hash(setup) => ("has changed since you trusted it", "Trust it again"),
            Some(_) => continue,
        };
        let sentence =
            format!("The {} hook, which {}, {fault}. {remedy} under /hooks in Codex.", hook.event(), hook.purpose());
        findings.push(if hook == Hook::SessionStart {
            DoctorFinding::Problem(sentence)
        } else {
            DoctorFinding::Warning(sentence)
        });
    }
    findings
}

/// Codex may have reached the same file by another path.
fn hook_state<'a>(config: &'a Table, hooks_path: &Path, hook: Hook, position: usize) -> Option<&'a Value> {
    let real_path = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| file::absolute(path));
    let ending = format!(":{}:{position}:0", hook.key());
    let is_ours =
        |key: &str| key.strip_suffix(&ending).is_some_and(|path| real_path(path.as_ref()) == real_path(hooks_path));
    let states = config.get("hooks")?.get("state")?.as_table()?;
    states.iter().find(|(key, _)| is_ours(key)).map(|(_, state)| state)
}
