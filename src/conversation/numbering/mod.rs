//! Gives the messages of a followed file their ids.
//!
//! A reader numbers messages by their position in the file. That is not enough: a fork begins with copies of earlier
//! messages, and other programs remove, add and rewrite records. So the log remembers what each id stood for, and the
//! file's messages are paired with that.

mod id_map;
mod key;
mod lost_past;
mod pairing;
mod stored;
mod version_1;

pub use id_map::FileIdMap;
pub use key::{FileMessages, MessageKey};
pub use stored::{NumberingUpdate, StoredNumbering};
