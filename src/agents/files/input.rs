//! The bytes of a transcript, and whether they have changed.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use encoding_rs_io::DecodeReaderBytesBuilder;
use xxhash_rust::xxh3::xxh3_64;

use super::compression::{Decompressor, is_compressed};
use crate::agents::session::Change;
use crate::error::{Error, ErrorKind, Result};

const MAX_BYTES: u64 = 2 << 30;
const BUFFER_BYTES: usize = 64 << 10;
/// How much of each end is compared to tell a grown file from a rewritten one.
const EDGE_BYTES: u64 = 4 << 10;

pub enum TranscriptFile {
    Named(PathBuf),
    /// A stream's copy in a file without a name, so that a fork can read it again.
    Spooled(File),
}

impl TranscriptFile {
    pub fn spool(stream: impl Read) -> Result<Self> {
        let copy = tempfile::tempfile().and_then(|mut file| {
            io::copy(&mut stream.take(MAX_BYTES + 1), &mut file)?;
            Ok(file)
        });
        copy.map(Self::Spooled)
            .map_err(|error| ErrorKind::Unreadable.error(format!("cannot copy the input to a temporary file: {error}")))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Named(path) => Some(path),
            Self::Spooled(_) => None,
        }
    }

    pub fn open(&self) -> Result<File> {
        let metadata = match self {
            Self::Named(path) => fs::metadata(path),
            Self::Spooled(file) => file.metadata(),
        };
        let metadata = metadata.map_err(|error| self.failed(&error))?;
        if metadata.is_dir() {
            return Err(ErrorKind::Unreadable.error(format!("{self} is a folder; name a transcript in it")));
        }
        // Opening a pipe would wait for its writer.
        if !metadata.is_file() {
            return Err(ErrorKind::Unreadable.error(format!("{self} is no regular file; pipe it in and name `-`")));
        }
        if metadata.len() > MAX_BYTES {
            return Err(self.failed(&io::ErrorKind::FileTooLarge.into()));
        }
        let file = match self {
            Self::Named(path) => File::open(path),
            Self::Spooled(file) => file.try_clone(),
        };
        file.map_err(|error| self.failed(&error))
    }

    /// `problem` completes a sentence that starts with the file's name.
    pub fn refused(&self, problem: &str) -> Error {
        ErrorKind::Unreadable.error(format!("{self} {problem}"))
    }

    pub fn failed(&self, error: &io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound.error(format!("{self} does not exist")),
            io::ErrorKind::FileTooLarge => {
                ErrorKind::TooLarge.error(format!("{self} is larger than the limit of 2 GiB"))
            }
            _ => ErrorKind::Unreadable.error(format!("cannot read {self}: {error}")),
        }
    }
}

impl fmt::Display for TranscriptFile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named(path) => path.display().fmt(formatter),
            Self::Spooled(_) => formatter.write_str("the input"),
        }
    }
}

/// The file from its start, as uncompressed UTF-8 without a byte order mark.
pub fn text<'a>(mut file: impl Read + Seek + 'a) -> io::Result<impl BufRead + 'a> {
    file.rewind()?;
    let mut stored = BufReader::new(file);
    let bytes: Box<dyn Read> = if is_compressed(stored.fill_buf()?) {
        Box::new(Decompressor::new(stored, MAX_BYTES))
    } else {
        Box::new(stored)
    };
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(BufReader::with_capacity(BUFFER_BYTES, decoded))
}

pub fn position(mut file: &File) -> io::Result<u64> {
    file.stream_position()
}

/// Identifies the part of a file that has been read.
pub struct FileVersion {
    length: u64,
    edges: u64,
    created: Option<SystemTime>,
    modified: Option<SystemTime>,
}

impl FileVersion {
    /// Covers the file up to its position, since an agent may have written more meanwhile.
    pub fn of(file: &File) -> io::Result<Self> {
        let (length, metadata) = (position(file)?, file.metadata()?);
        let (created, modified) = (metadata.created().ok(), metadata.modified().ok());
        Ok(Self { length, edges: edges(file, length)?, created, modified })
    }

    pub fn compare(&self, file: &File) -> io::Result<Change> {
        let metadata = file.metadata()?;
        let intact = metadata.created().ok() == self.created && edges(file, self.length)? == self.edges;
        Ok(if intact && metadata.len() > self.length {
            Change::Grew
        } else if intact && metadata.modified().ok() == self.modified {
            Change::None
        } else {
            Change::Replaced
        })
    }

    pub fn added(&self, mut file: &File) -> io::Result<impl BufRead> {
        file.seek(SeekFrom::Start(self.length))?;
        Ok(BufReader::with_capacity(BUFFER_BYTES, file))
    }
}

fn edges(mut file: &File, length: u64) -> io::Result<u64> {
    let size = length.min(EDGE_BYTES);
    let mut bytes = Vec::new();
    for start in [0, length - size] {
        file.seek(SeekFrom::Start(start))?;
        file.take(size).read_to_end(&mut bytes)?;
    }
    Ok(xxh3_64(&bytes))
}
