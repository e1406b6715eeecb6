//! Reads a file of records, and later only what was added to it.

use std::fs::File;
use std::sync::Arc;

use super::dispatch::RecordDispatcher;
use super::document;
use super::input::{self, FileVersion, TranscriptFile};
use super::lines::{self, LineReader};
use crate::agents::session::{Change, Session, SessionReader};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;

pub struct FileReader {
    file: Arc<TranscriptFile>,
    format: Option<Format>,
    dispatcher: RecordDispatcher,
    /// The file as it was last read.
    version: FileVersion,
    /// Where to go on, if added bytes can be read by themselves.
    lines: Option<LineReader>,
}

impl FileReader {
    pub fn open(file: TranscriptFile, format: Option<Format>) -> Result<Self> {
        let file = Arc::new(file);
        let opened = file.open()?;
        let (dispatcher, lines) = read_whole(&file, &opened, format)?;
        let version = FileVersion::of(&opened).map_err(|error| file.failed(&error))?;
        Ok(Self { file, format, dispatcher, version, lines })
    }
}

impl SessionReader for FileReader {
    fn session(&self) -> &dyn Session {
        self.dispatcher.session.as_ref()
    }

    fn refresh(&mut self) -> Result<Change> {
        let failed = |error| self.file.failed(&error);
        let opened = self.file.open()?;
        let mut change = self.version.compare(&opened).map_err(failed)?;
        if change == Change::None {
            return Ok(change);
        }
        match (change, self.lines.take()) {
            (Change::Grew, Some(mut lines)) => {
                let added = self.version.added(&opened).map_err(failed)?;
                lines.read(added, &mut self.dispatcher).map_err(failed)?;
                self.dispatcher.end_of_file().map_err(|problem| self.file.refused(&problem))?;
                self.lines = Some(lines);
                change = Change::Extended { unchanged_steps: self.dispatcher.session.take_unchanged_steps() };
            }
            _ => match read_whole(&self.file, &opened, self.format) {
                Ok(read) => (self.dispatcher, self.lines) = read,
                // An agent has emptied its file, and will fill it again.
                Err(Error::Failed { kind: ErrorKind::Unreadable, .. }) if self.dispatcher.is_agents_file() => {
                    self.dispatcher.clear();
                }
                Err(error) => return Err(error),
            },
        }
        self.version = FileVersion::of(&opened).map_err(failed)?;
        Ok(change)
    }

    fn warnings(&self) -> Vec<String> {
        self.dispatcher.warnings()
    }
}

fn read_whole(
    file: &Arc<TranscriptFile>,
    opened: &File,
    format: Option<Format>,
) -> Result<(RecordDispatcher, Option<LineReader>)> {
    let failed = |error| file.failed(&error);
    let refused = |problem: String| file.refused(&problem);
    let mut dispatcher = RecordDispatcher::new(Arc::clone(file), format);
    let mut resumable = None;
    if input::text(opened).and_then(lines::holds_records).map_err(failed)? {
        let mut lines = LineReader::default();
        input::text(opened).and_then(|text| lines.read(text, &mut dispatcher)).map_err(failed)?;
        // Offsets in a file that had to be decoded are not those of its text.
        let verbatim = input::position(opened).map_err(failed)? == lines.bytes();
        if !dispatcher.is_agents_file() {
            lines.finish(&mut dispatcher);
        } else if verbatim {
            resumable = Some(lines);
        }
    } else {
        document::read(input::text(opened).map_err(failed)?, &mut dispatcher).map_err(refused)?;
    }
    dispatcher.end_of_file().and_then(|()| dispatcher.check_conversation()).map_err(refused)?;
    // Changes count from here on.
    dispatcher.session.take_unchanged_steps();
    Ok((dispatcher, resumable))
}
