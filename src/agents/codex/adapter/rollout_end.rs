//! The last records of a rollout. Hooks that run in every turn read only these, so a long session costs no more.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

use crate::format::{SUPPLEMENT_TITLE, UsageReport};
use crate::json;

/// What we look for is followed only by a few events, and by at most one set of instructions.
const END_BYTES: u64 = 512 << 10;

pub struct RolloutEnd(Vec<u8>);

pub struct ReportedUsage {
    pub tokens: u64,
    pub window: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RolloutEventKind {
    Compaction,
    Supplement,
    ModelReply,
}

impl RolloutEnd {
    /// It is empty for a session that has no file.
    pub fn read(path: Option<&Path>) -> Self {
        let read = |path: &Path| -> io::Result<Vec<u8>> {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(END_BYTES)))?;
            file.take(END_BYTES).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        match path {
            Some(path) if path.is_file() => Self(read(path).unwrap_or_default()),
            _ => Self(Vec::new()),
        }
    }

    pub fn usage(&self) -> Option<ReportedUsage> {
        self.newest_first().find_map(|record| {
            let info = record["payload"].get("info")?;
            let report = UsageReport::read(&info["last_token_usage"])?;
            let tokens = report.prompt.saturating_add(report.output.unwrap_or(0));
            Some(ReportedUsage { tokens, window: info["model_context_window"].as_u64() })
        })
    }

    pub fn last_event_kind(&self) -> Option<RolloutEventKind> {
        self.newest_first().find_map(|record| {
            let payload = &record["payload"];
            let text = payload["content"][0]["text"].as_str().unwrap_or_default();
            match json::kind(&record) {
                "compacted" => Some(RolloutEventKind::Compaction),
                // The record itself can be longer than what we read.
                "event_msg" if payload["item"]["type"] == "ContextCompaction" => Some(RolloutEventKind::Compaction),
                "event_msg" if payload["type"] == "context_compacted" => Some(RolloutEventKind::Compaction),
                "response_item" if payload["role"] == "developer" && text.starts_with(SUPPLEMENT_TITLE) => {
                    Some(RolloutEventKind::Supplement)
                }
                "response_item" if payload["role"] == "assistant" || payload["call_id"].is_string() => {
                    Some(RolloutEventKind::ModelReply)
                }
                _ => None,
            }
        })
    }

    /// The first line may be a fragment, which does not parse.
    fn newest_first(&self) -> impl Iterator<Item = Value> {
        self.0.rsplit(|byte| *byte == b'\n').filter_map(|line| json::parse(line).ok())
    }
}
