use jiff::Timestamp;
use serde_json::Value;

use super::Shape;
use crate::agents::fork::{self, Fork, ForkMessage, Part};
use crate::agents::record;
use crate::format::Format;

/// The fork in the shape that its input had.
pub fn render(fork: &Fork, shape: &Shape) -> Vec<u8> {
    let written = |text: &str| fork.format.user_message(text, Timestamp::now().as_millisecond());
    let kept = |message: &ForkMessage| {
        let mut value = message.value();
        if fork.format == Format::Pi {
            record::zero_usage(&mut value);
        }
        value
    };
    // A prompt from outside the list was read as the first message, and stays in its field.
    let system = fork.system.iter().skip(shape.system_prompt().into_iter().count()).map(kept);
    let rest = fork.parts().into_iter().map(|part| match part {
        Part::Message(message) => kept(message),
        Part::Note(note) => written(&note),
    });
    let messages = system.chain(fork.summary.as_deref().map(written)).chain(rest);
    let document: Value = match shape {
        Shape::Lines => return fork::lines(messages),
        Shape::List => messages.collect(),
        Shape::Request { fields, key } => {
            let mut fields = fields.clone();
            fields.shift_remove("usage");
            fields.insert(key.clone(), messages.collect());
            fields.into()
        }
    };
    format!("{document:#}\n").into_bytes()
}
