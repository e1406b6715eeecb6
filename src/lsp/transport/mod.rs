//! Frames in and out, and what we do in place of tower-lsp's own loop.

pub mod cancellation;
pub mod errors;
pub mod frames;
mod incoming;
pub mod main_loop;
pub mod output;
mod request_id;
