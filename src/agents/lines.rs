//! One JSON record a line, in a file that may still be growing.

use std::io::{self, BufRead};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::input::{self, Input};
use super::reader::{Place, Reader};
use crate::json::{self, ParseError};

/// How far a file is searched for its first record.
const HEAD_BYTES: u64 = 16 << 20;
const HEAD_LINES: usize = 20;

/// Finds a line again when a fork needs its whole record, so that no record is kept in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct LineKey(u64);

impl LineKey {
    fn of(line: &[u8]) -> Self {
        Self(xxh3_64(line.trim_ascii()))
    }
}

#[derive(Default)]
pub struct Lines {
    ended: usize,
    bytes: u64,
    /// A last line that its writer has not finished.
    unfinished: Vec<u8>,
}

impl Lines {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn read(&mut self, mut text: impl BufRead, reader: &mut Reader) -> io::Result<()> {
        let mut line = std::mem::take(&mut self.unfinished);
        loop {
            self.bytes += text.read_until(b'\n', &mut line)? as u64;
            let place = Place::Line(self.ended + 1);
            let ended = line.ends_with(b"\n");
            if !line.trim_ascii().is_empty() {
                match json::parse(&line) {
                    Ok(record) => reader.record(record, place, LineKey::of(&line)),
                    Err(ParseError::Syntax(_)) if !ended => self.unfinished = std::mem::take(&mut line),
                    Err(ParseError::Syntax(_)) => reader.skip(place, "it is not valid JSON"),
                    Err(too_deep) => reader.skip(place, too_deep),
                }
            }
            if !ended {
                return Ok(());
            }
            self.ended += 1;
            line.clear();
        }
    }

    /// For a file that nobody is going to complete.
    pub fn finish(self, reader: &mut Reader) {
        if !self.unfinished.is_empty() {
            reader.skip(Place::Line(self.ended + 1), "it is not valid JSON");
        }
    }
}

/// Tells one record a line from a JSON document.
pub fn holds_records(text: impl BufRead) -> io::Result<bool> {
    #[derive(Deserialize)]
    struct Outline {
        r#type: Option<IgnoredAny>,
        role: Option<IgnoredAny>,
        messages: Option<IgnoredAny>,
    }
    let is_record = |line: &[u8]| {
        let outline = line.starts_with(b"{").then(|| serde_json::from_slice::<Outline>(line).ok()).flatten();
        outline.is_some_and(|found| found.messages.is_none() && (found.r#type.is_some() || found.role.is_some()))
    };
    let lines = text.take(HEAD_BYTES).split(b'\n');
    let filled = lines.filter(|line| !line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty()));
    for (index, line) in filled.take(HEAD_LINES).enumerate() {
        let line = line?;
        let line = line.trim_ascii();
        let opens_document = line.starts_with(b"[") || matches!(line.last(), Some(b'[' | b'{' | b','));
        if opens_document && index == 0 {
            return Ok(false);
        }
        if is_record(line) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The records of those lines that the file still has.
pub fn find(input: &Input, keys: impl IntoIterator<Item = LineKey>) -> FxHashMap<LineKey, Value> {
    let keys: FxHashSet<LineKey> = keys.into_iter().collect();
    let file = input.open().ok().filter(|_| !keys.is_empty());
    let text = file.as_ref().and_then(|file| input::text(file).ok());
    let lines = text.into_iter().flat_map(|text| text.split(b'\n').map_while(io::Result::ok));
    let keyed = lines.map(|line| (LineKey::of(&line), line)).filter(|(key, _)| keys.contains(key));
    keyed.filter_map(|(key, line)| Some((key, json::parse(&line).ok()?))).collect()
}
