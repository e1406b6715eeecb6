mod compaction;
mod conversation;
mod error;
mod format;
mod json;
mod provider;
mod text;
mod tokens;
