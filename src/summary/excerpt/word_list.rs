//! A search for any of several words. It is ready far sooner than a regular expression.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;

pub struct WordList {
    /// Separated by `|`.
    words: &'static str,
    finder: OnceLock<Option<AhoCorasick>>,
}

impl WordList {
    pub const fn new(words: &'static str) -> Self {
        Self { words, finder: OnceLock::new() }
    }

    /// ASCII letters match in either case.
    pub fn is_in(&self, text: &str) -> bool {
        let build = || AhoCorasick::builder().ascii_case_insensitive(true).build(self.words.split('|')).ok();
        self.finder.get_or_init(build).as_ref().is_some_and(|finder| finder.is_match(text))
    }
}
