//! Messages in their providers' own JSON.
//!
//! A format gives a neutral, read-only [`MessageView`] of a message and makes a few small edits.
//! Nothing is translated. To add a format, implement `MessageFormat` in a new file and list it in
//! `registry.rs`.

mod anthropic;
mod attachments;
mod content;
mod edits;
mod fingerprint;
mod injected;
mod interface;
mod link;
mod maker;
mod media;
mod message;
mod native;
mod openai;
mod pi;
mod registry;
mod report;
mod responses;
#[cfg(test)]
mod stored_fingerprints;
mod view;
pub mod wrappers;

pub use attachments::{Attachment, attachments};
pub use edits::{drop_cache_hints, drop_thinking};
pub use fingerprint::Fingerprint;
pub use interface::Problem;
pub use link::{Link, LinkKind};
pub use maker::{ModelMaker, accepts_thinking_after_rewrite};
pub use media::MediaCost;
pub use message::Message;
pub use registry::{Format, SUMMARY_TITLE, SUPPLEMENT_TITLE};
pub use report::UsageReport;
pub use view::{InstructionScope, MessageView, Role, TokenCost, ToolCall, ToolResult};
