//! The commands `install`, `uninstall` and `doctor`.

use std::path::Path;
use std::process::ExitCode;

use crate::cli::args::SetupCommand;
use crate::cli::reply::Reply;
use crate::error::Result;
use crate::file;
use crate::install::{self, AdapterState, report_text};
use crate::settings::AppPaths;

pub fn run(command: SetupCommand, paths: &AppPaths, as_json: bool) -> Result<ExitCode> {
    let (reply, failed) = match command {
        SetupCommand::Install { agent } => {
            let report = install::install(paths, agent.as_deref())?;
            (
                Reply::new(&report, report_text::install(&report)),
                report.agents.iter().any(|agent| agent.error.is_some()),
            )
        }
        SetupCommand::Uninstall { agent } => {
            let report = install::uninstall(paths, agent.as_deref())?;
            let text = report_text::uninstall(&report, &paths.data);
            (Reply::new(&report, text), report.agents.iter().any(|agent| agent.error.is_some()))
        }
        SetupCommand::Doctor => {
            let report = install::doctor(paths, &file::absolute(Path::new(".")))?;
            let is_broken = report.agents.iter().any(|agent| agent.state == AdapterState::Broken);
            (Reply::new(&report, report_text::doctor(&report)), is_broken || report.store_problem.is_some())
        }
    };
    reply.print(as_json)?;
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
