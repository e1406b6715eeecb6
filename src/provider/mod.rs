//! Calls to models over HTTP.

mod connections;
mod endpoint;
mod failure;
mod http;
mod settings;
mod too_long;

pub use failure::editor_failure;
pub use http::HttpModel;
pub use settings::{Api, ProviderSettings};
