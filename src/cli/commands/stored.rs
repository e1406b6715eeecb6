//! The commands that look after the store: `import`, `delete`, `prune` and `memory`.

use std::time::Duration;

use serde_json::json;

use crate::cli::args::TargetArgs;
use crate::cli::invocation::Invocation;
use crate::cli::render;
use crate::cli::reply::Reply;
use crate::cli::target::{Target, parse_workspace, read_transcript};
use crate::engine::handlers::import::{self, Persistence};
use crate::engine::handlers::{deletion, memory};
use crate::error::{Error, Result};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub async fn import(TargetArgs { file, address }: TargetArgs, invocation: &Invocation) -> Result<Reply> {
    let Some(file) = file else { return Err(Error::invalid("FILE", "name the file to import")) };
    let transcript = read_transcript(&file, address.format)?;
    let usage =
        import::import_transcript(&invocation.engine, transcript, address.workspace()?, address.conversation).await?;
    let text = format!("Imported as \"{}\".\n\n{}\n{}", usage.key.name, usage.title, render::meter::details(&usage));
    Ok(Reply::new(&usage, text))
}

/// This cannot be taken back, so it never guesses at a session.
pub async fn delete(args: TargetArgs, invocation: &Invocation) -> Result<Reply> {
    let address = &args.address;
    if args.file.is_none() && [&address.session, &address.conversation, &address.workspace] == [&None; 3] {
        return Err(Error::invalid("FILE", "name what to delete: a file, --session or --conversation"));
    }
    let queue = Target::named(&args, &invocation.engine)?.open(invocation, Persistence::Stored).await?;
    deletion::delete(&queue).await?;
    Ok(Reply::new(&(), "Deleted."))
}

pub fn prune(days: u32, workspace: Option<String>, dry_run: bool, invocation: &Invocation) -> Result<Reply> {
    let workspace = workspace.as_deref().map(parse_workspace).transpose()?;
    let pruned = deletion::prune(&invocation.engine, workspace.as_deref(), DAY * days, dry_run)?;
    let keys: Vec<_> = pruned.removed.iter().map(|listed| &listed.key).collect();
    Ok(Reply::new(&json!({"removed": keys, "spared": pruned.spared}), render::listing::pruned(&pruned, dry_run)))
}

pub fn memory(workspace: Option<String>, invocation: &Invocation) -> Result<Reply> {
    let notes = memory::notes_of_workspace(&invocation.engine, &parse_workspace(workspace.as_deref().unwrap_or("."))?)?;
    let text = match notes.text.trim() {
        "" => "This workspace has no memory notes. `compact --memory-flush-enabled` saves them.",
        text => text,
    };
    Ok(Reply::new(&notes, text))
}
