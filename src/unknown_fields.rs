//! Finds the fields of a JSON value that a type does not know, and the known one that was probably meant.
//!
//! serde tells a deserialiser the fields of each struct that it asks for. Crates that report ignored fields do not
//! pass that list on, so this wraps `Value` itself.

use std::cell::RefCell;
use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Value};

use crate::{json, text};

const LONGEST_NAME_BYTES: usize = 80;

pub struct UnknownField {
    /// The path of the object that has the field, such as `goal.subgoals[2]`. It is empty at the top.
    pub parent: String,
    pub name: String,
    pub known: Vec<&'static str>,
}

impl fmt::Display for UnknownField {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = text::clip(&self.name, LONGEST_NAME_BYTES).escape_debug().to_string();
        write!(formatter, "`{}` is not known", join(&self.parent, &name))?;
        match nearest(&self.name, self.known.iter().copied()) {
            Some(nearest) => write!(formatter, "; the nearest known name is `{}`", join(&self.parent, nearest)),
            None => Ok(()),
        }
    }
}

pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |name: &str| text::head(name, LONGEST_NAME_BYTES).to_lowercase().replace(['_', '-'], "");
    let name = letters(name);
    // The first measure suits slips of the keyboard, and the second a name with a word missing or out of order.
    let likeness = |known: &str| {
        let known = letters(known);
        strsim::jaro_winkler(&name, &known) + strsim::sorensen_dice(&name, &known)
    };
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// As [`json::typed`], and also returns the fields that `T` does not know, at any depth.
pub fn typed<T: DeserializeOwned>(root: &str, value: Value) -> (crate::error::Result<T>, Vec<UnknownField>) {
    let unknown = RefCell::default();
    let parsed = json::deserialize(root, CheckedValue { value, path: root.to_owned(), unknown: &unknown });
    (parsed, unknown.into_inner())
}

fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

struct CheckedValue<'a> {
    value: Value,
    path: String,
    unknown: &'a RefCell<Vec<UnknownField>>,
}

impl<'de> Deserializer<'de> for CheckedValue<'_> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        type_name: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Self { value, path, unknown } = self;
        let Value::Object(fields) = value else { return value.deserialize_struct(type_name, known, visitor) };
        for name in fields.keys().filter(|name| !known.contains(&name.as_str())) {
            unknown.borrow_mut().push(UnknownField { parent: path.clone(), name: name.clone(), known: known.to_vec() });
        }
        let checked = |(name, value): (String, Value)| {
            let path = join(&path, &name);
            (name, Self { value, path, unknown })
        };
        MapDeserializer::new(fields.into_iter().map(checked)).deserialize_any(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Self { value, path, unknown } = self;
        let Value::Array(items) = value else { return value.deserialize_seq(visitor) };
        let checked = |(index, value)| Self { value, path: format!("{path}[{index}]"), unknown };
        SeqDeserializer::new(items.into_iter().enumerate().map(checked)).deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        type_name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.value.deserialize_enum(type_name, variants, visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.value.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct tuple
        tuple_struct map identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for CheckedValue<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
