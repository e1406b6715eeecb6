mod id;
mod original;
mod thread;
mod workflow;

pub use id::{CompactionId, MessageId, PinId, PreviewId};
pub use original::{Origin, Original};
pub use thread::{Source, Step, Thread};
pub use workflow::{Goal, Phase, Pin, Workflow};
