//! What the log knows of a message without its text: enough to meter, cut and match it.

use serde::{Deserialize, Serialize};

use super::{MessageId, MessageOrigin, OriginalMessage};
use crate::format::{Fingerprint, Role, TokenCost};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MessageHeader {
    pub id: MessageId,
    pub role: Role,
    pub time: Option<i64>,
    pub fingerprint: Fingerprint,
    pub cost: TokenCost,
    #[serde(rename = "traits", skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<MessageFlag>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<CallHeader>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<ResultHeader>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MessageFlag {
    UserWords,
    Summary,
    SignedThinking,
    OnlyThinks,
    LeadsReply,
    Unsent,
    CacheHint,
    /// An agent has lost the message from its context.
    OutOfContext,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallHeader {
    pub id: String,
    pub tool: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ResultHeader {
    pub call: String,
    /// No error, and of a shape that can hold a placeholder.
    pub clearable: bool,
    /// The length of the text, and one for each token of a picture.
    pub length: u64,
}

impl MessageHeader {
    pub fn of(original: &OriginalMessage) -> Self {
        let view = &original.message.view;
        let flags = [
            (MessageFlag::UserWords, original.user_words().is_some()),
            (MessageFlag::Summary, original.origin == MessageOrigin::Summary),
            (MessageFlag::SignedThinking, view.signed_thinking),
            (MessageFlag::OnlyThinks, view.only_thinks()),
            (MessageFlag::LeadsReply, view.leads_reply),
            (MessageFlag::Unsent, view.unsent),
            (MessageFlag::CacheHint, view.cache_hint),
        ];
        let results = view.results.iter().map(|result| ResultHeader {
            call: result.call_id.clone(),
            clearable: result.clearable && !original.failed(result),
            length: result.text.len() as u64 + result.opaque_tokens,
        });
        Self {
            id: original.id,
            role: view.role,
            time: original.time,
            fingerprint: original.message.fingerprint(),
            cost: original.message.cost().clone(),
            flags: flags.into_iter().filter_map(|(name, holds)| holds.then_some(name)).collect(),
            calls: view.calls.iter().map(|call| CallHeader { id: call.id.clone(), tool: call.name.clone() }).collect(),
            results: results.collect(),
        }
    }

    pub fn is(&self, name: MessageFlag) -> bool {
        self.flags.contains(&name)
    }
}
