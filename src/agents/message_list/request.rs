//! The fields of a request, around its messages.

use serde_json::Value;

use crate::agents::files::record_session::FileShape;
use crate::format::Format;

pub fn field<'a>(shape: &'a FileShape, name: &str) -> Option<&'a Value> {
    match shape {
        FileShape::Object { fields, .. } => fields.get(name).filter(|value| !value.is_null()),
        _ => None,
    }
}

/// The system prompt of the APIs that keep it outside the list.
pub fn system_prompt(shape: &FileShape) -> Option<&Value> {
    let prompt = field(shape, "system").or_else(|| field(shape, "instructions"))?;
    if prompt.is_string() || prompt.is_array() { Some(prompt) } else { None }
}

/// The format that the fields suggest, for messages that fit every format.
pub fn format(shape: &FileShape) -> Format {
    match shape {
        FileShape::Object { key, .. } if key == "input" => Format::Responses,
        _ if field(shape, "system").is_some() => Format::Anthropic,
        _ => Format::default(),
    }
}
