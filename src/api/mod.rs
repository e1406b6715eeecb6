//! What the protocol's methods take and return, whichever front end carries them.

pub mod params;
pub mod results;
