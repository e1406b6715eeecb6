//! What the log knows of a message without its text: enough to meter, cut and match it.

use serde::{Deserialize, Serialize};

use super::{MessageId, Origin, Original};
use crate::format::{Cost, Fingerprint, Role};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Header {
    pub id: MessageId,
    pub role: Role,
    pub time: Option<i64>,
    pub fingerprint: Fingerprint,
    pub cost: Cost,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traits: Vec<Trait>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<CallMark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<ResultMark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Trait {
    UserWords,
    Summary,
    SignedThinking,
    OnlyThinks,
    LeadsReply,
    Unsent,
    CacheHint,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallMark {
    pub id: String,
    pub tool: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ResultMark {
    pub call: String,
    /// No error, and of a shape that can hold a placeholder.
    pub clearable: bool,
    /// The length of the text, and one for each token of a picture.
    pub length: u64,
}

impl Header {
    pub fn of(original: &Original) -> Self {
        let view = &original.message.view;
        let traits = [
            (Trait::UserWords, original.user_words().is_some()),
            (Trait::Summary, original.origin == Origin::Summary),
            (Trait::SignedThinking, view.signed_thinking),
            (Trait::OnlyThinks, view.only_thinks()),
            (Trait::LeadsReply, view.leads_reply),
            (Trait::Unsent, view.unsent),
            (Trait::CacheHint, view.cache_hint),
        ];
        let results = view.results.iter().map(|result| ResultMark {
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
            traits: traits.into_iter().filter_map(|(name, holds)| holds.then_some(name)).collect(),
            calls: view.calls.iter().map(|call| CallMark { id: call.id.clone(), tool: call.name.clone() }).collect(),
            results: results.collect(),
        }
    }

    pub fn is(&self, name: Trait) -> bool {
        self.traits.contains(&name)
    }
}
