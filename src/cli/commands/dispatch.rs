//! Starts the engine for one command, and prints its reply.

use super::{compact, completions, forks, history, list, pins, recall, stored, usage};
use crate::api::params::UndoParams;
use crate::cli::args::EngineCommand;
use crate::cli::destination::{is_standard_output, write_export};
use crate::cli::flag_names::FlagNames;
use crate::cli::invocation::Invocation;
use crate::cli::reply::Reply;
use crate::cli::terminal;
use crate::engine::handlers::import::Persistence;
use crate::engine::{Engine, EngineMode};
use crate::error::Result;
use crate::settings::{AppPaths, Settings};
use crate::{hooks, install, json};

pub async fn run(command: EngineCommand, paths: &AppPaths, as_json: bool, flag_names: FlagNames) -> Result<()> {
    let (settings, problems) = Settings::load(paths);
    for problem in problems {
        terminal::warn(&problem);
    }
    let engine = Engine::new(paths, settings, EngineMode::Command);
    let invocation = Invocation { engine, flag_names, stdout_is_data: as_json || prints_data(&command) };
    let reply = perform(command, &invocation, paths).await;
    invocation.engine.close().await;
    reply?.print(as_json)
}

fn prints_data(command: &EngineCommand) -> bool {
    match command {
        EngineCommand::Usage(args) => args.line,
        EngineCommand::Recall(_) => true,
        EngineCommand::Compact(args) => is_standard_output(args.destination.out.as_deref()),
        EngineCommand::Microcompact(args) => is_standard_output(args.destination.out.as_deref()),
        EngineCommand::Apply(args) => is_standard_output(args.destination.out.as_deref()),
        EngineCommand::Export { out, .. } => is_standard_output(out.as_deref()),
        _ => false,
    }
}

async fn perform(command: EngineCommand, invocation: &Invocation, paths: &AppPaths) -> Result<Reply> {
    match command {
        EngineCommand::Usage(args) => usage::usage(args, invocation).await,
        EngineCommand::Compact(args) => compact::compact(args, invocation).await,
        EngineCommand::Microcompact(args) => compact::microcompact(args, invocation).await,
        EngineCommand::Apply(args) => compact::apply(args, invocation).await,
        EngineCommand::Recall(args) => recall::recall(args, invocation).await,
        EngineCommand::Undo { target, compaction_id, in_agent, force } => {
            history::undo(
                target,
                UndoParams { compaction_id, in_agent: Some(in_agent), force: Some(force) },
                invocation,
            )
            .await
        }
        EngineCommand::Resume(target) => forks::resume(target, invocation).await,
        EngineCommand::DiscardFork(target) => forks::discard(target, invocation).await,
        EngineCommand::Cancel(target) => history::cancel(target, invocation).await,
        EngineCommand::History { target, include_undone } => history::history(target, include_undone, invocation).await,
        EngineCommand::Pin(args) => pins::pin(args, invocation).await,
        EngineCommand::Unpin(args) => pins::unpin(args, invocation).await,
        EngineCommand::List { workspace, limit, include_forks } => {
            list::list(workspace, limit, include_forks, invocation).await
        }
        EngineCommand::Memory { workspace } => stored::memory(workspace, invocation),
        EngineCommand::Import(target) => stored::import(target, invocation).await,
        EngineCommand::Export { target, out } => {
            write_export(&target.open(invocation, Persistence::Stored).await?, out).await
        }
        EngineCommand::Delete(target) => stored::delete(target, invocation).await,
        EngineCommand::Prune { older_than_days, workspace, dry_run } => {
            stored::prune(older_than_days, workspace, dry_run, invocation)
        }
        EngineCommand::Settings => {
            let settings = json::value(&invocation.engine.settings());
            Ok(Reply::new(&settings, format!("{settings:#}")))
        }
        EngineCommand::Hook { agent, event } => {
            install::record_call(&paths.data, &agent);
            Ok(Reply::Bytes(hooks::answer(&invocation.engine, &agent, &event, std::io::stdin()).await?.into()))
        }
        EngineCommand::Completions { shell } => Ok(Reply::Bytes(completions::script(shell).into())),
    }
}
