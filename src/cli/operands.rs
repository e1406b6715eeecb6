//! Tells a file from text in `recall [FILE] WORDS` and `pin [FILE] TEXT`.
//!
//! A word that looks like a path counts as one even if no such file exists. Otherwise a mistyped path would be
//! pinned in, or searched for in, a session that the user did not mean.

use std::path::{Path, PathBuf, is_separator};

use super::args::AddressArgs;
use crate::conversation::{CompactionId, MessageId};
use crate::error::{Error, Result};

pub struct Operands {
    pub file: Option<PathBuf>,
    pub text: Option<String>,
}

/// What the words after the file are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OperandTextPurpose {
    /// A flag has already given the text, so the only operand is a file.
    GivenByFlag,
    Pin,
    Recall,
}

impl Operands {
    pub fn split(mut words: Vec<String>, address: &AddressArgs, text_purpose: OperandTextPurpose) -> Result<Self> {
        let starts_with_file = match words.split_first() {
            None => false,
            Some(_) if address.conversation.is_some() || address.session.is_some() => false,
            Some((first, rest)) => address.format.is_some() || is_file_operand(first, rest, text_purpose),
        };
        let file = if starts_with_file { Some(PathBuf::from(words.remove(0))) } else { None };
        if words.is_empty() {
            return Ok(Self { file, text: None });
        }
        if text_purpose == OperandTextPurpose::GivenByFlag {
            return Err(Error::invalid("WORDS", "give the text either as words or by a flag, not both"));
        }
        Ok(Self { file, text: Some(words.join(" ")) })
    }
}

pub fn is_message_id(text: &str) -> bool {
    text.parse::<MessageId>().is_ok() || text.parse::<CompactionId>().is_ok()
}

fn is_file_operand(first: &str, rest: &[String], text_purpose: OperandTextPurpose) -> bool {
    let (path, lowercase) = (Path::new(first), first.to_lowercase());
    let is_one_word = !first.contains(char::is_whitespace);
    let is_in_a_folder = path.parent().is_some_and(Path::is_dir) || (is_one_word && first.contains(is_separator));
    let has_extension = is_one_word && path.extension().is_some_and(|extension| !extension.is_empty());
    let is_transcript_name = lowercase.ends_with(".jsonl")
        || lowercase.ends_with(".jsonl.zst")
        || (lowercase.ends_with(".json") && (is_one_word || is_in_a_folder));
    if first == "-" || is_transcript_name {
        return true;
    }
    match (text_purpose, rest) {
        (OperandTextPurpose::GivenByFlag, _) => true,
        // A transcript alone would leave nothing to recall, so this is a search for a file's name.
        (OperandTextPurpose::Recall, []) => false,
        _ if path.is_file() || is_in_a_folder => true,
        (OperandTextPurpose::Recall, [only]) => has_extension && is_message_id(only),
        (OperandTextPurpose::Pin, []) => has_extension,
        _ => false,
    }
}
