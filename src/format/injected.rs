//! Splits a user message into the `text` and the `aside` of its view.
//!
//! Stored fingerprints depend on this split, so it must not change. `wrappers` finds the host's text that it misses.

/// Elements that hosts wrap their own text in.
const HOST_ELEMENTS: &[&str] = &[
    "INSTRUCTIONS",
    "bash-input",
    "bash-stderr",
    "bash-stdout",
    "command-args",
    "command-message",
    "command-name",
    "environment_context",
    "environment_details",
    "ide_diagnostics",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "local-command-stderr",
    "local-command-stdout",
    "skill",
    "subagent_notification",
    "system-reminder",
    "task-notification",
    "turn_aborted",
    "user-prompt-submit-hook",
    "user_instructions",
    "user_shell_command",
];

/// Openings of blocks that are the host's from start to end.
const HOST_OPENINGS: &[&str] =
    &["# AGENTS.md instructions", "[Request interrupted by user", "Caveat: The messages below were generated"];

/// Splits a text block into the user's words and the host's additions.
pub fn separate(text: &str) -> (String, String) {
    if HOST_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening)) {
        return (String::new(), text.to_owned());
    }
    let (mut rest, mut added) = (text, Vec::new());
    while let Some((element, remainder)) = leading_element(rest).or_else(|| trailing_element(rest)) {
        added.push(element);
        rest = remainder;
    }
    let added = added.join("\n");
    let words = match (inside(&added, "command-name"), inside(&added, "command-args")) {
        // What follows a slash command is the user's request.
        (Some(command), Some(arguments)) if rest.is_empty() && !arguments.is_empty() => {
            format!("{command} {arguments}")
        }
        _ => rest.to_owned(),
    };
    (words, added)
}

fn leading_element(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let name = host_element(text.strip_prefix('<')?.split(['>', ' ']).next()?)?;
    let closer = format!("</{name}>");
    let (element, rest) = text.split_at(text.find(&closer)? + closer.len());
    Some((element, rest.trim_start()))
}

/// Only on a line of its own: inside a sentence, the user is talking about the element.
fn trailing_element(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_end();
    let name = host_element(text.strip_suffix('>')?.rsplit_once("</")?.1)?;
    let (rest, element) = text.split_at(text.rfind(&format!("\n<{name}>"))?);
    Some((element.trim_start(), rest.trim_end()))
}

fn host_element(name: &str) -> Option<&str> {
    HOST_ELEMENTS.contains(&name).then_some(name)
}

fn inside<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, after) = text.split_once(&format!("<{name}>"))?;
    Some(after.split_once(&format!("</{name}>"))?.0.trim())
}

#[cfg(test)]
mod tests {
    use super::separate;

    #[test]
    fn only_the_users_words_remain() {
        for (text, words) in [
            ("<system-reminder>be brief</system-reminder>\nFix the build", "Fix the build"),
            ("Fix it\n<environment_details>\nopen tabs\n</environment_details>\n", "Fix it"),
            ("<command-name>/clear</command-name>\n<command-args></command-args>", ""),
            ("<command-name>/plan</command-name>\n<command-args>add search</command-args>", "/plan add search"),
            ("[Request interrupted by user for tool use]", ""),
            ("<div>why is this red?</div>", "<div>why is this red?</div>"),
            ("what does <skill>x</skill>", "what does <skill>x</skill>"),
            ("  spaces stay \n", "  spaces stay \n"),
        ] {
            assert_eq!(separate(text).0, words);
        }
    }
}
