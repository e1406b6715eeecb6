//! The commands `pin` and `unpin`.

use std::path::PathBuf;

use crate::agents::session_choice;
use crate::api::params::{PinParams, UnpinParams, UpdateParams};
use crate::cli::args::{PinArgs, TargetArgs, UnpinArgs};
use crate::cli::invocation::Invocation;
use crate::cli::operands::{OperandTextPurpose, Operands};
use crate::cli::reply::Reply;
use crate::cli::target::{Target, with_text_hint};
use crate::conversation::Pin;
use crate::engine::handlers::import::Persistence;
use crate::engine::handlers::{pins, workflow};
use crate::error::{Error, Result};

pub async fn pin(PinArgs { words, address, text }: PinArgs, invocation: &Invocation) -> Result<Reply> {
    let operands = Operands::split(
        words,
        &address,
        if text.is_some() { OperandTextPurpose::GivenByFlag } else { OperandTextPurpose::Pin },
    )?;
    let target = Target::choose(&TargetArgs { file: operands.file, address }, &invocation.engine)?;
    let queue = match target.open(invocation, Persistence::Stored).await {
        Err(error) if text.is_none() => return Err(with_text_hint(error, &target, "--text")),
        opened => opened?,
    };
    let Some(text) = text.or(operands.text) else {
        let stated = queue.call(|open| workflow::update(open, UpdateParams::default())).await?;
        return Ok(Reply::new(&stated, pin_list(&stated.pins)));
    };
    let by_model = session_choice::is_called_by_agent();
    let pinned = queue.call(move |open| pins::pin(open, PinParams { text, by_model })).await?;
    let mark = if by_model { ", and marked as the model's, since an agent ran this command" } else { "" };
    Ok(Reply::new(&pinned, format!("Pinned as {}{mark}.", pinned.id)))
}

pub async fn unpin(UnpinArgs { mut words, address, id }: UnpinArgs, invocation: &Invocation) -> Result<Reply> {
    let Some(id) = id.or_else(|| words.pop()) else {
        return Err(Error::invalid("ID", "name the pin, such as p1; `compaction-ls pin` lists them"));
    };
    if words.len() > 1 {
        return Err(Error::invalid("--id", "name one pin, either here or as the last word"));
    }
    let target = TargetArgs { file: words.pop().map(PathBuf::from), address };
    let queue = target.open(invocation, Persistence::Stored).await?;
    queue.call(|open| pins::unpin(open, UnpinParams { id })).await?;
    Ok(Reply::new(&(), "Unpinned."))
}

fn pin_list(pins: &[Pin]) -> String {
    if pins.is_empty() {
        return "There are no pins.".to_owned();
    }
    let line = |pin: &Pin| format!("{}{}  {}\n", pin.id, if pin.by_model { " (by the model)" } else { "" }, pin.text);
    pins.iter().map(line).collect()
}
