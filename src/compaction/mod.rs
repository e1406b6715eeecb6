pub mod secrets;
pub mod sections;
