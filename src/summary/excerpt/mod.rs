//! The only ways in which conversation text enters a summary: masked, quoted, and shortened at the
//! ends of sentences, items and lines. Each kind of text has a file that ranks its pieces.

mod code;
mod focus;
mod message;
mod output;
mod pieces;
mod prose;
mod quote;
mod rules;
mod style;
mod word_list;

pub use code::only_imports;
pub use focus::Focus;
pub use message::stated_rules;
pub use prose::{all_sentences, chosen_option, closing_questions, concludes, only_announces};
pub use quote::{one_line, safe};
pub use style::{Excerpt, Style};
