//! Messages as a program keeps them: a list, a whole request, or one message a line.

mod read;
mod write;

pub use read::{List, Shape};
pub use write::render;
