//! The user's standing rules: sentences of theirs that say what to do always or never.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::digest::Digest;
use super::{excerpt, pasted};
use crate::conversation::MessageId;
use crate::summary::secrets;

const LONGEST_RULE_BYTES: usize = 500;
const CLAUSE_OPENERS: &[&str] = &["please", "and", "but", "also", "so", "then", "just", "oh", "btw"];

struct Cue {
    words: &'static str,
    opens_clause: bool,
    inside_words: bool,
}

static CUES: LazyLock<(Vec<Cue>, Option<aho_corasick::AhoCorasick>)> = LazyLock::new(|| {
    let lists = include_str!("rule_words.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(": "));
    let cue = |entry: &'static str| Cue {
        words: entry.trim_matches(['^', '*']),
        opens_clause: entry.starts_with('^'),
        inside_words: entry.ends_with('*'),
    };
    let cues: Vec<Cue> = lists.flat_map(|(_, list)| list.split(", ")).map(cue).collect();
    let finder = aho_corasick::AhoCorasick::new(cues.iter().map(|cue| cue.words)).ok();
    (cues, finder)
});

pub struct Rule {
    pub id: MessageId,
    pub text: String,
}

/// Oldest first, each once.
pub fn find(digest: &Digest) -> Vec<Rule> {
    let mut seen = FxHashSet::default();
    let mut rules = Vec::new();
    for request in digest.requests() {
        let masked = secrets::mask(request.text);
        let mut under_heading = false;
        for line in pasted::own_lines(&masked) {
            // "Rules:" makes a rule of each item below it.
            let is_item = line.starts_with(['-', '*', '•']) || line.starts_with(|c: char| c.is_ascii_digit());
            let listed = under_heading && is_item;
            under_heading = listed || (line.ends_with(':') && line.len() < 60 && announces_rules(line));
            let stated =
                excerpt::sentences(line).filter(|sentence| listed || (is_rule(sentence) && !sentence.ends_with(':')));
            for sentence in stated.filter(|sentence| sentence.len() <= LONGEST_RULE_BYTES) {
                let text = excerpt::line(sentence.trim_start_matches(['-', '•', ' ']), LONGEST_RULE_BYTES);
                if seen.insert(text.to_lowercase()) {
                    rules.push(Rule { id: request.id, text });
                }
            }
        }
    }
    rules
}

fn announces_rules(line: &str) -> bool {
    let lower = line.to_lowercase();
    is_rule(line) || ["rules", "constraints", "conventions"].iter().any(|word| lower.contains(word))
}

fn is_rule(sentence: &str) -> bool {
    let (cues, finder) = &*CUES;
    let lower = sentence.to_lowercase().replace('’', "'");
    let holds = |found: aho_corasick::Match| {
        let cue = &cues[found.pattern().as_usize()];
        let (before, after) = (&lower[..found.start()], &lower[found.end()..]);
        let stands_alone =
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let is_idiom =
            [" mind", " going", " know", " worry", " think", " be a "].iter().any(|word| after.starts_with(word));
        (cue.inside_words || stands_alone) && !is_idiom && (!cue.opens_clause || opens_clause(before))
    };
    !excerpt::is_question(sentence) && finder.iter().any(|finder| finder.find_overlapping_iter(&lower).any(holds))
}

fn opens_clause(before: &str) -> bool {
    let before = before.trim_end();
    !before.ends_with(char::is_alphanumeric)
        || before.rsplit(' ').next().is_some_and(|word| CLAUSE_OPENERS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::is_rule;

    #[test]
    fn orders_are_rules_and_observations_are_not() {
        for rule in [
            "Never edit the generated files.",
            "ok, and please don’t add dependencies",
            "From now on use tabs.",
            "마이그레이션 파일은 절대 수정하지 마세요.",
            "テストは必ず日本語で書いてください。",
            "Никогда не меняй схему.",
            "Verwende immer Tabs.",
        ] {
            assert!(is_rule(rule), "{rule}");
        }
        for remark in [
            "It never returns.",
            "I don't see the button.",
            "Never mind.",
            "Must we keep it?",
            "The mustard is in the denier.",
        ] {
            assert!(!is_rule(remark), "{remark}");
        }
    }
}
