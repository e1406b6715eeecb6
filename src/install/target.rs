//! The agents that have an adapter.

use std::path::{Path, PathBuf};

use super::binary;
use crate::agents::AGENTS;
use crate::agents::adapter::{Adapter, AdapterSetup};
use crate::error::{Error, Result};
use crate::settings::AppPaths;

pub struct InstallTarget {
    pub name: String,
    pub display_name: &'static str,
    pub adapter: &'static dyn Adapter,
}

impl InstallTarget {
    pub fn all() -> Vec<Self> {
        let mut targets = Vec::new();
        for agent in AGENTS {
            if let Some(adapter) = agent.adapter() {
                let name = agent.source().name().to_owned();
                targets.push(Self { name, display_name: agent.display_name(), adapter });
            }
        }
        targets
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::all()
            .into_iter()
            .find(|target| target.name == name)
            .ok_or_else(|| Error::invalid("agent", format!("expected one of {}", installable_agent_names().join(", "))))
    }

    pub fn program_path(&self) -> Option<PathBuf> {
        which::which(self.adapter.program()).ok()
    }

    /// An agent that came with an editor's extension has a folder, but no program on `PATH`.
    pub fn is_present(&self) -> bool {
        self.adapter.agent_folder().is_some_and(|folder| folder.is_dir()) || self.program_path().is_some()
    }

    /// Agents pass little or another environment to what they start, so the command names our folders itself.
    pub fn setup(&self, agent_folder: &Path, paths: &AppPaths) -> AdapterSetup {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        AdapterSetup {
            agent_folder: agent_folder.to_owned(),
            binary_command: vec![
                text(&binary::stable_path(&paths.data)),
                "--home".to_owned(),
                text(&paths.data),
                "--config".to_owned(),
                text(&paths.config),
            ],
            agent_name: self.name.clone(),
        }
    }
}

pub fn installable_agent_names() -> Vec<String> {
    InstallTarget::all().into_iter().map(|target| target.name).collect()
}
