//! Finds a model's window in the snapshot of models.dev.

use super::name::table_key;
use super::table::WindowTable;

const MODELS: WindowTable = WindowTable(include_str!("models.tsv"));
/// The provider of the row that holds where no other row names the provider in use.
const ANY_PROVIDER: &str = "*";
/// No real name has more words, and the search takes time with the square of their number.
const MOST_WORDS: usize = 16;

/// The most tokens that a prompt to this model may have. Without `provider`, a router's prefix stands for it.
pub fn window(provider: Option<&str>, model: &str) -> Option<u64> {
    let provider = provider.or_else(|| Some(model.split_once('/')?.0)).unwrap_or(ANY_PROVIDER);
    let key = table_key(model);
    if let Some(window) = listed(&key, provider) {
        return Some(window);
    }
    // Clouds put a region and a maker before the name, and a date or a variant after it.
    let words: Vec<&str> = key.split('-').take(MOST_WORDS).collect();
    let runs = (1..=words.len()).rev().flat_map(|length| words.windows(length));
    let mut names = runs.map(|run| run.join("-")).filter(|name| has_family_and_version(name));
    names.find_map(|name| listed(&name, provider).or_else(|| of_relatives(&name)))
}

fn listed(key: &str, provider: &str) -> Option<u64> {
    MODELS.get(key, provider).or_else(|| MODELS.get(key, ANY_PROVIDER))
}

/// Less than both, as in `large`, `7b` or `v1`, would match unrelated models.
fn has_family_and_version(name: &str) -> bool {
    name.bytes().take_while(u8::is_ascii_alphabetic).count() >= 2 && name.bytes().any(|byte| byte.is_ascii_digit())
}

/// The median of the models whose names go on from `name`. It serves a model that is newer than the snapshot.
fn of_relatives(name: &str) -> Option<u64> {
    let prefix = format!("{name}-");
    let relatives = MODELS.rows_from(&prefix).take_while(|row| row.model.starts_with(&prefix));
    let mut windows: Vec<u64> = relatives.filter(|row| row.provider == ANY_PROVIDER).map(|row| row.window).collect();
    windows.sort_unstable();
    windows.get(windows.len().checked_sub(1)? / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_found_under_a_key_that_we_would_make() {
        let rows: Vec<_> = MODELS.rows_from("").collect();
        assert_eq!(rows.len() + 1, MODELS.0.lines().count());
        for row in rows {
            assert_eq!(window(Some(row.provider), row.model), Some(row.window), "{} at {}", row.model, row.provider);
        }
    }

    #[test]
    fn other_spellings_and_new_variants_get_their_models_window() {
        for (spelling, model) in [
            ("Anthropic/Claude-Opus-4.8", "claude-opus-4-8"),
            ("xx.anthropic.claude-opus-4-8-20991231-v9:0", "claude-opus-4-8"),
            ("claude-haiku-4-5@20991231", "claude-haiku-4-5"),
            ("~openai/gpt-4o:unheard", "gpt-4o"),
            ("my-gpt-4.1-deployment", "gpt-4.1"),
            ("gemini-2.5-unheard", "gemini-2.5-pro"),
        ] {
            assert_eq!(window(None, spelling), Some(MODELS.get(&table_key(model), "*").unwrap()), "{spelling}");
        }
    }

    #[test]
    fn common_words_match_no_model() {
        for model in ["", "/", "small", "my-large-model", "local-7b", "house-v1", "한국어", &"a-1-".repeat(9999)] {
            assert_eq!(window(None, model), None, "{model}");
        }
    }
}
