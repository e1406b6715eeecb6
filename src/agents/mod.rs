//! Conversations in files: agents' transcripts and plain lists of messages.
//!
//! Everything here blocks. An existing file is only ever read.

mod claude;
mod codex;
mod document;
mod folders;
mod fork;
mod input;
mod lines;
mod list;
mod names;
mod pi;
mod reader;
mod record;
mod watch;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::conversation::{ActiveBranch, ConversationSource};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
pub use fork::{Fork, ForkMessage, Written, new_session_id, render_fork, write_fork};
use input::{Input, Stamp};
use lines::Lines;
use reader::Reader;
pub use watch::{Watcher, watch};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    None,
    /// What was read before is still there.
    Grew,
    Replaced,
}

pub struct Transcript {
    input: Input,
    format: Option<Format>,
    reader: Reader,
    /// The file as it was last read.
    stamp: Stamp,
    /// Where to go on, if added bytes can be read by themselves.
    lines: Option<Lines>,
}

impl Transcript {
    pub fn open(path: &Path, format: Option<Format>) -> Result<Self> {
        Self::read(Input::File(crate::file::absolute(path)), format)
    }

    pub fn from_reader(input: impl Read, format: Option<Format>) -> Result<Self> {
        Self::read(Input::spool(input)?, format)
    }

    fn read(input: Input, format: Option<Format>) -> Result<Self> {
        let file = input.open()?;
        let (reader, lines) = read_whole(&input, &file, format)?;
        let stamp = Stamp::of(&file).map_err(|error| input.failed(&error))?;
        Ok(Self { input, format, reader, stamp, lines })
    }

    /// Catches up with the file.
    pub fn refresh(&mut self) -> Result<Change> {
        let file = self.input.open()?;
        let change = self.stamp.compare(&file).map_err(|error| self.input.failed(&error))?;
        match (change, self.lines.take()) {
            (Change::None, lines) => {
                self.lines = lines;
                return Ok(change);
            }
            (Change::Grew, Some(mut lines)) => {
                let added = self.stamp.added(&file).and_then(|added| lines.read(added, &mut self.reader));
                added.map_err(|error| self.input.failed(&error))?;
                self.reader.settle();
                self.lines = Some(lines);
            }
            _ => match read_whole(&self.input, &file, self.format) {
                Ok(read) => (self.reader, self.lines) = read,
                // An agent has emptied its file, and will fill it again.
                Err(Error::Failed { kind: ErrorKind::Unreadable, .. })
                    if self.source() != ConversationSource::CLIENT =>
                {
                    self.reader.clear();
                }
                Err(error) => return Err(error),
            },
        }
        self.stamp = Stamp::of(&file).map_err(|error| self.input.failed(&error))?;
        Ok(change)
    }

    pub fn branch(&self) -> ActiveBranch {
        self.reader.branch()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.reader.warnings()
    }

    pub fn source(&self) -> ConversationSource {
        self.reader.source()
    }

    pub fn session_id(&self) -> Option<&str> {
        self.reader.session.id.as_deref()
    }

    pub fn cwd(&self) -> Option<&Path> {
        self.reader.session.cwd.as_deref()
    }

    pub fn path(&self) -> Option<&Path> {
        self.input.path()
    }
}

fn read_whole(input: &Input, file: &File, format: Option<Format>) -> Result<(Reader, Option<Lines>)> {
    let failed = |error| input.failed(&error);
    let refused = |problem| ErrorKind::Unreadable.error(format!("{input} {problem}"));
    let mut reader = Reader::new(format, input.path().map(PathBuf::from));
    let mut lines = None;
    if input::text(file).and_then(lines::holds_records).map_err(failed)? {
        let mut read = Lines::default();
        input::text(file).and_then(|text| read.read(text, &mut reader)).map_err(failed)?;
        // Offsets in a file that had to be decoded are not those of its text.
        let verbatim = input::position(file).map_err(failed)? == read.bytes();
        if reader.source() == ConversationSource::CLIENT {
            read.finish(&mut reader);
        } else if verbatim {
            lines = Some(read);
        }
    } else {
        document::read(input::text(file).map_err(failed)?, &mut reader).map_err(refused)?;
    }
    reader.finish().map_err(refused)?;
    Ok((reader, lines))
}
