//! Writes a summary from the messages that it is given. It knows neither the store nor the queues.
//!
//! `facts` reads the history, `sections` words the facts as the entries of a `draft`, and the `allocator` decides by
//! their `weights` which entries appear and how much each may quote.

mod allocator;
pub mod builtin;
mod draft;
pub mod edits;
mod excerpt;
mod facts;
pub mod frame;
mod input;
pub mod model;
pub mod notes;
pub mod sections;
mod supplement;
mod weights;

pub use input::SummaryInput;
pub use supplement::{SupplementLimits, supplement};
