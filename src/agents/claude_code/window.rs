//! The window that Claude Code shows in `/context`, and the point at which it compacts by itself.

use std::path::Path;

use super::settings::{ClaudeSettings, config_folder};
use crate::catalogue::{self, ClaudeVersion};
use crate::conversation::{ActiveBranch, AgentWindow};

const STANDARD_WINDOW: u64 = 200_000;
const LONG_WINDOW: u64 = 1_000_000;
/// From this model on, the long window needs no `[1m]` after the name.
const LONG_BY_DEFAULT_SINCE: ClaudeVersion = ClaudeVersion(4, 7);
/// How much of a long window Claude Code uses by default, from release `CAPPED_SINCE` on.
const DEFAULT_CAP: u64 = 400_000;
const CAPPED_SINCE: [u32; 3] = [2, 1, 339];
/// The releases without that cap are older than this model.
const ALWAYS_CAPPED_SINCE: ClaudeVersion = ClaudeVersion(5, 6);
/// Claude Code raises a smaller cap to this.
const SMALLEST_CAP: u64 = 100_000;
/// It keeps this much free for the summary, and compacts `MARGIN` tokens before the rest is full.
const SUMMARY_RESERVE: u64 = 20_000;
const MARGIN: u64 = 13_000;

/// The windows that the session may have, smallest first. `release` is the version of Claude Code that wrote it.
pub fn windows(branch: &ActiveBranch, release: Option<&str>, cwd: Option<&Path>) -> Vec<AgentWindow> {
    let Some(model) = branch.model.as_deref() else { return Vec::new() };
    let settings = CompactionSettings(ClaudeSettings::read(config_folder().as_deref(), cwd));
    let version = ClaudeVersion::of(model);
    let compacts = settings.compacts();
    let window = |tokens: u64, stated: bool| {
        let compacts_at = if compacts { settings.threshold(tokens) } else { None };
        match settings.cap() {
            Some(cap) if compacts && cap < tokens => {
                AgentWindow { tokens: cap, stated: true, compacts_at: settings.threshold(cap) }
            }
            _ => AgentWindow { tokens, stated, compacts_at },
        }
    };
    let Some(version) = version else {
        // Claude Code only guesses at another maker's model, so the catalogue knows better.
        return match (
            settings.0.number("CLAUDE_CODE_MAX_CONTEXT_TOKENS").or(branch.window),
            catalogue::window(None, model),
        ) {
            (Some(stated), _) => vec![window(stated, true)],
            (None, listed) => vec![window(listed.unwrap_or(STANDARD_WINDOW), false)],
        };
    };
    let long = window(LONG_WINDOW, branch.window.is_some());
    if settings.0.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT")
        || (version < LONG_BY_DEFAULT_SINCE && branch.window.is_none())
    {
        return vec![window(STANDARD_WINDOW, false), long];
    }
    let has_default_cap =
        version >= ALWAYS_CAPPED_SINCE || (version >= LONG_BY_DEFAULT_SINCE && !predates_cap(release));
    if has_default_cap && compacts && settings.cap().is_none() && settings.threshold_percent().is_none() {
        vec![window(DEFAULT_CAP, false), long]
    } else {
        vec![long]
    }
}

fn predates_cap(release: Option<&str>) -> bool {
    let numbers = release.into_iter().flat_map(|release| release.split('.')).map_while(|part| part.parse().ok());
    let numbers: Vec<u32> = numbers.collect();
    !numbers.is_empty() && numbers.as_slice() < CAPPED_SINCE.as_slice()
}

/// The settings that decide when Claude Code compacts.
struct CompactionSettings(ClaudeSettings);

impl CompactionSettings {
    fn compacts(&self) -> bool {
        let enabled = self.0.value("/autoCompactEnabled").is_none_or(|(_, value)| value != false);
        enabled && !self.0.is_on("DISABLE_AUTO_COMPACT") && !self.0.is_on("DISABLE_COMPACT")
    }

    /// How much of the model's window the user lets Claude Code use.
    fn cap(&self) -> Option<u64> {
        let in_files = || self.0.value("/autoCompactWindow")?.1.as_u64();
        Some(self.0.number("CLAUDE_CODE_AUTO_COMPACT_WINDOW").or_else(in_files)?.max(SMALLEST_CAP))
    }

    fn threshold_percent(&self) -> Option<u64> {
        self.0.number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE").filter(|percent| *percent <= 100)
    }

    fn threshold(&self, window: u64) -> Option<u64> {
        let usable = window.checked_sub(SUMMARY_RESERVE)?;
        let by_percent = usable / 100 * self.threshold_percent().unwrap_or(100);
        Some(by_percent.min(usable.checked_sub(MARGIN)?))
    }
}
