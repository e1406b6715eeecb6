//! Finds the id of a request that cannot be parsed as a whole, so that its sender stops waiting.
//!
//! A fault is nearly always inside the params, and the id stands either before or after them.

use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use tower_lsp::jsonrpc::Id;

pub fn in_message(message: &[u8]) -> Id {
    before_fault(message).unwrap_or_else(|| after_params(message))
}

/// Reads fields until the JSON breaks or ends. `start` may be only the start of a message.
pub fn before_fault(start: &[u8]) -> Option<Id> {
    let mut id = None;
    let _ = serde_json::Deserializer::from_slice(start).deserialize_map(IdVisitor(&mut id));
    id
}

/// Reads the fields between the last two closing braces. `end` may be only the end of a message.
pub fn after_params(end: &[u8]) -> Id {
    let fields = end.rsplit(|byte| *byte == b'}').nth(1).unwrap_or_default();
    before_fault(&[br#"{"params":0"#, fields, b"}"].concat()).unwrap_or(Id::Null)
}

/// Writes the id out at once, because a later error discards a visitor's result.
struct IdVisitor<'a>(&'a mut Option<Id>);

impl<'de> Visitor<'de> for IdVisitor<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "id" => *self.0 = Some(fields.next_value()?),
                // This is an answer, whose id is one of ours and means nothing to the client.
                "result" | "error" => {
                    *self.0 = Some(Id::Null);
                    break;
                }
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
