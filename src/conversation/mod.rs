//! A conversation is an append-only log, and its state is a pure function of the entries. This
//! module does no I/O.

mod adapter_records;
mod agent_request;
mod agent_window;
mod append;
mod branch;
mod branch_entries;
mod calibration;
mod context_message;
mod entry;
mod fork_files;
mod fork_start;
mod growth;
mod header;
mod history;
mod id;
mod meter;
mod numbering;
mod original;
pub mod overlay;
mod pasted_summary;
pub mod placeholder;
mod revision;
mod rewrites;
mod size;
mod source;
mod state;
mod sync;
mod tool_event;
mod user_edits;
mod workflow;

pub use adapter_records::{ReportedWindow, ResultClearedByAgent};
pub use agent_request::{AgentRequest, RequestState, RequestedRewrite, TrackedRequest};
pub use agent_window::AgentWindow;
pub use append::{IncomingMessages, plan_append};
pub use branch::{ActiveBranch, BranchStep};
pub use branch_entries::plan_branch;
pub use context_message::ContextMessage;
pub use entry::{
    Compaction, CompactionMeta, ConversationOptions, EntryBatch, LogEntry, Microcompaction, Preview, RewriteInAgent,
    ShortenedResult, SummariserKind, Trigger,
};
pub use fork_files::{ForkOrigin, SessionVersion, WrittenForkKind, WrittenForkRecord};
pub use growth::{AddedMessages, IncrementalBranchReader};
pub use header::{MessageFlag, MessageHeader};
pub use id::{CompactionId, MessageId, PinId, PreviewId};
pub use meter::TokenBreakdown;
pub use numbering::{FileIdMap, FileMessages, MessageKey, NumberingUpdate, StoredNumbering};
pub use original::{MessageOrigin, OriginalMessage};
pub use pasted_summary::FACTS_LABEL;
pub use placeholder::SHORTENING_NOTE_TOKENS;
pub use revision::SummarisedSpan;
pub use rewrites::{AgentRewrite, RewriteAuthor};
pub use size::{RawSize, TokensByRole};
pub use source::ConversationSource;
pub use state::{ContextItem, Conversation};
pub use sync::plan_sync;
pub use tool_event::{NestedCall, NestedCallStatus, ToolEvent};
pub use user_edits::{Deletion, EntryName, UserEdits};
pub use workflow::{Goal, MODEL_PINS_HEADING, PINS_HEADING, Phase, Pin, RECALL_HEADING, WORKFLOW_HEADING, Workflow};
