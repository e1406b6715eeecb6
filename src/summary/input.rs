//! What a summary is made from.

use crate::conversation::{ConversationSource, OriginalMessage, Workflow};

pub struct SummaryInput {
    /// Whose tools the messages call.
    pub source: ConversationSource,
    /// Every original before the cut, from the conversation's first message.
    pub history: Vec<OriginalMessage>,
    /// The opening of the agent's last own compaction.
    pub inherited: Vec<OriginalMessage>,
    /// What stays in the context. It is never quoted, since the host may still edit it.
    pub tail: Vec<OriginalMessage>,
    /// The workspace's folder.
    pub folder: Option<String>,
    pub workflow: Workflow,
    pub instructions: Option<String>,
}
