//! Pins: texts that every later summary holds word for word.

use crate::api::params::{PinParams, UnpinParams};
use crate::api::results::PinResult;
use crate::conversation::{EntryBatch, LogEntry, Pin};
use crate::engine::OpenConversation;
use crate::error::{Error, ErrorKind, Result};
use crate::text::grouped;
use crate::tokens;

pub fn pin(open: &mut OpenConversation, PinParams { text }: PinParams) -> Result<PinResult> {
    if text.trim().is_empty() {
        return Err(Error::invalid("text", "a pin needs some text"));
    }
    let (size, budget) = (tokens::count(&text), open.policy().pin_budget());
    open.write(|backing| {
        let conversation = backing.conversation();
        if let Some(same) = conversation.pins.iter().find(|pin| pin.text == text) {
            return Ok((EntryBatch::default(), PinResult { id: same.id }));
        }
        let total = size + conversation.pins.iter().map(|pin| tokens::count(&pin.text)).sum::<u64>();
        if total > budget {
            return Err(ErrorKind::TooLarge.error(format!(
                "The pins would take {} tokens, and the limit is a tenth of the window ({}). Pin less text, or unpin something.",
                grouped(total),
                grouped(budget)
            )));
        }
        let id = conversation.last_ids.pin.next();
        Ok((LogEntry::Pinned(Pin { id, text }).into(), PinResult { id }))
    })
}

pub fn unpin(open: &mut OpenConversation, UnpinParams { id }: UnpinParams) -> Result<()> {
    open.write(|backing| match backing.conversation().pins.iter().find(|pin| id.parse() == Ok(pin.id)) {
        Some(pin) => Ok((LogEntry::Unpinned(pin.id).into(), ())),
        None => Err(ErrorKind::NotFound.error("There is no pin with this id. `conversation/update` lists the pins.")),
    })
}
