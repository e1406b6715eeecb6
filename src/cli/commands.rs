//! What each command does.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::CommandFactory;
use serde::Serialize;
use serde_json::{Value, json};

use super::args::{Cli, Command, Destination, Recall, Target};
use super::target::{self, Changes};
use super::{render, terminal};
use crate::api::params;
use crate::api::results::{Outcome, OutcomeStatus};
use crate::conversation::{CompactionId, MessageId};
use crate::engine::{ConversationQueue, Engine, RunControl};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::{AppPaths, Settings};
use crate::{file, json};

/// A result for programs, and the same for people.
struct Printable {
    json: Value,
    plain: String,
}

fn both<T: Serialize>(result: &T, plain: impl FnOnce(&T) -> String) -> Option<Printable> {
    Some(Printable { json: json::value(result), plain: plain(result) })
}

pub async fn run(command: Command, paths: &AppPaths, as_json: bool) -> Result<()> {
    let (settings, problems) = Settings::load(paths);
    problems.iter().for_each(|problem| terminal::complain("warning", problem));
    let engine = Engine::new(paths, settings, None);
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
        Command::Usage(subject) => {
            both(&subject.open(engine, Changes::Forgotten).await?.call(|live| Ok(live.usage())).await?, render::usage)
        }
        Command::Compact { subject, instructions, preview, destination } => {
            let handle = subject.open(engine, if preview { Changes::Stored } else { Changes::Forgotten }).await?;
            let window = destination.check(&handle).await?;
            let outcome =
                compact(&handle, params::Run { instructions, preview: Some(preview), ..Default::default() }).await?;
            destination
                .deliver(&handle, outcome.status, both(&outcome, |outcome| render::outcome(outcome, window)))
                .await?
        }
        Command::Microcompact { subject, age_secs, tools, preview, destination } => {
            let handle = subject.open(engine, Changes::Forgotten).await?;
            let window = destination.check(&handle).await?;
            let cleared = handle
                .call(move |live| live.microcompact(params::Microcompact { age_secs, tools, preview: Some(preview) }))
                .await?;
            destination
                .deliver(&handle, cleared.status, both(&cleared, |cleared| render::cleared(cleared, window)))
                .await?
        }
        Command::Apply { target, preview_id, body, body_file, destination } => {
            let body = body_file.as_deref().map(read_text).transpose()?.or(body);
            let handle = target.open(engine, Changes::Forgotten).await?;
            let window = destination.check(&handle).await?;
            let outcome = handle.call(|live| live.apply(params::Apply { preview_id, body })).await?;
            destination
                .deliver(&handle, outcome.status, both(&outcome, |outcome| render::outcome(outcome, window)))
                .await?
        }
        Command::Recall(arguments) => recall(arguments, engine).await?,
        Command::Undo { target, compaction_id } => both(
            &target.open(engine, Changes::Stored).await?.call(|live| live.undo(params::Undo { compaction_id })).await?,
            render::undone,
        ),
        Command::History { target, include_undone } => {
            let params = params::History { include_undone: Some(include_undone) };
            both(&target.open(engine, Changes::Stored).await?.call(|live| live.history(params)).await?, render::history)
        }
        Command::Pin { target, text: Some(text) } => both(
            &target.open(engine, Changes::Stored).await?.call(|live| live.pin(params::Pin { text })).await?,
            |pinned| format!("Pinned as {}.", pinned.id),
        ),
        Command::Pin { target, text: None } => both(
            &target.open(engine, Changes::Stored).await?.call(|live| live.update(params::Update::default())).await?,
            render::pins,
        ),
        Command::Unpin { target, id } => both(
            &target.open(engine, Changes::Stored).await?.call(|live| live.unpin(params::Unpin { id })).await?,
            |()| "Unpinned.".to_owned(),
        ),
        Command::List { workspace } => both(
            &Arc::clone(engine).list(workspace.as_deref().map(target::workspace).transpose()?).await?,
            render::list,
        ),
        Command::Memory { workspace } => {
            both(&engine.memory(&target::workspace(workspace.as_deref().unwrap_or("."))?)?, render::memory)
        }
        Command::Import(Target { file, address }) => {
            let transcript = address.read(&file.ok_or_else(|| Error::invalid("FILE", "name the file to import"))?)?;
            let usage = engine.copy_file(transcript, address.workspace()?, address.conversation).await?;
            both(&usage, |usage| format!("Imported as \"{}\".\n\n{}", usage.key.name, render::usage(usage)))
        }
        Command::Export { target, out } => export(&target.open(engine, Changes::Stored).await?, out).await?,
        Command::Delete(target) => {
            both(&target.open(engine, Changes::Stored).await?.call(|live| live.delete()).await?, |()| {
                "Deleted.".to_owned()
            })
        }
        Command::Prune { older_than_days, workspace, dry_run } => {
            let workspace = workspace.as_deref().map(target::workspace).transpose()?;
            let removed = engine.prune(
                workspace.as_deref(),
                Duration::from_secs(u64::from(older_than_days) * 86_400),
                dry_run,
            )?;
            let keys: Vec<_> = removed.iter().map(|listed| &listed.key).collect();
            both(&json!({"removed": keys}), |_| render::pruned(&removed, dry_run))
        }
        Command::Settings => terminal::print_json(&engine.settings()).map(|()| None)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            // For bash, clap_complete spells a name with a hyphen in two ways, and then completes no flag.
            let script = String::from_utf8_lossy(&script).replace("compaction__subcmd__ls", "compaction__ls");
            terminal::write(script.as_bytes()).map(|()| None)?
        }
    })
}

async fn compact(handle: &Arc<ConversationQueue>, params: params::Run) -> Result<Outcome> {
    let spinner = terminal::spinner();
    let shown = spinner.clone();
    let control = RunControl { progress: Arc::new(move |message| shown.set_message(message)), ..RunControl::default() };
    let outcome = Arc::clone(handle).run(params, control).await;
    spinner.finish_and_clear();
    outcome.inspect(|outcome| outcome.warnings.iter().for_each(|warning| terminal::complain("warning", warning)))
}

async fn recall(
    Recall { mut words, address, id, query, offset, max_tokens, limit }: Recall,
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
    let handle = Target { file, address }.open(engine, Changes::Forgotten).await?;
    let hits = handle.recall(params::Recall { id, offset, max_tokens, query, limit }).await?;
    Ok(both(&hits, |hits| render::hits(hits, whole)))
}

/// Without a path it goes where the agent will find it.
async fn export(handle: &Arc<ConversationQueue>, out: Option<PathBuf>) -> Result<Option<Printable>> {
    if out.as_deref() == Some(Path::new("-")) {
        return terminal::write(&handle.call(|live| live.export_bytes()).await?).map(|()| None);
    }
    let path = out.as_deref().map(file::absolute);
    Ok(both(&handle.call(|live| live.export(params::Export { path })).await?, render::exported))
}

impl Destination {
    /// Refuses before any slow work is done. Returns the size of the window.
    async fn check(&self, handle: &Arc<ConversationQueue>) -> Result<u64> {
        let usage = handle.call(|live| Ok(live.usage())).await?;
        if self.fork && !usage.source.is_agent() {
            return Err(Error::invalid("--fork", "this is no agent's transcript; use --out PATH"));
        }
        match self.out.as_ref().filter(|out| out.exists()) {
            Some(out) => Err(Error::invalid(
                "--out",
                format!("{} exists, and is never overwritten; name a new file", out.display()),
            )),
            None => Ok(usage.context_window),
        }
    }

    async fn deliver(
        self,
        handle: &Arc<ConversationQueue>,
        status: OutcomeStatus,
        result: Option<Printable>,
    ) -> Result<Option<Printable>> {
        // A pipeline needs its output in any case. A fork that changes nothing is only clutter.
        if self.out.is_none() && !(self.fork && status == OutcomeStatus::Compacted) {
            return Ok(result);
        }
        Ok(export(handle, self.out).await?.zip(result).map(|(written, mut result)| {
            if let (Value::Object(fields), Value::Object(more)) = (&mut result.json, written.json) {
                fields.extend(more);
            }
            Printable { plain: format!("{}\n\n{}", result.plain.trim_end(), written.plain), ..result }
        }))
    }
}

fn read_text(path: &Path) -> Result<String> {
    file::read_text(path)
        .map_err(|error| ErrorKind::Unreadable.error(format!("Cannot read {}: {error}.", path.display())))
}
