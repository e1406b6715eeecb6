//! Finds a record again when a fork needs all of it, so that no record is kept in memory.

use std::io::{self, BufRead};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::broken_line::BrokenLine;
use super::input::{self, TranscriptFile};
use crate::json;

/// A hash of the record's text. The default stands for a record that is spread over several lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RecordKey(u64);

impl RecordKey {
    pub fn of(text: &[u8]) -> Self {
        Self(xxh3_64(text.trim_ascii()))
    }
}

/// Those of the records that the file still has.
pub fn find_records(
    file: Option<&TranscriptFile>,
    keys: impl IntoIterator<Item = RecordKey>,
) -> FxHashMap<RecordKey, Value> {
    let mut missing: FxHashSet<RecordKey> = keys.into_iter().filter(|key| *key != RecordKey::default()).collect();
    let mut found = FxHashMap::default();
    let Some(opened) = file.and_then(|file| file.open().ok()) else { return found };
    // Splitting lines is slow and hardly ever needed, so it gets a pass of its own.
    for split_lines in [false, true] {
        let lines = input::text(&opened).into_iter().flat_map(|text| text.split(b'\n').map_while(io::Result::ok));
        for line in lines {
            if missing.is_empty() {
                return found;
            }
            let mut take_if_missing = |text: &[u8]| {
                let key = RecordKey::of(text);
                if missing.remove(&key) {
                    found.extend(json::parse(text).ok().map(|record| (key, record)));
                }
            };
            if split_lines {
                BrokenLine::split(&line).records.into_iter().for_each(|record| take_if_missing(&line[record]));
            } else {
                take_if_missing(&line);
            }
        }
    }
    found
}
