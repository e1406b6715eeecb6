//! What each message format provides.

use serde_json::Value;

use super::view::MessageView;

/// What is wrong with a message. It names fields and never quotes text.
pub type Problem = String;

pub trait MessageFormat {
    /// The value of `format` in the protocol.
    fn name(&self) -> &'static str;

    /// True if the message has a shape that only this format has.
    fn recognises(&self, message: &Value) -> bool;

    /// Reads a message, which is known to be a JSON object.
    fn view(&self, message: &Value) -> Result<MessageView, Problem>;

    fn user_message(&self, text: &str, time: i64) -> Value;

    /// The definition of a tool whose arguments follow the JSON Schema `schema`.
    fn tool_definition(&self, name: &str, description: &str, schema: &Value) -> Value;

    /// True if a system message after the prompt must stand between a user's message and a reply.
    fn system_messages_follow_user(&self) -> bool {
        false
    }

    /// Replaces the content of the message's `index`th result by `text`.
    fn replace_result(&self, message: &mut Value, index: usize, text: &str);
}
