//! What makes two messages the same: role, content and call ids, but not key order, cache hints
//! or thinking. Fingerprints are stored, so a change here needs a migration.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::view::MessageView;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// All but the content of results, which microcompaction may replace.
    pub shape: u64,
    pub results: u64,
}

impl Fingerprint {
    pub(super) fn of(view: &MessageView) -> Self {
        let mut shape =
            [&view.text, &view.aside].iter().fold(view.opaque_hash ^ view.role as u64, |hash, text| mix(hash, text));
        for call in &view.calls {
            shape = mix_value(mix(mix(shape, &call.id), &call.name), &call.arguments);
        }
        let shape = view.results.iter().fold(shape, |hash, result| mix(hash, &result.call_id));
        let results = view.results.iter().fold(0, |hash, result| mix(hash ^ result.opaque_tokens, &result.text));
        Self { shape, results }
    }
}

fn mix(hash: u64, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), hash)
}

fn mix_value(hash: u64, value: &Value) -> u64 {
    match value {
        Value::String(text) => mix(hash, text),
        // Lua writes an empty object as `[]`, so the two hash alike.
        Value::Array(items) => items.iter().fold(hash, mix_value),
        Value::Object(fields) => {
            fields.iter().fold(hash, |sum, (key, value)| sum.wrapping_add(mix_value(mix(hash, key), value)))
        }
        Value::Number(number) => mix(hash, &number.as_f64().unwrap_or_default().to_string()),
        other => mix(hash, &other.to_string()),
    }
}
