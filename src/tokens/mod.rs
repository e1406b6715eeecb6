//! Counting tokens with the o200k vocabulary.

mod layout;
mod merge;
mod split;

use crate::text;

/// Merging one unbroken run takes memory in proportion to it, so long texts go in slices.
const SLICE_BYTES: usize = 64 * 1024;

pub fn count(mut text: &str) -> u64 {
    let (mut total, mut merger) = (0, merge::Merger::default());
    while !text.is_empty() {
        let mut slice = text::head(text, SLICE_BYTES);
        if slice.len() < text.len()
            && let Some(space) = slice.rfind(' ').filter(|at| *at > SLICE_BYTES / 2)
        {
            slice = &slice[..space];
        }
        text = &text[slice.len()..];
        while !slice.is_empty() {
            let (piece, rest) = slice.split_at(split::first_piece(slice));
            (total, slice) = (total + merger.count(piece.as_bytes()), rest);
        }
    }
    total
}

/// The longest start of `text` that fits `budget`.
pub fn head(text: &str, budget: u64) -> &str {
    // No token of real text comes near this length, and the bound keeps the search short.
    const BYTES_PER_TOKEN: usize = 16;
    let mut fits = 0;
    let mut limit = text.len().min((budget as usize).saturating_mul(BYTES_PER_TOKEN));
    if count(text::head(text, limit)) <= budget {
        return text::head(text, limit);
    }
    while limit - fits > 1 + fits / 256 {
        let middle = fits.midpoint(limit);
        if count(text::head(text, middle)) <= budget {
            fits = middle;
        } else {
            limit = middle;
        }
    }
    text::head(text, fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_agree_with_a_second_tokenizer() {
        let pieces = [
            "fn main() {",
            "\n",
            "    ",
            "parseHTTPHeader",
            "'s ",
            "한국어 문장",
            "日本語の文",
            "👩‍💻",
            "1234567",
            "\r\n",
            "naïve",
            "<|endoftext|>",
            "../a/b.rs",
            "\t",
            "!!!",
            " ",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let text: String = (0..random.usize(..60)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(count(&text), bpe_openai::o200k_base().count(text.as_str()) as u64, "{text:?}");
        }
    }

    #[test]
    fn counts_agree_where_characters_of_every_class_meet_and_in_long_runs() {
        let characters: Vec<char> = " \t\n\r/'sſtdlLmrevE.=_0٣Ⅷ\u{301}ǅʰ한日\u{a0}\u{2028}\u{85}😀aZ".chars().collect();
        let mut random = fastrand::Rng::with_seed(2);
        let mut mixed = || (0..random.usize(..12)).map(|_| characters[random.usize(..characters.len())]).collect();
        let runs = characters.iter().map(|character| character.to_string().repeat(777) + "x");
        for text in runs.chain((0..20_000).map(|_| mixed())) {
            assert_eq!(count(&text), bpe_openai::o200k_base().count(text.as_str()) as u64, "{text:?}");
        }
    }

    #[test]
    fn a_head_fits_its_budget_and_nearly_fills_it() {
        let text = "한국어 words and 👩‍💻 ".repeat(500);
        for budget in [0, 1, 7, 100, 1000] {
            let used = count(head(&text, budget));
            assert!(used <= budget && used + 8 >= budget, "{used} of {budget}");
        }
    }
}
