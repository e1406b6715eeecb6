//! A command's result in both of its forms.

use serde::Serialize;
use serde_json::Value;

use crate::json;

pub struct Printable {
    pub json: Value,
    pub plain: String,
}

pub fn printable<T: Serialize>(result: &T, plain: impl FnOnce(&T) -> String) -> Option<Printable> {
    Some(Printable { json: json::value(result), plain: plain(result) })
}
