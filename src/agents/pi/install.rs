//! What `install` puts into pi: one file among its extensions, which pi loads without a change to its settings.

use std::path::{Path, PathBuf};

use semver::Version;
use serde_json::Value;

use super::folders;
use crate::agents::adapter::{Adapter, AdapterFile, AdapterSetup, DoctorFinding};
use crate::agents::files::settings::read_json;

const EXTENSION: &str = include_str!("../../../integrations/pi/compaction-ls.ts");
const FILE_NAME: &str = "compaction-ls.ts";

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
        vec![AdapterFile { path: ["extensions", FILE_NAME].iter().collect(), content: setup.script(EXTENSION) }]
    }

    fn undoes_in_place(&self) -> bool {
        true
    }

    fn next_steps(&self) -> Vec<String> {
        vec!["Start pi, or type /reload in a running one. From then on /compact is ours.".to_owned()]
    }

    /// `pi config` switches an extension off by listing its path after a minus sign. Patterns begin with `!`.
    fn diagnose(&self, setup: &AdapterSetup, _project: &Path) -> Vec<DoctorFinding> {
        let path = setup.agent_folder.join("settings.json");
        let settings: Value = read_json(&path).unwrap_or_default();
        let mut entries = settings["extensions"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match entries.find(|entry| entry.starts_with(['-', '!']) && entry.ends_with(FILE_NAME)) {
            Some(entry) => vec![DoctorFinding::Problem(format!(
                "The adapter is switched off in {}. Remove \"{entry}\" there.",
                path.display()
            ))],
            None => Vec::new(),
        }
    }
}
