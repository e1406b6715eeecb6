//! The part of this product that runs inside an agent: what it consists of, and what can keep it from working.
//!
//! An adapter only describes. `crate::install` writes and removes the files, and remembers what it wrote.

use std::path::{Path, PathBuf};

use semver::Version;
use serde_json::{Value, json};

use crate::api::hooks::{command_definitions, tool_definitions};

/// A file that holds this sentence is ours, even if it was edited or the record of the installation is lost.
pub const OWNERSHIP_MARK: &str = "Written by `compaction-ls install`";
const CONFIG_PLACEHOLDER: &str = "__COMPACTION_LS_CONFIG__";

pub trait Adapter: Sync {
    /// The agent's command, which must answer to `--version`.
    fn program(&self) -> &'static str;

    /// The first version of the agent that has all that the adapter needs.
    fn oldest_version(&self) -> Version;

    /// The folder of the agent's settings according to our environment, or `None` if the home folder is unknown.
    fn agent_folder(&self) -> Option<PathBuf>;

    /// The files that belong to us alone.
    fn files(&self, setup: &AdapterSetup) -> Vec<AdapterFile>;

    /// The user's own files in which we need an entry.
    fn settings_edits(&self) -> Vec<SettingsEdit> {
        Vec::new()
    }

    /// Whether the running agent can go back to an earlier context. Its reader must then leave the undone steps out.
    fn undoes_in_place(&self) -> bool {
        false
    }

    /// Why a session takes no requests from an editor although the adapter is installed.
    /// The text completes the sentence "Installed in NAME, but …".
    fn why_no_requests(&self) -> &'static str {
        "this session takes no requests now"
    }

    /// What the user must do after `install`, in whole sentences.
    fn next_steps(&self) -> Vec<String>;

    /// What in the agent's own settings keeps an intact adapter from working, such as hooks that are switched off.
    /// `project` is the folder in which the user would start the agent.
    fn diagnose(&self, _setup: &AdapterSetup, _project: &Path) -> Vec<DoctorFinding> {
        Vec::new()
    }
}

/// What an adapter's files depend on.
pub struct AdapterSetup {
    /// The folder that `agent_folder` gave at the first installation. An upgrade may run in another environment.
    pub agent_folder: PathBuf,
    /// Our binary at its stable place, with the flags that name our folders. A subcommand follows.
    pub binary_command: Vec<String>,
    /// The agent's name in the protocol.
    pub agent_name: String,
}

impl AdapterSetup {
    /// An event's name follows.
    pub fn hook_command(&self) -> Vec<String> {
        [&self.binary_command[..], &["hook".to_owned(), self.agent_name.clone()]].concat()
    }

    /// The tools' texts are written into the adapter, so that they cannot change within a session.
    fn config(&self) -> Value {
        json!({"command": self.hook_command(), "tools": tool_definitions(), "commands": command_definitions()})
    }

    /// A JavaScript or TypeScript `template`, marked as ours and with its configuration filled in.
    pub fn script(&self, template: &str) -> String {
        let script = template.replace(CONFIG_PLACEHOLDER, &self.config().to_string());
        format!("// {OWNERSHIP_MARK}. Installing again replaces this file.\n{script}")
    }
}

pub struct AdapterFile {
    /// Relative to the agent's folder.
    pub path: PathBuf,
    pub content: String,
}

/// Both functions take the file's text, which is empty for a missing file, and keep all that is the user's.
/// Their error says why the text cannot be understood.
pub struct SettingsEdit {
    /// Relative to the agent's folder.
    pub path: PathBuf,
    /// Adds our entries, or brings them up to date. A text that is up to date comes back unchanged.
    pub add: fn(&str, &AdapterSetup) -> Result<String, String>,
    /// Removes our entries. If the result is blank and we made the file, the file is removed.
    pub remove: fn(&str) -> Result<String, String>,
}

/// A sentence that says what is wrong and what to do about it.
pub enum DoctorFinding {
    /// The adapter cannot work.
    Problem(String),
    /// The adapter works in part, or may not work.
    Warning(String),
}
