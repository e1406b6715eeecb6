//! Where opencode keeps its settings and its databases. It follows the XDG layout on every platform.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::files::folders::{agent_home, children, path_variable};
use crate::agents::files::settings::read_json;

pub const DATABASE_ENDINGS: &[&str] = &[".db", ".sqlite", ".sqlite3"];

pub fn config_folder() -> Option<PathBuf> {
    Some(agent_home("XDG_CONFIG_HOME", &[".config"])?.join("opencode"))
}

pub fn data_folder() -> Option<PathBuf> {
    Some(agent_home("XDG_DATA_HOME", &[".local", "share"])?.join("opencode"))
}

/// A relative path starts at the data folder.
fn chosen_database() -> Option<PathBuf> {
    Some(data_folder()?.join(env::var_os("OPENCODE_DB").filter(|path| !path.is_empty())?))
}

pub fn database_folder() -> Option<PathBuf> {
    match chosen_database() {
        Some(path) => path.parent().map(Path::to_owned),
        None => data_folder(),
    }
}

/// Each channel of releases has a database of its own, such as `opencode-dev.db`.
pub fn is_users_database(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match chosen_database() {
        Some(chosen) => path == chosen,
        None => name.starts_with("opencode") && name.ends_with(".db"),
    }
}

pub fn users_databases() -> impl Iterator<Item = PathBuf> {
    database_folder().into_iter().flat_map(|folder| children(&folder)).filter(|path| is_users_database(path))
}

/// The settings that apply in `cwd`, from the file that wins to the one that yields.
pub fn settings(cwd: Option<&Path>) -> Vec<Value> {
    let mut folders = Vec::from_iter(path_variable("OPENCODE_CONFIG_DIR"));
    for folder in cwd.into_iter().flat_map(Path::ancestors) {
        folders.extend([folder.join(".opencode"), folder.to_owned()]);
        if folder.join(".git").exists() {
            break;
        }
    }
    let files_in = |folder: PathBuf| ["opencode.jsonc", "opencode.json"].map(|name| folder.join(name));
    let of_project = folders.into_iter().flat_map(files_in);
    let of_user = path_variable("OPENCODE_CONFIG").into_iter().chain(config_folder().into_iter().flat_map(files_in));
    of_project.chain(of_user).filter_map(|path| read_json(&path)).collect()
}
