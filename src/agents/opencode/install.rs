//! What `install` puts into opencode: one file among its plugins, which it loads without a change to its settings.

use std::path::{Path, PathBuf};

use semver::Version;

use super::database_reader::OpencodeDatabases;
use super::folders;
use crate::agents::adapter::{Adapter, AdapterFile, AdapterSetup, DoctorFinding};
use crate::agents::databases::SessionDatabases;

const PLUGIN: &str = include_str!("../../../integrations/opencode/compaction-ls.ts");

pub struct OpencodeAdapter;

impl Adapter for OpencodeAdapter {
    fn program(&self) -> &'static str {
        "opencode"
    }

    fn oldest_version(&self) -> Version {
        Version::new(1, 19, 0)
    }

    fn agent_folder(&self) -> Option<PathBuf> {
        folders::config_folder()
    }

    fn files(&self, setup: &AdapterSetup) -> Vec<AdapterFile> {
        vec![AdapterFile { path: ["plugins", "compaction-ls.ts"].iter().collect(), content: setup.script(PLUGIN) }]
    }

    fn why_no_requests(&self) -> &'static str {
        "this session takes no requests before its next prompt"
    }

    fn next_steps(&self) -> Vec<String> {
        vec!["Start opencode again. From then on /compact gives our summary.".to_owned()]
    }

    fn diagnose(&self, _setup: &AdapterSetup, _project: &Path) -> Vec<DoctorFinding> {
        let unreadable = folders::users_databases().filter_map(|path| OpencodeDatabases.list(&path, &|_| false).err());
        let mut findings: Vec<DoctorFinding> =
            unreadable.map(|error| DoctorFinding::Problem(error.to_string())).collect();
        if std::env::var("OPENCODE_PURE").is_ok_and(|value| value == "1" || value.eq_ignore_ascii_case("true")) {
            findings.push(DoctorFinding::Problem(
                "OPENCODE_PURE is set, so opencode loads no plugin. Unset it.".to_owned(),
            ));
        }
        findings
    }
}
