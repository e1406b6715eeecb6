//! The start of the process: logging, the runtime and the exit code.

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::args::{Cli, Command};
use super::flag_names::FlagNames;
use super::{commands, terminal};
use crate::error::{Error, Result};
use crate::settings::AppPaths;
use crate::{file, install, lsp, mcp};

/// Each worker thread may hold two files of the store open, and macOS allows a process only 256 open files.
const MOST_WORKERS: usize = 32;

pub fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    // A server would wait in silence for a person to type its protocol.
    if cli.command.is_none() && !cli.stdio && std::io::stdin().is_terminal() {
        return if Cli::command().print_long_help().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    let flag_names = FlagNames { command: matches.subcommand_name().unwrap_or_default().to_owned() };
    start_logging();
    let Ok(runtime) =
        tokio::runtime::Builder::new_current_thread().max_blocking_threads(MOST_WORKERS).enable_all().build()
    else {
        terminal::remark("error: Cannot start: the system is out of threads or files.");
        return ExitCode::FAILURE;
    };
    let result = runtime.block_on(run(cli, flag_names.clone()));
    // Threads that still wait for input or for a model must not keep the process alive.
    runtime.shutdown_background();
    result.unwrap_or_else(|error| report(&error, &flag_names))
}

async fn run(cli: Cli, flag_names: FlagNames) -> Result<ExitCode> {
    // Past a limit on file size, a write must fail like one to a full disk, not end the process.
    #[cfg(unix)]
    let _file_too_large = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(25));
    let mut paths = AppPaths::find(cli.home.or_else(|| std::env::var_os("COMPACTION_LS_HOME").map(Into::into)))?;
    if let Some(config) = cli.config {
        paths.config = file::absolute(&config);
    }
    if let Err(error) = install::follow_upgrade(&paths.data) {
        tracing::warn!("the installed adapters were not updated: {error}");
    }
    match cli.command {
        Some(Command::Setup(command)) => commands::setup::run(command, &paths, cli.json),
        Some(Command::Engine(command)) => {
            commands::run(*command, &paths, cli.json, flag_names).await.map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Mcp { session }) => {
            let default_session = mcp::DefaultSession { folder: file::absolute(".".as_ref()), named: session };
            mcp::serve(paths, default_session).await.map(|()| ExitCode::SUCCESS)
        }
        None => Ok(lsp::run(&paths).await),
    }
}

fn report(error: &Error, flag_names: &FlagNames) -> ExitCode {
    terminal::remark(&format!("error: {}", flag_names.in_error(error)));
    ExitCode::from(match error {
        Error::Invalid { .. } => 2,
        Error::Cancelled => 130,
        _ => 1,
    })
}

/// Only our own events are logged, and of a panic only its place: other crates' events and a
/// panic's message may quote the conversation.
fn start_logging() {
    let level = std::env::var("COMPACTION_LS_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(Level::WARN);
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .finish()
        .with(ours)
        .init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("internal error at {:?}", panic.location())));
}
