//! The window that Codex records, the point at which it compacts by itself, and the size that it gives afterwards.

use std::path::Path;

use serde_json::Value;

use super::folders::agent_folder;
use crate::agents::files::settings;
use crate::catalogue;
use crate::conversation::{ActiveBranch, AgentWindow, BranchStep, MessageOrigin};
use crate::format::{MessageView, UsageReport};

/// Codex records this share of the model's window as its own, and compacts at a smaller one.
const RECORDED_PERCENT: u64 = 95;
const THRESHOLD_PERCENT: u64 = 90;
/// Unless it is told to, Codex uses no more than this of a larger window.
const USUAL_WINDOW: u64 = 272_000;
/// The rate at which Codex estimates.
const BYTES_PER_TOKEN: u64 = 4;

pub fn window(branch: &ActiveBranch, cwd: Option<&Path>) -> Option<AgentWindow> {
    let Some(tokens) = branch.window else {
        let tokens = catalogue::window(None, branch.model.as_deref()?)?.min(USUAL_WINDOW);
        return Some(AgentWindow { tokens, stated: false, compacts_at: None });
    };
    let by_default = tokens / RECORDED_PERCENT * THRESHOLD_PERCENT;
    let folders = [cwd.map(|cwd| cwd.join(".codex")), agent_folder()];
    let configured = folders.iter().flatten().find_map(|folder| configured_threshold(&folder.join("config.toml")));
    Some(AgentWindow { tokens, stated: true, compacts_at: Some(configured.unwrap_or(by_default).min(by_default)) })
}

fn configured_threshold(path: &Path) -> Option<u64> {
    let config: toml::Table = settings::read_text(path)?.parse().ok()?;
    config.get("model_auto_compact_token_limit")?.as_integer()?.try_into().ok()
}

/// Codex's own estimate of the context that a compaction left. We need it only where the summary is encrypted.
pub fn estimate_step(tokens: u64, previous: Option<&BranchStep>, header: Option<&Value>) -> Option<BranchStep> {
    let Some(BranchStep::Compacted { opening, .. }) = previous else { return None };
    let readable: Vec<_> = opening.iter().filter(|original| is_only_text(&original.message.view)).collect();
    if readable.iter().any(|original| original.origin == MessageOrigin::Summary) {
        return None;
    }
    // Codex goes by bytes, so our own count replaces its estimate of all that we can read. The base
    // instructions are taken out, because the meter has them in its fixed part.
    let instructions = header?["base_instructions"]["text"].as_str().map_or(0, str::len);
    let bytes = instructions + readable.iter().map(|original| original.message.json().len()).sum::<usize>();
    let counted: u64 = readable.iter().map(|original| original.message.cost().total()).sum();
    let prompt = tokens.checked_sub(bytes as u64 / BYTES_PER_TOKEN)? + counted;
    Some(BranchStep::Report(UsageReport { prompt, is_estimate: true, ..UsageReport::default() }))
}

/// A message with a picture is left to Codex, which does not go by a picture's bytes.
fn is_only_text(view: &MessageView) -> bool {
    view.opaque_tokens == 0 && !(view.text.is_empty() && view.aside.is_empty())
}
