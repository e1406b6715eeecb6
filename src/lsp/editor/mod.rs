//! What the VS Code and Neovim clients share: the words on the screen, when a notice is shown, and which agent runs in
//! which terminal. A client shows what it gets from here, and forwards the user's clicks.

mod description;
mod due_record;
mod methods;
mod replies;
mod terminals;
mod user_request;
mod watcher;

pub use methods::{METHODS, answer};
pub use user_request::reporting;
pub use watcher::Watcher;
