//! Puts flags in the place of the protocol's names in the engine's messages.
//!
//! A flag is the protocol's name in kebab case, or has that name as an alias. So the grammar itself is the
//! dictionary, and a new flag or message needs no entry here. A message marks a name by camel case or by backticks.

use clap::CommandFactory;
use heck::ToKebabCase;
use regex::Captures;

use super::args::Cli;
use crate::error::Error;
use crate::text;

/// The one method that a message recommends and whose command has another name.
const LISTS_PINS: &str = "conversation/update";
/// A name in backticks, perhaps with `: true`, or a camel-case word that is no part of a path or a quotation.
const PROTOCOL_NAME: &str = r"`(?<quoted>[a-zA-Z/]+)(?:: true)?`|(?<before>^|[ (])(?<bare>[a-z]+(?:[A-Z][a-z]+)+)\b";

#[derive(Clone)]
pub struct FlagNames {
    /// The subcommand that is running.
    pub command: String,
}

impl FlagNames {
    pub fn in_message(&self, message: &str) -> String {
        let grammar = Cli::command();
        let replace = |found: &Captures| {
            let name = found.name("quoted").or(found.name("bare")).map_or("", |name| name.as_str());
            let before = found.name("before").map_or("", |before| before.as_str());
            let replacement = if found[0].ends_with(": true`") {
                // A switch may be another command's, as when `apply` advises a preview.
                Some(format!("--{}", name.to_kebab_case()))
            } else if name.contains('/') {
                command_for_method(&grammar, name)
            } else {
                self.flag(&grammar, name)
            };
            match replacement {
                Some(replacement) => format!("{before}{replacement}"),
                None => found[0].to_owned(),
            }
        };
        text::pattern(PROTOCOL_NAME).replace_all(message, replace).into_owned()
    }

    pub fn in_error(&self, error: &Error) -> String {
        let Error::Invalid { field, problem } = error else { return self.in_message(&error.to_string()) };
        // Of a nested field such as `provider.baseUrl`, the innermost part that has a flag is named.
        let grammar = Cli::command();
        let flag = field.rsplit('.').find_map(|part| self.flag(&grammar, part));
        format!("{}: {}", flag.as_ref().unwrap_or(field), self.in_message(problem))
    }

    /// A setting that this command has no flag for keeps its name, which is its key in config.toml.
    fn flag(&self, grammar: &clap::Command, name: &str) -> Option<String> {
        if name.starts_with('-') || !name.starts_with(char::is_lowercase) {
            return None;
        }
        let wanted = name.to_kebab_case();
        let flag = grammar.find_subcommand(&self.command)?.get_arguments().find(|flag| {
            flag.get_long() == Some(&wanted) || flag.get_all_aliases().unwrap_or_default().contains(&wanted.as_str())
        })?;
        Some(format!("--{}", flag.get_long()?))
    }
}

fn command_for_method(grammar: &clap::Command, method: &str) -> Option<String> {
    let name = if method == LISTS_PINS { "pin" } else { method.split_once('/')?.1 };
    Some(format!("`{} {}`", grammar.get_name(), grammar.find_subcommand(name)?.get_name()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json;
    use crate::settings::Settings;

    /// These steer only a server or an agent's hook.
    const SETTINGS_WITHOUT_FLAG: [&str; 4] =
        ["autoCompact", "autoMicrocompact", "followTranscripts", "agentModelWritesSummary"];

    #[test]
    fn every_setting_that_compact_obeys_is_named_by_its_flag() {
        let names = FlagNames { command: "compact".into() };
        for setting in json::value(&Settings::default()).as_object().unwrap().keys() {
            let is_flag = names.in_message(&format!("Raise `{setting}`.")).starts_with("Raise --");
            assert_eq!(is_flag, !SETTINGS_WITHOUT_FLAG.contains(&setting.as_str()), "{setting}");
        }
    }

    #[test]
    fn paths_and_quotations_keep_their_words() {
        let message = r#"Cannot read /srv/baseUrl/a.json for "compactModel"; check baseUrl (compactModel)."#;
        assert_eq!(
            FlagNames { command: "compact".into() }.in_message(message),
            r#"Cannot read /srv/baseUrl/a.json for "compactModel"; check --base-url (--compact-model)."#
        );
    }
}
