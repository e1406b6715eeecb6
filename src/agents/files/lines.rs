//! One JSON record a line, in a file that may still be growing.

use std::io::{self, BufRead};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::broken_line::BrokenLine;
use super::dispatch::RecordDispatcher;
use super::record_key::RecordKey;
use super::record_session::RecordPosition;
use crate::json::{self, ParseError};

/// How far a file is searched for its first record.
const HEAD_BYTES: u64 = 16 << 20;
const HEAD_LINES: usize = 20;

#[derive(Default)]
pub struct LineReader {
    ended_lines: usize,
    bytes: u64,
    /// A last line that its writer has not finished.
    unfinished: Vec<u8>,
}

impl LineReader {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn read(&mut self, mut text: impl BufRead, dispatcher: &mut RecordDispatcher) -> io::Result<()> {
        let mut line = std::mem::take(&mut self.unfinished);
        loop {
            self.bytes += text.read_until(b'\n', &mut line)? as u64;
            let ended = line.ends_with(b"\n");
            if !line.trim_ascii().is_empty() && !self.read_record(&line, dispatcher) {
                self.read_broken_line(&line, dispatcher);
            }
            if !ended {
                return Ok(());
            }
            self.ended_lines += 1;
            line.clear();
        }
    }

    /// Returns false if `text` is not one JSON value.
    fn read_record(&self, text: &[u8], dispatcher: &mut RecordDispatcher) -> bool {
        let position = RecordPosition::Line(self.ended_lines + 1);
        match json::parse(text) {
            Ok(record) => dispatcher.add_record(record, RecordKey::of(text), position),
            Err(ParseError::Syntax(_)) => return false,
            Err(too_deep) => dispatcher.skip(position, too_deep),
        }
        true
    }

    fn read_broken_line(&mut self, line: &[u8], dispatcher: &mut RecordDispatcher) {
        let BrokenLine { mut records, mut first_gap, ends_unfinished } = BrokenLine::split(line);
        if ends_unfinished
            && !line.ends_with(b"\n")
            && let Some(gap) = first_gap.take()
        {
            records.retain(|record| record.end <= gap);
            self.unfinished = line[gap..].to_vec();
        }
        let mut has_lost_text = first_gap.is_some();
        for record in &records {
            has_lost_text |= !self.read_record(&line[record.clone()], dispatcher);
        }
        if has_lost_text {
            let position = if records.is_empty() { RecordPosition::Line } else { RecordPosition::PartOfLine };
            dispatcher.skip(position(self.ended_lines + 1), "it is not valid JSON");
        }
    }

    /// For a file that nobody is going to complete.
    pub fn finish(self, dispatcher: &mut RecordDispatcher) {
        if !self.unfinished.is_empty() {
            dispatcher.skip(RecordPosition::Line(self.ended_lines + 1), "it is not valid JSON");
        }
    }
}

/// Tells one record a line from a JSON document.
pub fn holds_records(text: impl BufRead) -> io::Result<bool> {
    #[derive(Deserialize)]
    struct TopLevelFields {
        r#type: Option<IgnoredAny>,
        role: Option<IgnoredAny>,
        messages: Option<IgnoredAny>,
    }
    let is_record = |line: &[u8]| {
        let outline = line.starts_with(b"{").then(|| serde_json::from_slice::<TopLevelFields>(line).ok()).flatten();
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
