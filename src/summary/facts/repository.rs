//! What git's own output shows of the branch and the commits.

use super::calls::ClassifiedAction;

/// The branch that git named last, with the call that shows it.
pub fn branch<'a>(calls: &'a [ClassifiedAction<'a>]) -> Option<(&'a str, &'a ClassifiedAction<'a>)> {
    calls.iter().rev().find_map(|call| Some((branch_named_by(call)?, call)))
}

fn branch_named_by<'a>(call: &'a ClassifiedAction) -> Option<&'a str> {
    let command = call.command()?;
    if !command.line.contains("git ") {
        return None;
    }
    if command.line == "git branch --show-current" && call.ended_without_error() {
        return call.action.output.lines().next();
    }
    let mut labels = vec!["On branch ", "Switched to a new branch ", "Switched to branch "];
    if command.line.starts_with("git status") && !command.line.contains(['&', ';']) {
        labels.push("## ");
    }
    let names =
        call.action.output.lines().take(5).filter_map(|line| labels.iter().find_map(|label| line.strip_prefix(label)));
    let committed = commit_line(call).and_then(|line| line[1..].split(' ').next());
    committed.or(names.last().and_then(|name| name.trim_matches('\'').split("...").next()))
}

/// The line with which git confirmed a commit, as in `[main 1a2b3c4] Add weights`.
pub fn commit_line<'a>(call: &'a ClassifiedAction) -> Option<&'a str> {
    if !tries_to_commit(call) {
        return None;
    }
    call.action.output.lines().rfind(|line| {
        let place = line.strip_prefix('[').and_then(|line| line.split_once("] ")).map_or("", |(place, _)| place);
        place.rsplit_once(' ').is_some_and(|(_, hash)| hash.len() >= 7 && hash.bytes().all(|c| c.is_ascii_hexdigit()))
    })
}

/// The first line of the message that the command gave to git, for a commit that printed nothing.
pub fn commit_subject<'a>(call: &'a ClassifiedAction) -> Option<&'a str> {
    let mut after_flag = commit_words(call)?.iter().skip_while(|word| !(word.starts_with('-') && word.ends_with('m')));
    after_flag.nth(1)?.lines().find(|line| !line.starts_with('$'))
}

fn tries_to_commit(call: &ClassifiedAction) -> bool {
    commit_words(call).is_some()
}

fn commit_words<'a>(call: &'a ClassifiedAction) -> Option<&'a Vec<String>> {
    call.programs.iter().find(|words| words[0] == "git" && words.iter().take(6).any(|word| word == "commit"))
}

/// The index of the last call that made a commit, or that may have made one quietly.
pub fn last_commit(calls: &[ClassifiedAction]) -> Option<usize> {
    calls.iter().rposition(|call| commit_line(call).is_some() || (tries_to_commit(call) && call.ended_without_error()))
}
