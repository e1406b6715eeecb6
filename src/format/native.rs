//! A message's own JSON, less the text of its result.
//!
//! Results are most of a conversation, and the view holds them already.

use std::borrow::Cow;

use memchr::memmem;
use serde_json::Value;

use super::view::MessageView;

/// Leaving out a shorter text saves too little.
const LEAST_BYTES: usize = 256;

#[derive(Debug)]
pub struct NativeJson {
    json: Box<str>,
    /// Where the result's text belongs, as a JSON string.
    gap: Option<usize>,
}

impl NativeJson {
    pub fn new(value: &Value, view: &MessageView) -> Self {
        let json = to_json(value);
        let found = long_result(view).and_then(|text| Some((place_of(&text, &json)?, text)));
        match found {
            Some((at, text)) => Self { json: [&json[..at], &json[at + text.len()..]].concat().into(), gap: Some(at) },
            None => Self { json: json.as_str().into(), gap: None },
        }
    }

    /// `view` is the one that this was made with.
    pub fn json(&self, view: &MessageView) -> Cow<'_, str> {
        match self.gap.and_then(|at| Some((at, long_result(view)?))) {
            Some((at, text)) => [&self.json[..at], &text, &self.json[at..]].concat().into(),
            None => Cow::Borrowed(&self.json),
        }
    }
}

fn long_result(view: &MessageView) -> Option<String> {
    view.results.first().map(|result| &result.text).filter(|text| text.len() >= LEAST_BYTES).map(to_json)
}

/// Looks for the start alone, since preparing a search for all of a long text is slow.
fn place_of(text: &str, json: &str) -> Option<usize> {
    const START_BYTES: usize = 32;
    let (text, json) = (text.as_bytes(), json.as_bytes());
    memmem::find(json, text.get(..START_BYTES)?).filter(|at| json[*at..].starts_with(text))
}

/// Strings and values always serialise.
fn to_json(of: &impl serde::Serialize) -> String {
    serde_json::to_string(of).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::NativeJson;
    use crate::format::Format;

    #[test]
    fn the_json_comes_back_whether_or_not_a_result_was_left_out() {
        let text = "한국어 \"quoted\"\n\u{1}\\".repeat(40);
        let block = json!({"type": "text", "text": text});
        for (content, left_out) in [(json!(text), true), (json!([block]), true), (json!([block, block]), false)] {
            let value = json!({"role": "tool", "content": content, "tool_call_id": "1"});
            let view = Format::Openai.view(&value).unwrap();
            let native = NativeJson::new(&value, &view);
            assert_eq!(native.gap.is_some(), left_out);
            assert_eq!(native.json(&view), value.to_string());
        }
    }
}
