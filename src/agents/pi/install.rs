//! What `install` puts into pi: one file among its extensions, which pi loads without a change to its settings.

use std::path::PathBuf;

use semver::Version;

use super::folders;
use crate::agents::adapter::{Adapter, AdapterFile, AdapterSetup};

const EXTENSION: &str = include_str!("../../../integrations/pi/compaction-ls.ts");

pub struct PiAdapter;

impl Adapter for PiAdapter {
    fn program(&self) -> &'static str {
        "pi"
    }

    fn oldest_version(&self) -> Version {
        Version::new(1, 10, 0)
    }

    fn agent_folder(&self) -> Option<PathBuf> {
        folders::agent_folder()
    }

    fn files(&self, setup: &AdapterSetup) -> Vec<AdapterFile> {
        vec![AdapterFile { path: ["extensions", "compaction-ls.ts"].iter().collect(), content: setup.script(EXTENSION) }]
    }

    fn next_steps(&self) -> Vec<String> {
        vec!["Start pi, or type /reload in a running one. From then on /compact is ours.".to_owned()]
    }
}
