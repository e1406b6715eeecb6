//! Where each agent keeps its transcripts.

use std::env;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Fork;

/// Claude Code cuts a longer folder name here, and adds a hash.
const LONGEST_CLAUDE_NAME: usize = 200;
/// Year, month and day.
const CODEX_DEPTH: usize = 3;

/// The folder under which an agent keeps its transcripts.
pub struct Root {
    pub path: PathBuf,
    layout: Layout,
}

enum Layout {
    Flat,
    /// A folder for each working folder. Those of a workspace and its subfolders start with this.
    ByProject(String),
    ByDate,
}

impl Root {
    pub fn all(workspace: &Path) -> Vec<Self> {
        let mut claude_prefix = claude_name(workspace);
        claude_prefix.truncate(LONGEST_CLAUDE_NAME);
        let by_project = |name: &str| Layout::ByProject(name.trim_end_matches('-').to_lowercase());
        let roots = [
            (variable("PI_CODING_AGENT_SESSION_DIR"), Layout::Flat),
            (pi_sessions(), by_project(&pi_name(workspace))),
            (claude_projects(), by_project(&claude_prefix)),
            (codex_sessions(None), Layout::ByDate),
        ];
        roots.into_iter().filter_map(|(path, layout)| Some(Self { path: path?, layout })).collect()
    }

    /// How many levels below `folder` the workspace's transcripts may lie. `None`: not below it at all.
    pub fn levels_left(&self, folder: &Path) -> Option<usize> {
        let below = folder.strip_prefix(&self.path).ok()?;
        let names: Vec<String> = below.iter().map(|name| name.to_string_lossy().to_lowercase()).collect();
        let (depth, fits) = match &self.layout {
            Layout::Flat => (0, true),
            Layout::ByProject(prefix) => (1, names.iter().all(|name| name.starts_with(prefix))),
            Layout::ByDate => (CODEX_DEPTH, names.iter().all(|name| name.parse::<u16>().is_ok())),
        };
        depth.checked_sub(names.len()).filter(|_| fits)
    }
}

/// A path at which the fork's agent finds it.
///
/// The agent may run with other variables than we do, so a parent in its proper place shows the way.
pub fn new_path(fork: &Fork, cwd: &Path, parent: Option<&Path>) -> Option<PathBuf> {
    let (id, now) = (&fork.session_id, Timestamp::now());
    let beside_parent = |name: &str| parent?.parent().filter(|folder| folder.ends_with(name)).map(PathBuf::from);
    match fork.source.name() {
        "pi" => {
            let name = pi_name(cwd);
            let folder = beside_parent(&name).or_else(|| variable("PI_CODING_AGENT_SESSION_DIR"));
            let folder = folder.or_else(|| Some(pi_sessions()?.join(name)))?;
            Some(folder.join(format!("{}_{id}.jsonl", now.strftime("%Y-%m-%dT%H-%M-%S-%3fZ"))))
        }
        "claude-code" => {
            let name = claude_name(cwd);
            let folder = beside_parent(&name).or_else(|| Some(claude_projects()?.join(name)))?;
            Some(folder.join(format!("{id}.jsonl")))
        }
        "codex" => {
            let day = ["%Y", "%m", "%d"].map(|part| now.strftime(part).to_string());
            let file = format!("rollout-{}-{id}.jsonl", now.strftime("%Y-%m-%dT%H-%M-%S"));
            Some(codex_sessions(parent)?.join(PathBuf::from_iter(day)).join(file))
        }
        _ => None,
    }
}

/// The folder of sessions that holds `rollout`, or else the user's.
pub fn codex_sessions(rollout: Option<&Path>) -> Option<PathBuf> {
    let around = rollout.and_then(|path| path.ancestors().nth(CODEX_DEPTH + 1));
    let around = around.filter(|folder| folder.ends_with("sessions")).map(PathBuf::from);
    around.or_else(|| Some(agent_home("CODEX_HOME", &[".codex"])?.join("sessions")))
}

fn pi_sessions() -> Option<PathBuf> {
    Some(agent_home("PI_CODING_AGENT_DIR", &[".pi", "agent"])?.join("sessions"))
}

fn claude_projects() -> Option<PathBuf> {
    Some(agent_home("CLAUDE_CONFIG_DIR", &[".claude"])?.join("projects"))
}

fn agent_home(name: &str, default: &[&str]) -> Option<PathBuf> {
    variable(name).or_else(|| Some(env::home_dir()?.join(PathBuf::from_iter(default))))
}

fn variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name)?);
    match path.strip_prefix("~") {
        Ok(below_home) => Some(env::home_dir()?.join(below_home)),
        Err(_) => std::path::absolute(path).ok(),
    }
}

fn pi_name(cwd: &Path) -> String {
    let cwd = cwd.to_string_lossy();
    format!("--{}--", cwd.strip_prefix(['/', '\\']).unwrap_or(&cwd).replace(['/', '\\', ':'], "-"))
}

fn claude_name(cwd: &Path) -> String {
    let units: Vec<u16> = cwd.to_string_lossy().encode_utf16().collect();
    let letter = |unit: &u16| u8::try_from(*unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = units.iter().take(LONGEST_CLAUDE_NAME).map(letter).collect();
    if units.len() <= LONGEST_CLAUDE_NAME {
        return name;
    }
    let hash = units.iter().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(i32::from(*unit)));
    let rests = std::iter::successors(Some(hash.unsigned_abs()), |rest| Some(rest / 36).filter(|rest| *rest > 0));
    let digits: Vec<char> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", String::from_iter(digits.iter().rev()))
}
