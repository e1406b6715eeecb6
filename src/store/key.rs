//! What names a conversation.

#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ConversationKey {
    /// The URI of the folder's canonical path.
    pub workspace: String,
    #[serde(rename = "conversation")]
    pub name: String,
}
