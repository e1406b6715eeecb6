//! Runs compactions: by request, when they are due, and ahead of time. Start reading at `full.rs`.

pub mod automatic;
mod backoff;
mod first_pass;
pub mod full;
pub mod memory_flush;
pub mod micro;
mod model_choice;
mod model_summariser;
pub mod proposal;
pub mod snapshot;
mod state;
mod status;

pub use full::RunControl;
pub use state::Compactor;
