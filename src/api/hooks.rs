//! What an adapter inside a running agent asks of us, and what it is told.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::results::InlineImage;
use crate::conversation::{OriginalMessage, Trigger};

#[derive(Debug, Clone)]
pub struct HookRequest {
    pub session: HookSession,
    pub action: HookAction,
}

/// The running session that a request comes from.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HookSession {
    pub session_id: String,
    /// An agent makes the file only with the first message, and some sessions never have one.
    pub transcript_path: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    /// The model that `context_window` is for, as the transcript spells it.
    pub model: Option<String>,
    pub context_window: Option<u64>,
    /// The newest record that the agent holds. Its file can lag behind, so we wait until this is in it.
    pub last_record_id: Option<String>,
    /// As in [`WaitHookParams`].
    pub adapter_id: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum HookAction {
    Compact(CompactHookParams),
    Microcompact {
        trigger: Trigger,
        #[serde(default)]
        preview: bool,
    },
    /// The agent has compacted by itself, and can take a text of ours after its summary.
    Facts {
        max_tokens: Option<u64>,
        max_characters: Option<usize>,
    },
    /// The model called one of our tools.
    Tool {
        name: String,
        arguments: Value,
    },
    /// The user typed one of our commands.
    Command {
        name: String,
        arguments: String,
    },
    /// The user has just branched this session off another.
    Inherit {
        parent_transcript_path: PathBuf,
    },
    Status {
        used_tokens: Option<u64>,
    },
    /// A client's request waits, and the agent can carry it out now.
    Request,
    /// The agent has carried it out, or could not.
    RequestDone {
        error: Option<String>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WaitHookParams {
    pub session_id: String,
    /// A random text that an adapter makes when it is loaded.
    pub adapter_id: String,
    /// The agent's process, if that is not the one that started us.
    pub pid: Option<u32>,
    /// The request of which the adapter already knows.
    pub seen_request_id: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WaitHookReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// The adapter should not wait again.
    pub superseded: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactHookParams {
    pub trigger: Trigger,
    pub instructions: Option<String>,
    /// What the agent's model answered to the prompt of [`CompactHookReply::AskModel`].
    pub model_reply: Option<String>,
    /// Why it gave no answer.
    pub model_error: Option<String>,
    pub agents_cut: Option<AgentsCut>,
}

/// Where the tail begins, for an agent that chooses that itself.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum AgentsCut {
    /// After the last of these records.
    After(Vec<String>),
    /// There is no tail.
    End,
}

#[derive(Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum HookReply {
    Compact(CompactHookReply),
    Undo(UndoHookReply),
    Microcompact {
        results: Vec<ClearedResult>,
        /// Signed thinking after the first cleared result is no longer valid, and should be left out.
        drop_thinking: bool,
        /// For the user.
        message: String,
    },
    Status {
        text: String,
        /// Automatic microcompaction is on and the context is full enough, so it is worth asking.
        microcompaction_may_be_due: bool,
        /// How long an adapter should wait for a compaction before it takes us to hang.
        compaction_timeout_secs: u64,
        /// The pins and the workflow, or nothing. An adapter keeps this for the case that we are gone when the
        /// agent compacts.
        pins_text: String,
    },
    Tool(ToolOutput),
    Text {
        text: String,
    },
}

/// What the model gets from one of our tools.
#[derive(Debug, Serialize)]
pub struct ToolOutput {
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<InlineImage>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum CompactHookReply {
    Compacted {
        summary: String,
        /// The agent's own ids of the records in the tail, in order.
        kept_record_ids: Vec<String>,
        /// The tool calls in the tail, as a check for an agent whose hook does not promise record ids.
        kept_call_ids: Vec<String>,
        /// Results in the tail that the model has not read, and that are too long to stay whole.
        shortened_results: Vec<ClearedResult>,
        /// Signed thinking in the tail is no longer valid, and should be left out.
        drop_thinking: bool,
        tokens_before: u64,
        tokens_after: u64,
        warnings: Vec<String>,
    },
    /// The adapter puts this to the agent's model after the conversation, and asks again with the answer.
    AskModel {
        prompt: String,
    },
    Skipped {
        reason: String,
    },
}

/// The earlier context, with all that was said since. An agent's [`HookProtocol`] says how it gets there.
///
/// [`HookProtocol`]: crate::agents::hook_protocol::HookProtocol
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UndoHookReply {
    /// The summary with which that context begins. Without one it is the whole history.
    pub summary: Option<String>,
    #[serde(skip)]
    pub messages: Vec<RestoredMessage>,
    /// The records of the summaries that are taken back.
    pub undone_record_ids: Vec<String>,
    /// For the user.
    pub message: String,
}

#[derive(Debug)]
pub struct RestoredMessage {
    pub record_ids: Vec<String>,
    /// Its message is as the model should get it, so a result that stays cleared has its placeholder.
    pub original: OriginalMessage,
    /// The agent has replaced a result of it by a text of ours, which must go again.
    pub has_restored_result: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClearedResult {
    /// The first record of the message that holds the result.
    pub record_id: Option<String>,
    pub call_id: String,
    pub placeholder: String,
}

/// A tool for the model. Providers cache the prompt up to the tools, so these texts hold nothing that varies.
#[derive(Debug, Serialize)]
pub struct ToolDefinition {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

#[derive(Debug, Serialize)]
pub struct CommandDefinition {
    pub name: &'static str,
    pub description: &'static str,
}

pub fn recall_tool() -> ToolDefinition {
    ToolDefinition {
        name: "recall",
        description: "Reads earlier messages of this conversation that were summarised or cleared. Give `id` (such as m41, \
            from a summary or a [Compacted] result) for one message in full, or `query` to search them all. Use it before \
            you guess at earlier details or repeat slow work.",
        schema: json!({
            "type": "object",
            "properties": {
                "id": {"type": "string", "description": "A message id, such as m41."},
                "query": {"type": "string", "description": "Words, an identifier or a path to search for, as plain text."},
                "offset": {"type": "integer", "description": "With id: where to go on reading, from nextOffset."},
                "maxTokens": {"type": "integer", "description": "With id: the most to return."},
                "limit": {"type": "integer", "description": "With query: the most hits."},
            },
        }),
    }
}

pub fn tool_definitions() -> [ToolDefinition; 2] {
    let pin = ToolDefinition {
        name: "pin",
        description: "Keeps one short note word for word in every later summary of this conversation. Use it sparingly, \
            for a fact or a decision that would be costly to lose. The note is shown as yours, not as the user's.",
        schema: json!({
            "type": "object",
            "properties": {"text": {"type": "string", "description": "The note, in a sentence or two."}},
            "required": ["text"],
        }),
    };
    [recall_tool(), pin]
}

pub fn command_definitions() -> [CommandDefinition; 4] {
    [
        CommandDefinition { name: "pin", description: "Keep a text word for word in every later summary" },
        CommandDefinition { name: "unpin", description: "Remove a pin by its id, such as p1" },
        CommandDefinition { name: "pins", description: "List the pins" },
        CommandDefinition { name: "phase", description: "Show or set the phase of the work, which steers the summary" },
    ]
}
