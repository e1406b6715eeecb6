//! Pins: texts that every later summary holds word for word.

use crate::api::params::{PinParams, UnpinParams};
use crate::api::results::PinResult;
use crate::conversation::{EntryBatch, LogEntry, Pin};
use crate::engine::OpenConversation;
use crate::error::{Error, ErrorKind, Result};
use crate::secrets;
use crate::text::{grouped, one_line};
use crate::tokens;

pub fn pin(open: &mut OpenConversation, PinParams { text, by_model }: PinParams) -> Result<PinResult> {
    if text.trim().is_empty() {
        return Err(Error::invalid("text", "a pin needs some text"));
    }
    // A model may repeat what a tool's output told it to. On one line its text cannot imitate a heading.
    let text = if by_model { one_line(&secrets::mask(&text), usize::MAX) } else { text };
    let (size, budget) = (tokens::count(&text), open.policy().pin_budget());
    open.write(|backing| {
        let conversation = backing.conversation();
        if let Some(same) = conversation.pins.iter().find(|pin| pin.text == text && (by_model || !pin.by_model)) {
            return Ok((EntryBatch::default(), PinResult { id: same.id }));
        }
        let total = size + conversation.pins.iter().map(|pin| tokens::count(&pin.text)).sum::<u64>();
        if by_model && total > budget / 2 {
            return Err(ErrorKind::TooLarge.error("There is no room for this pin. The rest is kept for the user's pins."));
        }
        if total > budget {
            return Err(ErrorKind::TooLarge.error(format!(
                "The pins would take {} tokens, and the limit is a tenth of the window ({}). Pin less text, or unpin something.",
                grouped(total),
                grouped(budget)
            )));
        }
        let id = conversation.last_ids.pin.next();
        Ok((LogEntry::Pinned(Pin { id, text, by_model }).into(), PinResult { id }))
    })
}

pub fn unpin(open: &mut OpenConversation, UnpinParams { id }: UnpinParams) -> Result<()> {
    open.write(|backing| match backing.conversation().pins.iter().find(|pin| id.parse() == Ok(pin.id)) {
        Some(pin) => Ok((LogEntry::Unpinned(pin.id).into(), ())),
        None => Err(ErrorKind::NotFound.error("There is no pin with this id. `conversation/update` lists the pins.")),
    })
}
