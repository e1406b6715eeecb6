//! A message of any format.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde_json::Value;

use super::fingerprint::Fingerprint;
use super::interface::Problem;
use super::native::NativeJson;
use super::registry::Format;
use super::view::{MessageView, TokenCost};

/// A message's own JSON and what we read from it.
#[derive(Debug)]
pub struct Message {
    native: NativeJson,
    pub view: MessageView,
    cost: OnceLock<TokenCost>,
    fingerprint: OnceLock<Fingerprint>,
}

impl Message {
    pub fn new(format: Format, value: &Value) -> Result<Self, Problem> {
        let mut view = format.view(value)?;
        // A list starts with room for four, which adds up over a long file.
        view.calls.shrink_to_fit();
        view.results.shrink_to_fit();
        Ok(Self { native: NativeJson::new(value, &view), view, cost: OnceLock::new(), fingerprint: OnceLock::new() })
    }

    pub fn json(&self) -> Cow<'_, str> {
        self.native.json(&self.view)
    }

    pub fn value(&self) -> Value {
        // The text was written from a `Value`, so it always parses.
        serde_json::from_str(&self.json()).unwrap_or_default()
    }

    /// Counted on first use.
    pub fn cost(&self) -> &TokenCost {
        self.cost.get_or_init(|| self.view.cost())
    }

    pub fn fingerprint(&self) -> Fingerprint {
        *self.fingerprint.get_or_init(|| Fingerprint::of(&self.view))
    }
}
