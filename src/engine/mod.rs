//! Keeps conversations open and carries out requests on them. Every front end calls this module,
//! which knows no transport.

mod agent_presence;
pub mod agent_requests;
mod backing;
mod compactor;
mod follow;
mod forks;
pub mod handlers;
pub mod inside_agent;
mod limits;
pub mod methods;
mod open_conversation;
mod param_check;
mod queue;
mod registry;
mod services;
mod session_lookup;
mod unloading;
mod usage;

pub use compactor::RunControl;
pub use follow::WorkspaceFollowers;
pub use open_conversation::{ConversationQueue, OpenConversation};
pub use registry::{DEFAULT_CONVERSATION, Engine};
pub use services::{EditorModels, EngineMode, blocking};
