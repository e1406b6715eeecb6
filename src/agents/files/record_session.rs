//! A session that is built from the records of a file, one at a time.

use std::fmt;

use serde_json::{Map, Value};

use super::record_key::RecordKey;
use crate::agents::session::Session;
use crate::format::Problem;

pub trait RecordSession: Session {
    /// A record that gives an error is skipped with a warning.
    fn add_record(&mut self, record: Value, key: RecordKey, position: RecordPosition) -> Result<(), Problem>;

    /// Tells what surrounded the records, if they were not one a line.
    fn set_shape(&mut self, _shape: FileShape) {}

    /// Is called whenever the end of the file is reached, to complete what waited for further records. Returns
    /// the records that turned out to be bad. An error refuses the file, and completes a sentence that starts with
    /// its name.
    fn end_of_file(&mut self) -> Result<Vec<(RecordPosition, Problem)>, String> {
        Ok(Vec::new())
    }

    /// How many steps at the start of the branch are as they were at the previous call.
    fn take_unchanged_steps(&mut self) -> usize {
        0
    }
}

#[derive(Default)]
pub enum FileShape {
    #[default]
    Lines,
    List,
    /// The other fields of an object whose field `key` held the records.
    Object {
        fields: Map<String, Value>,
        key: String,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum RecordPosition {
    Line(usize),
    PartOfLine(usize),
    Index(usize),
}

impl fmt::Display for RecordPosition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(number) => write!(formatter, "line {number}"),
            Self::PartOfLine(number) => write!(formatter, "part of line {number}"),
            Self::Index(index) => write!(formatter, "the entry at index {index}"),
        }
    }
}
