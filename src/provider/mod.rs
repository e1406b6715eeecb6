//! Calls to models.

mod settings;

pub use settings::{Api, ProviderSettings};
