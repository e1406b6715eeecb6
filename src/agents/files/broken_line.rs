//! Finds the whole records in a line that is not one JSON value.
//!
//! Two writers may leave out the line end between their records. A crash may leave half a record, or NUL bytes,
//! before the next one.

use std::ops::Range;

use memchr::memchr;
use serde::de::IgnoredAny;

/// Each attempt that fails may have read to the end of the line, so their number bounds the time.
const MOST_FAILED_ATTEMPTS: usize = 128;

#[derive(Default)]
pub struct BrokenLine {
    pub records: Vec<Range<usize>>,
    /// Where the first text starts that belongs to no whole record.
    pub first_gap: Option<usize>,
    /// The line ends inside a record, or with other text, so its writer may still be at work.
    pub ends_unfinished: bool,
}

impl BrokenLine {
    pub fn split(line: &[u8]) -> Self {
        let mut split = Self::default();
        let (mut position, mut last_record_end, mut failed_attempts) = (0, 0, 0);
        while failed_attempts < MOST_FAILED_ATTEMPTS
            && let Some(start) = memchr(b'{', &line[position..]).map(|offset| position + offset)
        {
            let mut values = serde_json::Deserializer::from_slice(&line[start..]).into_iter::<IgnoredAny>();
            if let Some(Err(error)) = values.next() {
                split.ends_unfinished |= error.is_eof();
                // Braces in the text of a message fail at once, and there may be thousands of them.
                failed_attempts += usize::from(line[start + 1..].trim_ascii_start().starts_with(b"\""));
                position = start + 1;
                continue;
            }
            position = start + values.byte_offset();
            // An object inside half a record is followed by the rest of that record.
            let is_nested = !line[last_record_end..start].trim_ascii().is_empty()
                && matches!(line[position..].trim_ascii_start().first(), Some(b',' | b'}' | b']'));
            if !is_nested && line[start..position].contains(&b'"') {
                split.note_gap(line, last_record_end..start);
                split.records.push(start..position);
                last_record_end = position;
            }
        }
        split.ends_unfinished |= split.note_gap(line, last_record_end..line.len());
        split
    }

    /// Returns whether the bytes between two records are more than white space.
    fn note_gap(&mut self, line: &[u8], between: Range<usize>) -> bool {
        let is_gap = !line[between.clone()].trim_ascii().is_empty();
        if is_gap {
            self.first_gap.get_or_insert(between.start);
        }
        is_gap
    }
}
