//! Finds a few hundred keywords in one pass over a text.
//!
//! aho-corasick needs a millisecond to build an automaton for them, in every process. A hash of the next
//! three bytes rules out nearly every place, and needs no building to speak of.

use std::ops::Range;

const SLOT_BITS: u32 = 14;

pub struct Keyword<T> {
    /// Three bytes or more.
    pub text: &'static str,
    pub ignores_case: bool,
    pub meaning: T,
}

pub struct Keywords<T> {
    /// Sorted by slot.
    keywords: Vec<Keyword<T>>,
    /// For each slot, the position of its first keyword, counted from 1, or 0 if it has none.
    first_in_slot: Box<[u16; 1 << SLOT_BITS]>,
}

impl<T> Keywords<T> {
    pub fn new(mut keywords: Vec<Keyword<T>>) -> Self {
        keywords.sort_by_key(Keyword::slot);
        let mut first_in_slot = Box::new([0; 1 << SLOT_BITS]);
        for (index, keyword) in keywords.iter().enumerate().rev() {
            first_in_slot[keyword.slot()] = index as u16 + 1;
        }
        Self { keywords, first_in_slot }
    }

    /// Reports every keyword in `text`, also those that overlap, in the order in which they begin.
    pub fn find_all(&self, text: &str, mut report: impl FnMut(Range<usize>, &T)) {
        let bytes = text.as_bytes();
        let mut last_bytes = 0;
        for (end, byte) in bytes.iter().enumerate() {
            last_bytes = last_bytes << 8 | u32::from(*byte);
            let Some(first) = self.first_in_slot[slot(last_bytes)].checked_sub(1) else { continue };
            let Some(at) = end.checked_sub(2) else { continue };
            let candidates = self.keywords[first.into()..].iter();
            for keyword in candidates.take_while(|keyword| keyword.slot() == slot(last_bytes)) {
                let (wanted, place) = (keyword.text.as_bytes(), at..at + keyword.text.len());
                let found = bytes.get(place.clone()).unwrap_or_default();
                if found == wanted || (keyword.ignores_case && found.eq_ignore_ascii_case(wanted)) {
                    report(place, &keyword.meaning);
                }
            }
        }
    }
}

impl<T> Keyword<T> {
    fn slot(&self) -> usize {
        slot(self.text.bytes().take(3).fold(0, |bytes, byte| bytes << 8 | u32::from(byte)))
    }
}

/// A multiplicative hash of the lowest three bytes, which is the same for both cases of a letter.
fn slot(bytes: u32) -> usize {
    ((bytes | 0x0020_2020).wrapping_mul(0x9e37_7900) >> (32 - SLOT_BITS)) as usize
}
