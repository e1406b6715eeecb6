//! The list of message formats.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::interface::{MessageFormat, Problem};
use super::view::{InstructionScope, MessageView, Role};
use super::{anthropic, content, openai, pi, responses};

/// The first line of our summaries, by which we know one that comes back in a file.
pub const SUMMARY_TITLE: &str = "# Summary of the conversation so far";
/// The first line of what we add after a summary that an agent wrote.
pub const SUPPLEMENT_TITLE: &str = "# Facts from before the compaction";

/// Where two formats recognise a message, the later one wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Openai,
    Anthropic,
    Responses,
    Pi,
}

impl Format {
    fn implementation(self) -> &'static dyn MessageFormat {
        match self {
            Self::Openai => &openai::ChatCompletions,
            Self::Anthropic => &anthropic::AnthropicMessages,
            Self::Responses => &responses::ResponsesItems,
            Self::Pi => &pi::PiMessages,
        }
    }

    pub fn name(self) -> &'static str {
        self.implementation().name()
    }

    pub fn view(self, message: &Value) -> Result<MessageView, Problem> {
        if !message.is_object() {
            return Err("a message must be an object".into());
        }
        let mut view = self.implementation().view(message)?;
        view.summary |= view.role == Role::User && view.text.starts_with(SUMMARY_TITLE);
        // A later summary has the pins and the facts anew, so this must not outlast it as an instruction does.
        if view.role == Role::System && view.text.starts_with(SUPPLEMENT_TITLE) {
            view.scope = Some(InstructionScope::Turn);
        }
        view.cache_hint = content::has_cache_hint(message);
        Ok(view)
    }

    /// The format that some message's shape gives away. Plain text messages fit every format.
    pub fn recognise(messages: &[Value]) -> Option<Self> {
        messages.iter().find_map(|message| {
            Self::value_variants().iter().copied().rfind(|format| format.implementation().recognises(message))
        })
    }

    /// A user message that holds `text`.
    pub fn user_message(self, text: &str, time: i64) -> Value {
        self.implementation().user_message(text, time)
    }

    /// The definition of a tool whose arguments follow the JSON Schema `schema`.
    pub fn tool(self, name: &str, description: &str, schema: &Value) -> Value {
        self.implementation().tool_definition(name, description, schema)
    }

    /// True if a system message after the prompt must stand between a user's message and a reply.
    pub fn system_messages_follow_user(self) -> bool {
        self.implementation().system_messages_follow_user()
    }

    /// Replaces the content of the message's `index`th result by `text`.
    pub fn replace_result(self, message: &mut Value, index: usize, text: &str) {
        self.implementation().replace_result(message, index, text);
    }
}
