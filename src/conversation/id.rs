//! Short ids such as `m41`: a letter for the kind, and a number that is never reused.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id<const LETTER: char>(pub u32);

pub type MessageId = Id<'m'>;
/// Also the id of the compaction's summary message.
pub type CompactionId = Id<'c'>;
pub type PinId = Id<'p'>;
pub type PreviewId = Id<'v'>;

impl<const LETTER: char> Id<LETTER> {
    pub fn new(number: u32) -> Self {
        Self(number)
    }

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl<const LETTER: char> fmt::Display for Id<LETTER> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{LETTER}{}", self.0)
    }
}

impl<const LETTER: char> FromStr for Id<LETTER> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().strip_prefix([LETTER, LETTER.to_ascii_uppercase()]);
        let number = digits.and_then(|digits| digits.parse().ok());
        number.map(Self).ok_or_else(|| format!("expected an id such as {LETTER}12"))
    }
}

impl<const LETTER: char> Serialize for Id<LETTER> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, const LETTER: char> Deserialize<'de> for Id<LETTER> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
impl<const LETTER: char> schemars::JsonSchema for Id<LETTER> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("Id{LETTER}").into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "pattern": format!("^{LETTER}[0-9]+$")})
    }
}
