//! The reports as text, for the command line and for editors.

use std::path::Path;

use super::doctor::{AdapterState, DoctorReport};
use super::installer::InstallReport;
use super::uninstaller::UninstallReport;
use crate::clock::date;

pub fn install(report: &InstallReport) -> String {
    let mut lines = Vec::new();
    if report.binary_written {
        lines.push(format!("Copied this program to {}, where the adapters call it.\n", report.binary.display()));
    }
    for agent in &report.agents {
        let outcome = match &agent.error {
            Some(error) => format!("not installed\n  {error}"),
            None if agent.written.is_empty() => "already installed".to_owned(),
            None => "installed".to_owned(),
        };
        lines.push(format!("{}: {outcome}", agent.display_name));
        lines.extend(agent.written.iter().map(|path| format!("  Wrote {}", path.display())));
        lines.extend(agent.next_steps.iter().map(|step| format!("  Next: {step}")));
    }
    lines.push("\n`compaction-ls doctor` checks the result, and `compaction-ls uninstall` takes it back.".to_owned());
    lines.join("\n")
}

pub fn uninstall(report: &UninstallReport, data: &Path) -> String {
    if report.agents.is_empty() && report.removed_binary.is_none() {
        return "Nothing was installed.".to_owned();
    }
    let mut lines = Vec::new();
    for agent in &report.agents {
        lines.push(match &agent.error {
            Some(error) => format!("{}: not fully uninstalled\n  {error}", agent.display_name),
            None => format!("{}: uninstalled", agent.display_name),
        });
        lines.extend(agent.removed.iter().map(|path| format!("  Removed {}", path.display())));
        lines.extend(agent.edited.iter().map(|path| format!("  Took our entries out of {}", path.display())));
        lines.extend(agent.kept.iter().map(|path| format!("  Left {}, which is no longer ours", path.display())));
    }
    lines.extend(report.removed_binary.iter().map(|path| format!("Removed {}", path.display())));
    lines.push(format!("\nRestart the agents that are running. Pins and history stay in {}.", data.display()));
    lines.join("\n")
}

pub fn doctor(report: &DoctorReport) -> String {
    let mut lines = Vec::new();
    for agent in &report.agents {
        let version = agent.agent_version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let state = match agent.state {
            AdapterState::AgentNotFound => "not found".to_owned(),
            AdapterState::NotInstalled => format!("not installed. Run `compaction-ls install {}`.", agent.agent),
            AdapterState::Broken => "NOT WORKING".to_owned(),
            AdapterState::NotCalledYet => "installed, but it has not called us yet. Start a new session.".to_owned(),
            AdapterState::Active => "active".to_owned(),
        };
        lines.push(format!("{}{version} ({}): {state}", agent.display_name, agent.agent_folder.display()));
        lines.extend(agent.last_call.map(|time| format!("  Last call: {}", date(time))));
        lines.extend(agent.problems.iter().map(|problem| format!("  Problem: {problem}")));
        lines.extend(agent.warnings.iter().map(|warning| format!("  Warning: {warning}")));
    }
    lines.push(format!("\nData: {}", report.data_folder.display()));
    lines.extend(report.store_problem.iter().map(|problem| format!("  Problem: {problem}")));
    lines.push(format!("Settings: {}", report.config_file.display()));
    lines.extend(report.config_problems.iter().map(|problem| format!("  Warning: {problem}")));
    lines.join("\n")
}
