//! JSON that is not one record a line: a list, a request, or records spread over many lines.
//!
//! Lists are streamed, so only one message at a time is a `Value`.

use std::fmt;
use std::io::BufRead;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::error::Category;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::dispatch::{RecordDispatcher, no_conversation};
use super::record_key::RecordKey;
use super::record_session::{FileShape, RecordPosition};
use crate::json;

/// An error completes a sentence that starts with the file's name.
pub fn read(mut text: impl BufRead, dispatcher: &mut RecordDispatcher) -> Result<(), String> {
    let mut document = Document { dispatcher, values: 0, whole: false, refusal: None };
    if !text.fill_buf().is_ok_and(|start| matches!(start.trim_ascii_start().first(), None | Some(b'[' | b'{'))) {
        return Err(no_conversation());
    }
    let mut stream = serde_json::Deserializer::from_reader(text);
    while stream.end().is_err() {
        if let Err(error) = de::Deserializer::deserialize_any(&mut stream, &mut document) {
            // Only syntax errors are sure to quote nothing.
            return Err(document.refusal.unwrap_or_else(|| match error.classify() {
                Category::Data => no_conversation(),
                Category::Io => format!("cannot be read: {error}"),
                Category::Syntax | Category::Eof => format!("is not valid JSON: {error}"),
            }));
        }
    }
    Ok(())
}

struct Document<'a> {
    dispatcher: &'a mut RecordDispatcher,
    values: usize,
    /// A list has been read, which is a whole conversation.
    whole: bool,
    refusal: Option<String>,
}

impl Document<'_> {
    fn refuse<E: de::Error>(&mut self, why: impl Into<String>) -> E {
        self.refusal = Some(why.into());
        E::custom("refused")
    }

    fn parse<E: de::Error>(&mut self, raw: &RawValue) -> Result<Value, E> {
        json::parse(raw.get().as_bytes()).map_err(|error| self.refuse(format!("cannot be read: {error}")))
    }

    fn record(&mut self, record: Value) {
        self.dispatcher.add_record(record, RecordKey::default(), RecordPosition::Index(self.values));
        self.values += 1;
    }

    fn begin<E: de::Error>(&mut self) -> Result<(), E> {
        if self.whole {
            return Err(self.refuse("holds more than one conversation; give each a file of its own"));
        }
        Ok(())
    }

    fn list<'de, A: SeqAccess<'de>>(&mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(raw) = items.next_element::<Box<RawValue>>()? {
            let record = self.parse(&raw)?;
            self.record(record);
        }
        self.whole = true;
        Ok(())
    }
}

impl<'de> Visitor<'de> for &mut Document<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        self.begin()?;
        self.list(items)?;
        self.dispatcher.session.set_shape(FileShape::List);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.begin()?;
        let (mut fields, mut list_key) = (Map::new(), None);
        while let Some(key) = entries.next_key::<String>()? {
            let value = if list_key.is_none() && matches!(key.as_str(), "messages" | "input") {
                let text = entries.next_value_seed(Messages(self))?;
                list_key = text.is_none().then(|| key.clone());
                text.into()
            } else {
                self.parse(&entries.next_value::<Box<RawValue>>()?)?
            };
            fields.insert(key, value);
        }
        match list_key {
            Some(key) => self.dispatcher.session.set_shape(FileShape::Object { fields, key }),
            None => self.record(fields.into()),
        }
        Ok(())
    }
}

/// The value of `messages` or `input`. A tool call's `input` is a string, which is handed back.
struct Messages<'a, 'b>(&'a mut Document<'b>);

impl<'de> DeserializeSeed<'de> for Messages<'_, '_> {
    type Value = Option<String>;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Messages<'_, '_> {
    type Value = Option<String>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of messages")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        self.0.list(items).map(|()| None)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(text.to_owned()))
    }
}
