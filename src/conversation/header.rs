//! What the log knows of a message without its text: enough to meter, cut and match it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{MessageId, MessageOrigin, OriginalMessage};
use crate::format::{Fingerprint, InstructionScope, Link, ModelMaker, Role, TokenCost};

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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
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
    /// The message itself names Claude as the author of its thinking.
    ThinkingByClaude,
    /// The items after it may belong to it, though no id says so.
    BindsNext,
    /// Its role is the assistant's, but the host wrote it.
    FromHost,
    /// An instruction that holds until the next user message.
    TurnScoped,
    /// An instruction that must outlast every compaction, whatever its size.
    Lasting,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallHeader {
    pub id: String,
    pub tool: Arc<str>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ResultHeader {
    pub call: String,
    /// No error, and of a shape that can hold a placeholder.
    pub clearable: bool,
    /// Set for a result that can be shortened though it cannot be cleared, such as an error.
    #[serde(default, rename = "shortenable", skip_serializing_if = "std::ops::Not::not")]
    pub only_shortenable: bool,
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
            (MessageFlag::ThinkingByClaude, view.signed_thinking && view.maker == ModelMaker::Anthropic),
            (MessageFlag::BindsNext, view.binds_next),
            (
                MessageFlag::FromHost,
                view.from_host || (view.role == Role::Assistant && original.origin == MessageOrigin::Host),
            ),
            (MessageFlag::TurnScoped, view.scope == Some(InstructionScope::Turn)),
            (MessageFlag::Lasting, view.scope == Some(InstructionScope::Conversation)),
        ];
        let results = view.results.iter().map(|result| {
            let clearable = result.clearable && !original.failed(result);
            ResultHeader {
                call: result.call_id.clone(),
                clearable,
                only_shortenable: result.shortenable && !clearable,
                length: result.text.len() as u64 + result.opaque_tokens,
            }
        });
        Self {
            id: original.id,
            role: view.role,
            time: original.time,
            fingerprint: original.message.fingerprint(),
            cost: original.message.cost().clone(),
            flags: flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).collect(),
            calls: view
                .calls
                .iter()
                .map(|call| CallHeader { id: call.id.clone(), tool: call.name.as_str().into() })
                .collect(),
            results: results.collect(),
            links: view.links.clone(),
        }
    }

    pub fn is(&self, flag: MessageFlag) -> bool {
        self.flags.contains(&flag)
    }

    /// True for what the model wrote and gets back. It has read all that precedes such a message.
    pub fn is_reply(&self) -> bool {
        let exceptions = [MessageFlag::Unsent, MessageFlag::FromHost, MessageFlag::OutOfContext];
        self.role == Role::Assistant && !self.flags.iter().any(|flag| exceptions.contains(flag))
    }

    /// True for a system message, and for an item that changes tools or settings.
    pub fn is_instruction(&self) -> bool {
        self.role == Role::System || self.is(MessageFlag::Lasting)
    }
}
