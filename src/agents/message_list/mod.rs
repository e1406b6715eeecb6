//! Messages as a program keeps them: a list, a whole request, or one message a line.

mod fork;
mod read;
mod request;

pub use fork::render_fork;
pub use read::MessageListFile;
