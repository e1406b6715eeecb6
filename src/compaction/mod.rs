pub mod model;
pub mod notes;
pub mod secrets;
pub mod sections;
