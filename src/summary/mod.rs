//! Writes a summary from the messages that it is given. It knows neither the store nor the queues.

pub mod builtin;
pub mod frame;
pub mod model;
pub mod notes;
pub mod secrets;
pub mod sections;
