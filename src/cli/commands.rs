//! What each command does.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::CommandFactory;
use serde_json::json;

use super::args::{Cli, Command, RecallArgs, TargetArgs};
use super::destination::write_export;
use super::printable::{Printable, printable};
use super::target;
use super::{render, terminal};
use crate::api::params;
use crate::api::results::CompactionOutcome;
use crate::conversation::{CompactionId, MessageId};
use crate::engine::handlers::import::{self, Persistence};
use crate::engine::handlers::{compaction, history, listing, memory, pins, recall, workflow};
use crate::engine::{ConversationQueue, Engine, Mode, RunControl};
use crate::error::{Error, ErrorKind, Result};
use crate::file;
use crate::settings::{AppPaths, Settings};

pub async fn run(command: Command, paths: &AppPaths, as_json: bool) -> Result<()> {
    if let Command::Hook { agent, .. } = &command {
        crate::install::record_call(&paths.data, agent);
    }
    let (settings, problems) = Settings::load(paths);
    problems.iter().for_each(|problem| terminal::complain("warning", problem));
    let engine = Engine::new(paths, settings, Mode::Command);
    let result = perform(command, &engine).await;
    engine.close().await;
    match result? {
        Some(printable) if as_json => terminal::print_json(&printable.json),
        Some(printable) => terminal::print(&printable.plain),
        None => Ok(()),
    }
}

async fn perform(command: Command, engine: &Arc<Engine>) -> Result<Option<Printable>> {
    Ok(match command {
        Command::Setup(_) => return Err(Error::Internal),
        Command::Usage(subject) => printable(
            &subject.open(engine, Persistence::Ephemeral).await?.call(|open| Ok(open.usage())).await?,
            render::usage,
        ),
        Command::Compact { subject, instructions, preview, destination } => {
            let queue =
                subject.open(engine, if preview { Persistence::Stored } else { Persistence::Ephemeral }).await?;
            let window = destination.check(&queue).await?;
            let outcome =
                compact(&queue, params::RunParams { instructions, preview: Some(preview), ..Default::default() })
                    .await?;
            destination
                .deliver(&queue, outcome.status, printable(&outcome, |outcome| render::outcome(outcome, window)))
                .await?
        }
        Command::Microcompact { subject, age_secs, tools, preview, destination } => {
            let queue = subject.open(engine, Persistence::Ephemeral).await?;
            let window = destination.check(&queue).await?;
            let cleared = queue
                .call(move |open| {
                    compaction::microcompact(
                        open,
                        params::MicrocompactParams { age_secs, tools, preview: Some(preview) },
                    )
                })
                .await?;
            destination
                .deliver(&queue, cleared.status, printable(&cleared, |cleared| render::cleared(cleared, window)))
                .await?
        }
        Command::Apply { target, preview_id, body, body_file, destination } => {
            let body = body_file.as_deref().map(read_text).transpose()?.or(body);
            let queue = target.open(engine, Persistence::Ephemeral).await?;
            let window = destination.check(&queue).await?;
            let outcome = queue.call(|open| compaction::apply(open, params::ApplyParams { preview_id, body })).await?;
            destination
                .deliver(&queue, outcome.status, printable(&outcome, |outcome| render::outcome(outcome, window)))
                .await?
        }
        Command::Recall(arguments) => recall(arguments, engine).await?,
        Command::Undo { target, compaction_id } => printable(
            &target
                .open(engine, Persistence::Stored)
                .await?
                .call(|open| history::undo(open, params::UndoParams { compaction_id }))
                .await?,
            render::undone,
        ),
        Command::History { target, include_undone } => {
            let params = params::HistoryParams { include_undone: Some(include_undone) };
            printable(
                &target.open(engine, Persistence::Stored).await?.call(|open| history::history(open, params)).await?,
                render::history,
            )
        }
        Command::Pin { target, text: Some(text) } => printable(
            &target
                .open(engine, Persistence::Stored)
                .await?
                .call(|open| pins::pin(open, params::PinParams { text, by_model: false }))
                .await?,
            |pinned| format!("Pinned as {}.", pinned.id),
        ),
        Command::Pin { target, text: None } => printable(
            &target
                .open(engine, Persistence::Stored)
                .await?
                .call(|open| workflow::update(open, params::UpdateParams::default()))
                .await?,
            render::pins,
        ),
        Command::Unpin { target, id } => printable(
            &target
                .open(engine, Persistence::Stored)
                .await?
                .call(|open| pins::unpin(open, params::UnpinParams { id }))
                .await?,
            |()| "Unpinned.".to_owned(),
        ),
        Command::List { workspace } => printable(
            &listing::list(Arc::clone(engine), workspace.as_deref().map(target::workspace).transpose()?).await?,
            render::list,
        ),
        Command::Memory { workspace } => printable(
            &memory::notes_of_workspace(engine, &target::workspace(workspace.as_deref().unwrap_or("."))?)?,
            render::memory,
        ),
        Command::Import(TargetArgs { file, address }) => {
            let transcript = address.read(&file.ok_or_else(|| Error::invalid("FILE", "name the file to import"))?)?;
            let usage =
                import::import_transcript(engine, transcript, address.workspace()?, address.conversation).await?;
            printable(&usage, |usage| format!("Imported as \"{}\".\n\n{}", usage.key.name, render::usage(usage)))
        }
        Command::Export { target, out } => write_export(&target.open(engine, Persistence::Stored).await?, out).await?,
        Command::Delete(target) => {
            printable(&listing::delete(&target.open(engine, Persistence::Stored).await?).await?, |()| {
                "Deleted.".to_owned()
            })
        }
        Command::Prune { older_than_days, workspace, dry_run } => {
            let workspace = workspace.as_deref().map(target::workspace).transpose()?;
            let removed = listing::prune(
                engine,
                workspace.as_deref(),
                Duration::from_secs(u64::from(older_than_days) * 86_400),
                dry_run,
            )?;
            let keys: Vec<_> = removed.iter().map(|listed| &listed.key).collect();
            printable(&json!({"removed": keys}), |_| render::pruned(&removed, dry_run))
        }
        Command::Settings => terminal::print_json(&engine.settings()).map(|()| None)?,
        Command::Hook { agent, event } => {
            terminal::write(crate::hooks::answer(engine, &agent, &event, std::io::stdin()).await?.as_bytes())
                .map(|()| None)?
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            // For bash, clap_complete spells a name with a hyphen in two ways, and then completes no flag.
            let script = String::from_utf8_lossy(&script).replace("compaction__subcmd__ls", "compaction__ls");
            terminal::write(script.as_bytes()).map(|()| None)?
        }
    })
}

async fn compact(queue: &Arc<ConversationQueue>, params: params::RunParams) -> Result<CompactionOutcome> {
    let spinner = terminal::spinner();
    let shown = spinner.clone();
    let control = RunControl { progress: Arc::new(move |message| shown.set_message(message)), ..RunControl::default() };
    let outcome = compaction::run(Arc::clone(queue), params, control).await;
    spinner.finish_and_clear();
    outcome.inspect(|outcome| outcome.warnings.iter().for_each(|warning| terminal::complain("warning", warning)))
}

async fn recall(
    RecallArgs { mut words, address, id, query, offset, max_tokens, limit }: RecallArgs,
    engine: &Arc<Engine>,
) -> Result<Option<Printable>> {
    let names_file =
        address.conversation.is_none() && words.first().is_some_and(|first| first == "-" || Path::new(first).is_file());
    let file = names_file.then(|| PathBuf::from(words.remove(0)));
    let words = words.join(" ");
    let is_id = words.parse::<MessageId>().is_ok() || words.parse::<CompactionId>().is_ok();
    let (id, query) = match (id, query) {
        (None, None) if words.is_empty() => {
            return Err(Error::invalid("recall", "give a message id such as m41, or words to search for"));
        }
        (None, None) if is_id => (Some(words), None),
        (None, None) => (None, Some(words)),
        _ if !words.is_empty() => {
            return Err(Error::invalid(
                "recall",
                format!("\"{words}\" is no file, and --id or --query already says what to recall"),
            ));
        }
        given => given,
    };
    let whole = id.is_some();
    let queue = TargetArgs { file, address }.open(engine, Persistence::Ephemeral).await?;
    let hits = recall::recall(queue, params::RecallParams { id, offset, max_tokens, query, limit }).await?;
    Ok(printable(&hits, |hits| render::hits(hits, whole)))
}

fn read_text(path: &Path) -> Result<String> {
    file::read_text(path)
        .map_err(|error| ErrorKind::Unreadable.error(format!("Cannot read {}: {error}.", path.display())))
}
