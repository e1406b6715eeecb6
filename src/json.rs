//! JSON as editors and agents really write it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{DeserializeOwned, Deserializer};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::text::pattern;

pub const MAX_NESTING: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("JSON is nested deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    #[error("invalid JSON: {0}")]
    Syntax(serde_json::Error),
}

/// Parses JSON. A cut UTF-8 character or half a surrogate pair becomes U+FFFD.
pub fn parse(bytes: &[u8]) -> Result<Value, ParseError> {
    let parsed = serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(bytes))));
    match parsed {
        Ok(value) if deeper_than(&value, MAX_NESTING) => Err(ParseError::TooDeep),
        Ok(value) => Ok(value),
        // serde_json gives its own depth limit no error code.
        Err(error) if error.to_string().starts_with("recursion limit") => Err(ParseError::TooDeep),
        Err(error) => Err(ParseError::Syntax(error)),
    }
}

/// Reads `value` as a `T`. An error names the field, below `root`.
pub fn typed<T: DeserializeOwned>(root: &str, value: Value) -> Result<T> {
    deserialize(root, value)
}

/// As [`typed`], from something that wraps a value.
pub fn deserialize<T: DeserializeOwned>(
    root: &str,
    value: impl for<'de> Deserializer<'de, Error = serde_json::Error>,
) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let field = match (root, error.path().to_string()) {
            ("", path) if path == "." => "params".to_owned(),
            ("", path) => path,
            (root, path) if path == "." => root.to_owned(),
            (root, path) => format!("{root}.{}", path.trim_start_matches('.')),
        };
        Error::invalid(field, without_rust_type(&error.inner().to_string()))
    })
}

/// serde says what it expected by the name of a Rust type, which means nothing to someone who edits settings.
fn without_rust_type(problem: &str) -> String {
    let Some((found, expected)) = problem.rsplit_once(", expected ") else { return problem.to_owned() };
    let expected = match expected {
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        _ if expected == "a map" || expected.starts_with("struct ") => "an object",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}

/// The `type` by which records and content blocks tell what they are, or "".
pub fn kind(value: &Value) -> &str {
    value["type"].as_str().unwrap_or_default()
}

/// Every string in `value`, in order.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn deeper_than(value: &Value, levels: usize) -> bool {
    let too_deep = |inner| deeper_than(inner, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(too_deep),
        Value::Object(fields) => levels == 0 || fields.values().any(too_deep),
        _ => false,
    }
}

fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let half = "[0-9a-fA-F]{2}";
        pattern(&format!(r"\\\\|\\u[dD][89abAB]{half}\\u[dD][c-fC-F]{half}|(\\u[dD][89a-fA-F]{half})"))
    });
    ESCAPE.replace_all(text, |found: &Captures| match found.get(1) {
        Some(_) => r"\ufffd".to_owned(),
        None => found[0].to_owned(),
    })
}

/// Our own types always serialise.
pub fn value(of: &impl serde::Serialize) -> Value {
    serde_json::to_value(of).unwrap_or_default()
}

/// Lua writes an empty table as `[]`, whether a list or an object was meant.
pub fn is_empty_table(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
}
