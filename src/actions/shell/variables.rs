//! Variables that a line sets to a literal, and then uses for a path.

use rustc_hash::FxHashMap;

use super::syntax::SimpleCommand;
use crate::actions::action::Text;

/// No path is longer, and the limit keeps a line that doubles a value from filling the memory.
const LONGEST_VALUE_BYTES: usize = 1_000;

/// Fills in a variable at the start of a word, as in `$OUT/a.txt`.
pub fn substitute(commands: &mut [SimpleCommand]) {
    let mut values: FxHashMap<String, String> = FxHashMap::default();
    for command in commands {
        let assignment = match &command.words[..] {
            [word] => word.split_once('='),
            [export, word] if export == "export" => word.split_once('='),
            [name, equals, value] if equals == "=" => Some((name.as_ref(), value.as_ref())),
            // The variable gets a value that is not known.
            [name, equals, ..] if equals == "=" => Some((name.as_ref(), "$")),
            [keyword, name, ..] if keyword == "for" => Some((name.as_ref(), "$")),
            _ => None,
        };
        if let Some((name, value)) = assignment {
            let value = substituted(&values, value).unwrap_or_else(|| value.to_owned());
            let name = name.trim_start_matches('$');
            if value.is_empty() || value.contains('$') || value.len() > LONGEST_VALUE_BYTES {
                values.remove(name);
            } else {
                values.insert(name.to_owned(), value);
            }
            continue;
        }
        let redirected = command.redirections.iter_mut().map(|redirection| &mut redirection.path);
        for word in command.words.iter_mut().chain(redirected) {
            if let Some(value) = substituted(&values, word) {
                *word = Text::Owned(value);
            }
        }
    }
}

fn substituted(values: &FxHashMap<String, String>, word: &str) -> Option<String> {
    let word = word.strip_prefix('$')?;
    let (name, rest) = match word.strip_prefix('{') {
        Some(braced) => braced.split_once('}')?,
        None => word.split_at(word.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(word.len())),
    };
    Some(format!("{}{rest}", values.get(name)?))
}
