//! What a command prints when it is done.

use serde::Serialize;
use serde_json::Value;

use super::terminal;
use crate::error::Result;
use crate::json;

pub enum Reply {
    /// `--json` chooses between the two forms.
    Result { json: Value, text: String },
    /// Output that is the same with and without `--json`, such as a file's content.
    Bytes(Vec<u8>),
}

impl Reply {
    pub fn new(result: &impl Serialize, text: impl Into<String>) -> Self {
        Self::Result { json: json::value(result), text: text.into() }
    }

    /// Joins the replies of two steps. Bytes stand alone, since another program reads them.
    pub fn followed_by(self, next: Self) -> Self {
        match (self, next) {
            (Self::Result { mut json, text }, Self::Result { json: Value::Object(more), text: next_text }) => {
                if let Some(fields) = json.as_object_mut() {
                    fields.extend(more);
                }
                Self::Result { json, text: format!("{}\n\n{next_text}", text.trim_end()) }
            }
            (_, next) => next,
        }
    }

    pub fn print(&self, as_json: bool) -> Result<()> {
        match self {
            Self::Result { json, .. } if as_json => terminal::print_json(json),
            Self::Result { text, .. } => terminal::print(text),
            Self::Bytes(bytes) => terminal::write(bytes),
        }
    }
}
