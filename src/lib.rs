mod compaction;
mod conversation;
mod error;
mod format;
mod json;
mod text;
mod tokens;
