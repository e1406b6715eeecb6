//! Puts the adapters into the agents, keeps them up to date, checks them and takes them out again.
//!
//! Everything here blocks, and knows no transport.

mod binary;
mod doctor;
mod files;
mod installer;
mod last_call;
mod manifest;
mod offers;
mod programs;
pub mod report_text;
mod target;
mod uninstaller;

pub use binary::lasting_path;
pub use doctor::{AdapterState, DoctorReport, doctor};
pub use installer::{InstallReport, follow_upgrade, install};
pub use last_call::record_call;
pub use offers::{SetupState, record_offer, setup_state};
pub use target::installable_agent_names;
pub use uninstaller::{UninstallReport, uninstall};
