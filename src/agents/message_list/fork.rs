use jiff::Timestamp;
use serde_json::Value;

use super::request;
use crate::agents::files::record;
use crate::agents::files::record_session::FileShape;
use crate::agents::fork::{ForkMessage, ForkPart, UnwrittenFork};
use crate::format::Format;

/// The fork in the shape that its input had.
pub fn render_fork(fork: &UnwrittenFork, shape: &FileShape) -> Vec<u8> {
    let written = |text: &str| fork.format.user_message(text, Timestamp::now().as_millisecond());
    let kept = |message: &ForkMessage| {
        let mut value = message.value();
        if fork.format == Format::Pi {
            record::zero_usage(&mut value);
        }
        value
    };
    // A prompt from outside the list was read as the first message, and stays in its field.
    let system = fork.system.iter().skip(request::system_prompt(shape).into_iter().count()).map(kept);
    let rest = fork.parts().into_iter().map(|part| match part {
        ForkPart::Message(message) => kept(message),
        ForkPart::Note(note) => written(&note),
    });
    let messages = system.chain(fork.summary.as_deref().map(written)).chain(rest);
    let document: Value = match shape {
        FileShape::Lines => return record::to_lines(messages),
        FileShape::List => messages.collect(),
        FileShape::Object { fields, key } => {
            let mut fields = fields.clone();
            fields.shift_remove("usage");
            fields.insert(key.clone(), messages.collect());
            fields.into()
        }
    };
    format!("{document:#}\n").into_bytes()
}
