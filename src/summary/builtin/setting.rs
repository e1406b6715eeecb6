//! Section 2: where the work takes place, and the commands that it relies on.

use super::action::Action;
use super::digest::Digest;
use super::excerpt;
use super::outcome::Outcome;
use super::page::Page;
use super::shell::Effect;

const MOST_COMMANDS: usize = 8;

pub fn write(digest: &Digest, budget: u64) -> String {
    let mut page = Page::new(budget);
    if !digest.root.is_empty() {
        page.add(root_line(digest));
    }
    if let Some(branch) = digest.actions().iter().rev().find_map(branch) {
        page.add(format!("Git branch: {}", excerpt::code(branch, 100)));
    }
    let last_change = digest.actions().iter().rfind(|action| action.changes_code()).map(|action| action.id);
    let commands = last_runs(digest).into_iter().map(|action| {
        let is_outdated = last_change > Some(action.id) && action.effect() == Some(Effect::Checks);
        let verdict = match action.outcome {
            Outcome::Succeeded if is_outdated => "ok before later changes",
            Outcome::Succeeded => "ok",
            Outcome::Failed => "failed",
            _ => "no result",
        };
        ((), format!("- {} ({verdict}, {})", action.describe(&digest.root), action.result_id))
    });
    page.add_list("Commands in use, with their last result:", commands);
    let others = digest.actions().iter().filter(|action| action.purpose == crate::format::tools::Purpose::Other);
    let tools: indexmap::IndexSet<&str> = others.map(|action| action.call.name.as_str()).collect();
    if !tools.is_empty() {
        page.add(format!(
            "Other tools in use: {}",
            excerpt::line(&tools.into_iter().collect::<Vec<_>>().join(", "), 300)
        ));
    }
    page.finish()
}

pub fn root_line(digest: &Digest) -> String {
    format!("Paths are relative to {}", excerpt::line(&digest.root, 300))
}

/// The last run of each kind of command, checks first.
pub fn last_runs<'a>(digest: &'a Digest) -> Vec<&'a Action<'a>> {
    let mut runs: Vec<&Action> = Vec::new();
    for action in digest.actions().iter().rev().filter(|action| action.effect() >= Some(Effect::Runs)) {
        let is_known = runs.iter().any(|run| run.command.iter().zip(&action.command).any(|(a, b)| a.is_related(b)));
        let is_script = action.command.iter().any(|command| command.text.contains('\n'));
        if !is_known && !is_script && runs.len() < MOST_COMMANDS {
            runs.push(action);
        }
    }
    runs.sort_by_key(|action| std::cmp::Reverse(action.effect()));
    runs
}

fn branch<'a>(action: &Action<'a>) -> Option<&'a str> {
    action.command.as_ref().filter(|command| command.text.contains("git "))?;
    let first = action.output.lines().next()?;
    let named = ["On branch ", "Switched to a new branch ", "Switched to branch "]
        .iter()
        .find_map(|label| first.strip_prefix(label));
    named.map(|name| name.trim_matches('\'')).or_else(|| commit(action).map(|(branch, ..)| branch))
}

/// The branch, hash and subject of the commit that an action made.
pub fn commit<'a>(action: &Action<'a>) -> Option<(&'a str, &'a str, &'a str)> {
    action.command.as_ref().filter(|command| command.text.contains("git commit"))?;
    action.output.lines().find_map(|line| {
        let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let (branch, hash) = place.rsplit_once(' ')?;
        (hash.len() >= 7 && hash.chars().all(|c| c.is_ascii_hexdigit())).then_some((branch, hash, subject))
    })
}
