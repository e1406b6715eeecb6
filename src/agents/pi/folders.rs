//! Where pi keeps its sessions.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::files::folders::{agent_home, expand_home, path_variable};
use crate::agents::files::settings::read_json;

pub fn agent_folder() -> Option<PathBuf> {
    agent_home("PI_CODING_AGENT_DIR", &[".pi", "agent"])
}

/// The folder that has a subfolder for each working folder.
pub fn default_sessions_folder() -> Option<PathBuf> {
    Some(agent_folder()?.join("sessions"))
}

pub fn project_folder_name(cwd: &Path) -> String {
    let cwd = cwd.to_string_lossy();
    format!("--{}--", cwd.strip_prefix(['/', '\\']).unwrap_or(&cwd).replace(['/', '\\', ':'], "-"))
}

/// The folders that the user chose for the sessions that run in `cwd`. pi uses the first.
pub fn chosen_session_folders(cwd: &Path) -> Vec<PathBuf> {
    let settings_folders = [Some(cwd.join(".pi")), agent_folder()].into_iter().flatten();
    let from_settings =
        settings_folders.filter_map(|folder| session_folder_setting(&folder.join("settings.json"), cwd));
    path_variable("PI_CODING_AGENT_SESSION_DIR").into_iter().chain(from_settings).collect()
}

fn session_folder_setting(settings_file: &Path, cwd: &Path) -> Option<PathBuf> {
    let settings: Value = read_json(settings_file)?;
    match settings["sessionDir"].as_str()? {
        "" => None,
        folder => Some(crate::file::absolute(&cwd.join(expand_home(Path::new(folder))?))),
    }
}
