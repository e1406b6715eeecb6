//! Keeps the file of a pending fork in step with its session.

use std::sync::Arc;

use super::stored_session::StoredSession;
use super::writer::{self, ForkDestination};
use super::{chain, removal};
use crate::agents::fork_file::{self, IfFileExists};
use crate::conversation::{EntryBatch, LogEntry, Pin, WrittenForkKind, WrittenForkRecord};
use crate::engine::backing::Backing;
use crate::engine::services::Services;
use crate::error::Result;
use crate::file;
use crate::store::ConversationKey;

/// A refresh takes time in proportion to the session. The fork of a larger one gets new messages only when it is asked for.
const LARGEST_SESSION_REFRESHED_UNASKED: u64 = 8 << 20;

enum UpkeepStep {
    /// A process ended after it had stored the fork's past, and before the file was in place.
    Publish,
    /// The file is not where we put it, and may have been moved.
    Release,
    NoteResumed,
    Remove,
    Refresh,
    PassOnPins,
}

/// Runs around every request, so it costs nothing for a session without forks, and a look at two files otherwise.
pub fn settle(backing: &mut Backing, services: &Services) -> Result<()> {
    if next_step(backing).is_none() {
        return Ok(());
    }
    let _lock = writer::lock(backing, services)?;
    settle_locked(backing, services)
}

/// The file of the pending fork, with all that the session has now. There is none if no fork is pending.
pub fn pending_file(backing: &mut Backing, services: &Services) -> Result<Option<WrittenForkRecord>> {
    if backing.without_pending_fork().is_none() {
        return Ok(None);
    }
    let _lock = writer::lock(backing, services)?;
    settle_locked(backing, services)?;
    if backing.without_pending_fork().is_none() {
        return Ok(None);
    }
    if let Some(file) = backing.conversation().forks.pending().cloned() {
        if file.made_from == writer::session_version(backing) {
            return Ok(Some(file));
        }
        refresh(backing, services, file, IfFileExists::Replace)?;
    }
    match backing.conversation().forks.pending() {
        Some(file) => Ok(Some(file.clone())),
        None => Ok(Some(writer::write(backing, services, ForkDestination::Pending)?.file)),
    }
}

/// A fork of the command line that no agent has written to, and that lacks none of the session's work.
pub fn waiting_command_line_fork(backing: &Backing) -> Option<WrittenForkRecord> {
    let conversation = backing.conversation();
    let file = conversation.forks.of_command_line().next()?;
    let is_unused = file::size(&file.path) == Some(file.bytes) && fork_file::imported(&file.conversation).is_none();
    (is_unused && !chain::has_work_after(conversation, file)).then(|| file.clone())
}

fn settle_locked(backing: &mut Backing, services: &Services) -> Result<()> {
    backing.catch_up(&services.store)?;
    if let Some((UpkeepStep::Publish, file)) = next_step(backing) {
        publish_staged(file)?;
    }
    // Each step settles one fork.
    for _ in 0..backing.conversation().forks.newest_first().count() {
        let Some((step, file)) = next_step(backing).map(|(step, file)| (step, file.clone())) else { break };
        take_step(backing, services, step, file)?;
    }
    Ok(())
}

fn take_step(backing: &mut Backing, services: &Services, step: UpkeepStep, file: WrittenForkRecord) -> Result<()> {
    match step {
        UpkeepStep::Publish => Ok(()),
        UpkeepStep::Release => note(backing, services, finished(file), None),
        UpkeepStep::NoteResumed => {
            let file = pass_on_pins(backing, services, file)?;
            note(backing, services, finished(file), Some(LogEntry::ForkDiscarded))
        }
        UpkeepStep::Remove if removal::remove_if_unused(backing, services, &file)? => Ok(()),
        UpkeepStep::Remove => {
            note(backing, services, WrittenForkRecord { own_compactions: Vec::new(), ..finished(file) }, None)
        }
        UpkeepStep::Refresh => refresh(backing, services, file, IfFileExists::ReplaceUnnoticed),
        UpkeepStep::PassOnPins => {
            let file = pass_on_pins(backing, services, file)?;
            note(backing, services, file, None)
        }
    }
}

fn next_step(backing: &Backing) -> Option<(UpkeepStep, &WrittenForkRecord)> {
    // Without its session's file, a fork may be all that is left of the conversation.
    if !matches!(backing, Backing::Followed(_)) || backing.transcript().is_none() {
        return None;
    }
    let conversation = backing.conversation();
    let latest = conversation.forks.newest_first().find(|file| !file.path.as_os_str().is_empty())?;
    if fork_file::staging_path(&latest.path).exists() {
        return Some((UpkeepStep::Publish, latest));
    }
    // Such a fork may hold words that the user has since removed.
    let is_stale = |file: &&WrittenForkRecord| backing.is_edited() || conversation.forks.is_older_than_edit(file);
    if let Some(file) = conversation.forks.of_command_line().find(is_stale) {
        return Some((UpkeepStep::Remove, file));
    }
    let is_imported = |file: &WrittenForkRecord| fork_file::imported(&file.conversation).is_some();
    let lacks_pins =
        |file: &WrittenForkRecord| file.pins != conversation.pins || file.workflow != conversation.workflow;
    let Some(file) = conversation.forks.pending() else {
        let is_waiting = latest.kind == WrittenForkKind::Finished && file::size(&latest.path) == Some(latest.bytes);
        return (is_waiting && lacks_pins(latest) && !is_imported(latest)).then_some((UpkeepStep::PassOnPins, latest));
    };
    let (then, now) = (file.made_from, writer::session_version(backing));
    // Each refresh stores the whole past, so it waits for the end of the agent's turn.
    let last = conversation.unsummarised().iter().rev().map(|message| &message.header).find(|it| !it.is_instruction());
    let turn_has_ended = last.is_some_and(|last| last.is_reply() && last.calls.is_empty());
    let follows_turns = now.transcript_bytes <= LARGEST_SESSION_REFRESHED_UNASKED;
    let step = match file::size(&file.path) {
        _ if is_imported(file) => UpkeepStep::NoteResumed,
        None => UpkeepStep::Release,
        Some(size) if size != file.bytes => UpkeepStep::NoteResumed,
        _ if backing.without_pending_fork().is_none() => UpkeepStep::Remove,
        _ if lacks_pins(file) || then.pending_rewrites != now.pending_rewrites => UpkeepStep::Refresh,
        _ if then.messages_hash != now.messages_hash && turn_has_ended && follows_turns => UpkeepStep::Refresh,
        _ => return None,
    };
    Some((step, file))
}

fn publish_staged(file: &WrittenForkRecord) -> Result<()> {
    // Otherwise it is a later version, whose past was never stored.
    if !writer::is_unchanged(&WrittenForkRecord { path: fork_file::staging_path(&file.path), ..file.clone() }) {
        fork_file::abandon(&file.path);
        return Ok(());
    }
    fork_file::publish(
        &file.path,
        if file.kind == WrittenForkKind::Pending { IfFileExists::Replace } else { IfFileExists::Keep },
    )
}

/// A file that is in use is never written again. It stays the pending fork's only while it lacks nothing but pins.
fn refresh(backing: &mut Backing, services: &Services, file: WrittenForkRecord, existing: IfFileExists) -> Result<()> {
    let stored = StoredSession::read(&services.store, &key_of(backing, &file))?;
    if !removal::is_in_use(backing, services, &file) && stored.is_none_or(|fork| fork.overlay.is_empty()) {
        return writer::write(backing, services, ForkDestination::PendingAgain(Box::new(file), existing)).map(drop);
    }
    let (file, now) = (pass_on_pins(backing, services, file)?, writer::session_version(backing));
    let then = file.made_from;
    let is_current = (then.messages_hash, then.pending_rewrites) == (now.messages_hash, now.pending_rewrites);
    note(backing, services, if is_current { file } else { finished(file) }, None)
}

/// Repeats in the fork's log what the user has since changed of the session's pins and workflow.
fn pass_on_pins(backing: &Backing, services: &Services, file: WrittenForkRecord) -> Result<WrittenForkRecord> {
    let (pins, workflow) = (backing.conversation().pins.clone(), backing.conversation().workflow.clone());
    if (&pins, &workflow) == (&file.pins, &file.workflow) {
        return Ok(file);
    }
    let has = |pins: &[Pin], pin: &Pin| pins.iter().any(|other| other.text == pin.text);
    Backing::new(key_of(backing, &file)).write(&services.store, |fork| {
        let (fork, mut batch) = (fork.conversation(), EntryBatch::default());
        if fork.origin.is_none() {
            return Ok((batch, ()));
        }
        let removed = fork.pins.iter().filter(|pin| has(&file.pins, pin) && !has(&pins, pin));
        batch.entries.extend(removed.map(|pin| LogEntry::Unpinned(pin.id)));
        let mut last_id = fork.last_ids.pin;
        for pin in pins.iter().filter(|pin| !has(&file.pins, pin) && !has(&fork.pins, pin)) {
            last_id = last_id.next().max(pin.id);
            batch.entries.push(LogEntry::Pinned(Pin { id: last_id, ..pin.clone() }));
        }
        if workflow != file.workflow {
            batch.entries.push(LogEntry::Updated { options: fork.options.clone(), workflow: workflow.clone() });
        }
        Ok((batch, ()))
    })?;
    Ok(WrittenForkRecord { pins, workflow, ..file })
}

fn note(backing: &mut Backing, services: &Services, file: WrittenForkRecord, also: Option<LogEntry>) -> Result<()> {
    let entries = std::iter::once(LogEntry::ForkWritten(Arc::new(file))).chain(also).collect();
    backing.write(&services.store, |_| Ok((EntryBatch { entries, originals: Vec::new() }, ())))
}

fn finished(file: WrittenForkRecord) -> WrittenForkRecord {
    WrittenForkRecord { kind: WrittenForkKind::Finished, ..file }
}

fn key_of(backing: &Backing, file: &WrittenForkRecord) -> ConversationKey {
    ConversationKey { workspace: backing.log().key().workspace.clone(), name: file.conversation.clone() }
}
