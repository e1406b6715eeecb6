//! The window with which opencode runs a model, and the point at which it compacts by itself.

use std::path::Path;

use super::folders;
use crate::catalogue;
use crate::conversation::{ActiveBranch, AgentWindow};

/// opencode asks for no longer a reply than this, and keeps that much of the window free.
const MOST_OUTPUT_TOKENS: u64 = 32_000;
/// What it keeps free where the model has a limit for the prompt alone.
const MOST_RESERVED_TOKENS: u64 = 20_000;

/// opencode takes its models from the same list as our catalogue, and its settings override that.
pub fn window(branch: &ActiveBranch, cwd: Option<&Path>) -> Option<AgentWindow> {
    let (provider, model) = (branch.provider.as_deref()?, branch.model.as_deref()?);
    let settings = folders::settings(cwd);
    let limit = |name: &str| {
        let mut limits = settings.iter().map(|file| &file["provider"][provider]["models"][model]["limit"][name]);
        limits.find_map(|limit| limit.as_u64()).filter(|tokens| *tokens > 0)
    };
    let compaction = |name: &str| settings.iter().find_map(|file| file["compaction"].get(name));

    let stated = limit("input").or_else(|| limit("context"));
    let tokens = stated.or_else(|| catalogue::window(Some(provider), model))?;
    let output = limit("output").unwrap_or(MOST_OUTPUT_TOKENS).min(MOST_OUTPUT_TOKENS);
    let kept_free = match limit("input") {
        Some(_) => {
            compaction("reserved").and_then(|tokens| tokens.as_u64()).unwrap_or(output.min(MOST_RESERVED_TOKENS))
        }
        None => output,
    };
    let is_switched_off = compaction("auto").is_some_and(|auto| auto == false);
    let compacts_at = if is_switched_off { None } else { tokens.checked_sub(kept_free) };
    Some(AgentWindow { tokens, stated: stated.is_some(), compacts_at })
}
