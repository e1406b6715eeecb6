//! Finds sentences that are worded as orders. Wording proves no rule, so these are only kept longer, never called one.

use std::sync::LazyLock;

use super::prose;

const CLAUSE_OPENERS: &[&str] = &["please", "and", "but", "also", "so", "then", "just", "oh", "btw"];

struct RuleWording {
    words: &'static str,
    opens_clause: bool,
    inside_words: bool,
}

static CUES: LazyLock<(Vec<RuleWording>, Option<aho_corasick::AhoCorasick>)> = LazyLock::new(|| {
    let lists = include_str!("rule_words.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(": "));
    let cue = |entry: &'static str| RuleWording {
        words: entry.trim_matches(['^', '*']),
        opens_clause: entry.starts_with('^'),
        inside_words: entry.ends_with('*'),
    };
    let cues: Vec<RuleWording> = lists.flat_map(|(_, list)| list.split(", ")).map(cue).collect();
    let finder = aho_corasick::AhoCorasick::new(cues.iter().map(|cue| cue.words)).ok();
    (cues, finder)
});

pub fn announces_rules(line: &str) -> bool {
    let lower = line.to_lowercase();
    sounds_like_rule(line) || ["rules", "constraints", "conventions"].iter().any(|word| lower.contains(word))
}

pub fn sounds_like_rule(sentence: &str) -> bool {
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
    !prose::is_question(sentence) && finder.iter().any(|finder| finder.find_overlapping_iter(&lower).any(holds))
}

fn opens_clause(before: &str) -> bool {
    let before = before.trim_end();
    !before.ends_with(char::is_alphanumeric)
        || before.rsplit(' ').next().is_some_and(|word| CLAUSE_OPENERS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::sounds_like_rule;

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
            assert!(sounds_like_rule(rule), "{rule}");
        }
        for remark in [
            "It never returns.",
            "I don't see the button.",
            "Never mind.",
            "It must be the cache.",
            "Must we keep it?",
            "The mustard is in the denier.",
        ] {
            assert!(!sounds_like_rule(remark), "{remark}");
        }
    }
}
