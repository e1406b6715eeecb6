//! Claude Code's own settings, as far as they are in files and in the environment.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::files::folders::agent_home;
use crate::agents::files::settings;

/// Where an organisation puts the settings that its users cannot override.
const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

pub fn config_folder() -> Option<PathBuf> {
    agent_home("CLAUDE_CONFIG_DIR", &[".claude"])
}

/// In each list, the file that wins comes first.
pub struct ClaudeSettings {
    managed: Vec<(PathBuf, Value)>,
    others: Vec<(PathBuf, Value)>,
}

impl ClaudeSettings {
    pub fn read(config_folder: Option<&Path>, project: Option<&Path>) -> Self {
        let of_project = ["settings.local.json", "settings.json"].map(|name| Some(project?.join(".claude").join(name)));
        let of_user = config_folder.map(|folder| folder.join("settings.json"));
        Self {
            managed: read_files(managed_files()),
            others: read_files(of_project.into_iter().chain([of_user]).flatten()),
        }
    }

    /// The value in force at a JSON pointer, and the file that sets it.
    pub fn value(&self, pointer: &str) -> Option<(&Path, &Value)> {
        self.managed_value(pointer).or_else(|| first_value(&self.others, pointer))
    }

    /// For a setting that only an organisation can make.
    pub fn managed_value(&self, pointer: &str) -> Option<(&Path, &Value)> {
        first_value(&self.managed, pointer)
    }

    pub fn is_on(&self, variable: &str) -> bool {
        let value = self.variable(variable).unwrap_or_default();
        matches!(&*value.trim().to_lowercase(), "1" | "true" | "yes" | "on")
    }

    pub fn number(&self, variable: &str) -> Option<u64> {
        self.variable(variable)?.trim().parse().ok().filter(|number| *number > 0)
    }

    /// A variable that the files set, or else ours, which an agent started from the same shell shares.
    fn variable(&self, name: &str) -> Option<String> {
        match self.value(&format!("/env/{name}")) {
            Some((_, Value::String(text))) => Some(text.clone()),
            Some((_, other)) => Some(other.to_string()),
            None => std::env::var(name).ok(),
        }
    }
}

fn managed_files() -> Vec<PathBuf> {
    let folder = Path::new(MANAGED_FOLDER);
    let entries = folder.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    files.sort_unstable_by(|first, second| second.cmp(first));
    files.push(folder.join("managed-settings.json"));
    files
}

fn read_files(paths: impl IntoIterator<Item = PathBuf>) -> Vec<(PathBuf, Value)> {
    paths.into_iter().filter_map(|path| settings::read_json(&path).map(|content| (path, content))).collect()
}

fn first_value<'a>(files: &'a [(PathBuf, Value)], pointer: &str) -> Option<(&'a Path, &'a Value)> {
    files.iter().find_map(|(path, content)| Some((path.as_path(), content.pointer(pointer)?)))
}
