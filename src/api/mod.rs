//! What the protocol's methods take and return, whichever front end carries them.

pub mod agents;
pub mod editor;
pub mod events;
pub mod hooks;
pub mod params;
pub mod results;
pub mod usage;
