//! Ranked search that reads each text once and keeps no index. A query is plain text, with no operators.
//!
//! Terms match as substrings, in any letter case, so no language needs a word splitter.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use regex::Regex;

use crate::error::{ErrorKind, Result};
use crate::text::{self, pattern};

const LONGEST_QUERY_BYTES: usize = 4_096;
const MOST_TERMS: usize = 48;
/// Further repeats would hardly change a score.
const MOST_REPEATS: usize = 50;
pub const EXCERPT_BYTES: usize = 480;
/// BM25's usual constants: how soon repeats stop counting, and how much length counts.
const SATURATION: f64 = 1.2;
const LENGTH_EFFECT: f64 = 0.75;
const PIECE_WEIGHT: f64 = 0.25;

pub struct Search<K> {
    /// The whole query, then its words, then their pieces.
    terms: Vec<Term>,
    /// The words of the query in lower case or, if a part of it is in quotes, of that part.
    phrase: Vec<String>,
    matches: Vec<MatchingText<K>>,
    text_count: usize,
    total_bytes: usize,
}

struct Term {
    finder: Finder<'static>,
    /// The word that this is a piece of, by its place in the query.
    piece_of: Option<usize>,
}

struct MatchingText<K> {
    key: K,
    bytes: usize,
    /// How often the text holds each term.
    counts: Vec<u16>,
    has_phrase: bool,
}

impl<K: Ord + Clone> Search<K> {
    pub fn new(query: &str) -> Result<Self> {
        if query.len() > LONGEST_QUERY_BYTES {
            return Err(ErrorKind::TooLarge.error(format!(
                "The query is longer than the limit of {LONGEST_QUERY_BYTES} bytes. Use fewer words."
            )));
        }
        let quoted = query.split(['"', '“', '”']).skip(1).step_by(2).find(|part| words(part).len() > 1);
        let phrase = words(quoted.unwrap_or(query)).into_iter().take(MOST_TERMS).map(str::to_lowercase).collect();
        let words = words(query);
        let pieces = words
            .iter()
            .enumerate()
            .flat_map(|(index, word)| pieces(word).into_iter().map(move |piece| (piece, Some(index))));
        let mut terms: Vec<Term> = Vec::new();
        for (text, piece_of) in
            [query.trim()].into_iter().chain(words.iter().copied()).map(|text| (text, None)).chain(pieces)
        {
            let text = text.to_lowercase();
            if terms.len() < MOST_TERMS && !terms.iter().any(|term| term.finder.needle() == text.as_bytes()) {
                terms.push(Term { finder: Finder::new(&text).into_owned(), piece_of });
            }
        }
        Ok(Self { terms, phrase, matches: Vec::new(), text_count: 0, total_bytes: 0 })
    }

    pub fn add(&mut self, key: K, text: &str) {
        self.text_count += 1;
        self.total_bytes += text.len();
        let lower = text.to_lowercase();
        let counts: Vec<u16> = self
            .terms
            .iter()
            .map(|term| term.finder.find_iter(lower.as_bytes()).take(MOST_REPEATS).count() as u16)
            .collect();
        if self.qualifies(&counts) {
            self.matches.push(MatchingText {
                key,
                bytes: text.len(),
                counts,
                has_phrase: self.find_phrase(&lower).is_some(),
            });
        }
    }

    pub fn leave_out(&mut self, is_unwanted: impl Fn(&K) -> bool) {
        self.matches.retain(|found| !is_unwanted(&found.key));
    }

    /// Where the words of the phrase follow one another, with only spaces, line ends or punctuation between them.
    fn find_phrase(&self, lower: &str) -> Option<usize> {
        let (first, others) = self.phrase.split_first().filter(|(_, others)| !others.is_empty())?;
        memmem::find_iter(lower.as_bytes(), first).find(|start| {
            let after_first = &lower[start + first.len()..];
            let end = others.iter().try_fold(after_first, |rest, word| {
                rest.trim_start_matches(is_between_words).strip_prefix(word.as_str())
            });
            end.is_some()
        })
    }

    /// A text needs a whole word, or most of the pieces of one.
    fn qualifies(&self, counts: &[u16]) -> bool {
        let found = || self.terms.iter().zip(counts).filter(|(_, count)| **count > 0).map(|(term, _)| term.piece_of);
        found().any(|word| {
            let all = self.terms.iter().filter(|term| term.piece_of == word).count();
            word.is_none()
                || found().filter(|other| *other == word).count() * 3 >= all * 2
                || self.has_korean_stem(word, counts)
        })
    }

    /// Korean attaches particles to a word, so its first two syllables are enough.
    fn has_korean_stem(&self, word: Option<usize>, counts: &[u16]) -> bool {
        let first = self.terms.iter().zip(counts).find(|(term, _)| term.piece_of == word);
        first.is_some_and(|(term, count)| {
            *count > 0 && String::from_utf8_lossy(term.finder.needle()).starts_with(is_hangul)
        })
    }

    /// The keys of the best texts. Those with the whole query come first, then those with the phrase. Of two with the
    /// same score, the newer wins.
    pub fn best(&self, limit: usize) -> Vec<K> {
        let weights: Vec<f64> = (0..self.terms.len()).map(|index| self.weight(index)).collect();
        let average = self.total_bytes as f64 / self.text_count.max(1) as f64;
        let score = |found: &MatchingText<K>| -> f64 {
            let length = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * found.bytes as f64 / average;
            let term = |(count, weight): (&u16, &f64)| {
                let count = f64::from(*count);
                // Being there at all counts, so that a long result with every word beats a short one with one.
                weight * (count.min(1.0) + count * (SATURATION + 1.0) / (count + SATURATION * length))
            };
            found.counts.iter().zip(&weights).map(term).sum()
        };
        let mut ranked: Vec<([bool; 2], f64, &K)> = self
            .matches
            .iter()
            .map(|found| ([found.counts[0] > 0, found.has_phrase], score(found), &found.key))
            .collect();
        ranked.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then(b.2.cmp(a.2)));
        ranked.into_iter().take(limit).map(|(_, _, key)| key.clone()).collect()
    }

    fn weight(&self, index: usize) -> f64 {
        let texts_with_term = self.matches.iter().filter(|found| found.counts[index] > 0).count() as f64;
        let rarity = (1.0 + (self.text_count as f64 - texts_with_term + 0.5) / (texts_with_term + 0.5)).ln();
        if self.terms[index].piece_of.is_some() { rarity * PIECE_WEIGHT } else { rarity }
    }

    /// The passage around the whole query, or else around the phrase or the rarest term.
    pub fn excerpt(&self, text: &str) -> String {
        // Lower case can change a character's length, which would shift the positions.
        let same_length =
            |c: char| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c);
        let lower: String = text.chars().map(same_length).collect();
        let found = self.terms.iter().enumerate().filter_map(|(index, term)| {
            Some((if index == 0 { f64::MAX } else { self.weight(index) }, term.finder.find(lower.as_bytes())?))
        });
        let found = found.chain(self.find_phrase(&lower).map(|at| (f64::MAX / 2.0, at)));
        let at = found.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, at)| at);
        let start = text
            .floor_char_boundary(at.saturating_sub(EXCERPT_BYTES / 3).min(text.len().saturating_sub(EXCERPT_BYTES)));
        format!("{}{}", if start > 0 { "…" } else { "" }, text::clip(&text[start..], EXCERPT_BYTES))
    }
}

fn words(query: &str) -> Vec<&str> {
    let words = query.split_whitespace().map(|word| word.trim_matches(is_between_words));
    words.filter(|word| !word.is_empty()).collect()
}

fn is_between_words(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

fn is_hangul(c: char) -> bool {
    ('가'..='힣').contains(&c)
}

/// The parts of a path or an identifier, and each pair of characters in scripts without spaces.
fn pieces(word: &str) -> Vec<&str> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}|[0-9]{3,}|[\p{Han}ー]+|[\p{Katakana}ー]+|\p{Hangul}+|\p{Thai}+")
    });
    let mut pieces = Vec::new();
    for part in PART.find_iter(word).map(|found| found.as_str()) {
        let starts: Vec<usize> = part.char_indices().map(|(start, _)| start).chain([part.len()]).collect();
        if part.is_ascii() {
            pieces.push(part);
        } else {
            pieces.extend(starts.windows(3).map(|pair| &part[pair[0]..pair[2]]));
        }
    }
    pieces
}
