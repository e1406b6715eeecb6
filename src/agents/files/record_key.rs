//! Finds a record again when a fork needs all of it, so that no record is kept in memory.

use std::io::{self, BufRead};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::input::{self, TranscriptFile};
use crate::json;

/// A hash of the record's text.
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
    let keys: FxHashSet<RecordKey> = keys.into_iter().collect();
    let opened = match file {
        Some(file) if !keys.is_empty() => file.open().ok(),
        _ => None,
    };
    let text = opened.as_ref().and_then(|opened| input::text(opened).ok());
    let lines = text.into_iter().flat_map(|text| text.split(b'\n').map_while(io::Result::ok));
    let keyed = lines.map(|line| (RecordKey::of(&line), line)).filter(|(key, _)| keys.contains(key));
    keyed.filter_map(|(key, line)| Some((key, json::parse(&line).ok()?))).collect()
}
