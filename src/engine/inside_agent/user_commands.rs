//! The commands that the user can type inside an agent.

use clap::ValueEnum;

use crate::api::params::{PinParams, UnpinParams, UpdateParams};
use crate::conversation::{Phase, Pin};
use crate::engine::OpenConversation;
use crate::engine::handlers::{pins, workflow};
use crate::error::{Error, ErrorKind, Result};
use crate::text;

/// A list shows this much of each pin.
const SHOWN_BYTES: usize = 300;

/// Returns the text that the user is shown.
pub fn run(open: &mut OpenConversation, name: &str, arguments: &str) -> Result<String> {
    match (name, arguments) {
        ("pins", _) | ("pin" | "unpin", "") => Ok(list_pins(&open.conversation().pins)),
        ("pin", text) => {
            let pinned = pins::pin(open, PinParams { text: text.to_owned(), by_model: false })?;
            Ok(format!("Pinned as {}. Every later summary will hold it.", pinned.id))
        }
        ("unpin", id) => match pins::unpin(open, UnpinParams { id: id.to_owned() }) {
            Err(Error::Failed { kind: ErrorKind::NotFound, .. }) => {
                Ok(format!("There is no pin with this id.\n{}", list_pins(&open.conversation().pins)))
            }
            unpinned => unpinned.map(|()| "Unpinned. The next summary will not hold it.".to_owned()),
        },
        ("phase", wanted) => phase(open, wanted),
        _ => Err(Error::invalid("name", "expected pin, unpin, pins or phase")),
    }
}

fn list_pins(pins: &[Pin]) -> String {
    if pins.is_empty() {
        return "There are no pins. To keep a text in every later summary, give it to the pin command.".to_owned();
    }
    let line = |pin: &Pin| {
        let author = if pin.by_model { " (by the model)" } else { "" };
        format!("{}{author}  {}", pin.id, text::one_line(&pin.text, SHOWN_BYTES))
    };
    pins.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn phase(open: &mut OpenConversation, wanted: &str) -> Result<String> {
    if let Ok(phase) = Phase::from_str(&wanted.replace([' ', '-'], "_"), true) {
        workflow::update(open, UpdateParams { phase: Some(Some(phase)), ..UpdateParams::default() })?;
        return Ok(format!("The phase is now {}.", phase.name()));
    }
    let names: Vec<&str> = Phase::value_variants().iter().map(|phase| phase.name()).collect();
    let problem = if wanted.is_empty() { "" } else { "There is no such phase. " };
    Ok(format!(
        "{problem}The phase is {}. The phases are {}.",
        open.conversation().workflow.phase.name(),
        names.join(", ")
    ))
}
