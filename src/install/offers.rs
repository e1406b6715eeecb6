//! Whether an adapter is installed and, if not, whether an editor has offered that. All editors share this.

use std::io;
use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use super::target::InstallTarget;
use crate::error::Result;
use crate::{private, store};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetupState {
    Installed,
    NeverOffered,
    Offered,
    Declined,
}

/// A damaged record counts as none, since installing is what names and mends that.
pub fn setup_state(data: &Path, agent: &str) -> SetupState {
    if Manifest::load(data).is_ok_and(|manifest| manifest.installations.iter().any(|known| known.agent == agent)) {
        SetupState::Installed
    } else if mark_path(data, agent, "declined").exists() {
        SetupState::Declined
    } else if mark_path(data, agent, "offered").exists() {
        SetupState::Offered
    } else {
        SetupState::NeverOffered
    }
}

/// Returns whether this is the first offer. Of two editors that ask at the same time, only one is told so.
pub fn record_offer(data: &Path, agent: &str, declined: bool) -> Result<bool> {
    let agent = InstallTarget::named(agent)?.name;
    let _lock = Manifest::lock(data)?;
    write_marks(data, &agent, declined)
}

pub(super) fn write_marks(data: &Path, agent: &str, declined: bool) -> Result<bool> {
    let record = || -> io::Result<bool> {
        let offered = mark_path(data, agent, "offered");
        let is_first = !offered.exists();
        private::open(&offered)?;
        if declined {
            private::open(&mark_path(data, agent, "declined"))?;
        }
        Ok(is_first)
    };
    record().map_err(|error| store::cannot_write(data, &error))
}

fn mark_path(data: &Path, agent: &str, mark: &str) -> PathBuf {
    data.join("offers").join(format!("{agent}.{mark}"))
}
