use rustc_hash::FxHashMap;
use serde_json::Value;

use super::messages::{MessageJoiner, blocks, call_id};
use crate::agents::files::record::{self, take};
use crate::agents::files::record_key::RecordKey;
use crate::agents::session::SessionInfo;
use crate::conversation::{ActiveBranch, BranchStep, ConversationSource, MessageId, MessageOrigin};
use crate::format::{Format, Problem};
use crate::json;

pub const SOURCE: ConversationSource = ConversationSource::named("claude-code");

#[derive(Clone)]
enum Entry {
    /// A turn. The record of a result stands for the reply that it answers.
    Message(usize),
    /// The agent compacted, and kept these turns.
    Boundary(Vec<usize>),
    Link,
}

struct Node {
    parent: Option<usize>,
    entry: Entry,
}

#[derive(Default)]
pub struct RecordTree {
    nodes: Vec<Node>,
    by_uuid: FxHashMap<String, usize>,
    /// The last record that is more than a link. Links such as progress reports branch off anywhere.
    leaf: Option<usize>,
    pub(super) turns: MessageJoiner,
    pub(super) version: Option<String>,
}

impl RecordTree {
    pub fn add_record(&mut self, mut record: Value, key: RecordKey, session: &mut SessionInfo) -> Result<(), Problem> {
        let is_link = record["uuid"].is_string() || matches!(json::kind(&record), "user" | "assistant");
        if !is_link || record["isSidechain"] == true {
            return Ok(());
        }
        session.fill_in(record["sessionId"].as_str(), record["cwd"].as_str());
        self.version = record::text(&record["version"]).or(self.version.take());
        // A parent's line may be broken, or cut off with the start of the file.
        let parent = match record.get("parentUuid") {
            _ if record["subtype"] == "compact_boundary" => self.find(&record["logicalParentUuid"]).or(self.leaf),
            Some(Value::Null) => None,
            _ => self.find(&record["parentUuid"]).or(self.leaf),
        };
        // Some versions write earlier records again when they resume.
        let repeated = self.find(&record["uuid"]).map(|node| Ok(self.nodes[node].entry.clone()));
        let (entry, outcome) = match repeated.unwrap_or_else(|| self.entry(&mut record, key)) {
            Ok(entry) => (entry, Ok(())),
            Err(problem) => (Entry::Link, Err(problem)),
        };
        let node = self.nodes.len();
        if !matches!(entry, Entry::Link) {
            self.leaf = Some(node);
        }
        self.by_uuid.extend(record::text(&record["uuid"]).map(|uuid| (uuid, node)));
        self.nodes.push(Node { parent, entry });
        outcome
    }

    fn find(&self, uuid: &Value) -> Option<usize> {
        self.by_uuid.get(uuid.as_str()?).copied()
    }

    fn entry(&mut self, record: &mut Value, key: RecordKey) -> Result<Entry, Problem> {
        let time = record::time(record);
        let (content, origin) = match (json::kind(record), record["subtype"].as_str()) {
            ("assistant", _) if record["isApiErrorMessage"] == true || is_empty(&record["message"]["content"]) => {
                return Ok(Entry::Link);
            }
            ("assistant", _) => return self.turns.reply(record, time, key).map(Entry::Message),
            ("user", _) => (take(&mut record["message"], "content"), origin(record)),
            ("attachment", _) => attachment(record),
            ("system", Some("local_command")) => (take(record, "content"), MessageOrigin::Host),
            ("system", Some("compact_boundary")) => {
                self.turns.close_reply();
                return Ok(Entry::Boundary(self.preserved(&record["compactMetadata"])));
            }
            _ => return Ok(Entry::Link),
        };
        if is_empty(&content) {
            Ok(Entry::Link)
        } else if content.as_array().is_some_and(|blocks| blocks.iter().any(|block| call_id(block).is_some())) {
            Ok(self.turns.results(content, time, key, record)?.map_or(Entry::Link, Entry::Message))
        } else {
            self.turns.text(content, origin, time, key).map(Entry::Message)
        }
    }

    fn preserved(&self, metadata: &Value) -> Vec<usize> {
        let nodes: Vec<usize> = match metadata["preservedMessages"]["uuids"].as_array() {
            Some(uuids) => uuids.iter().filter_map(|uuid| self.find(uuid)).collect(),
            None => {
                let end = |name: &str| self.find(&metadata["preservedSegment"][name]);
                let branch = record::path_from_root(end("tailUuid"), |node| self.nodes[node].parent);
                let head = end("headUuid");
                branch.into_iter().skip_while(|node| Some(*node) != head).collect()
            }
        };
        let turn = |node: usize| match self.nodes[node].entry {
            Entry::Message(turn) => Some(turn),
            _ => None,
        };
        nodes.into_iter().filter_map(turn).collect()
    }

    pub fn branch(&self) -> ActiveBranch {
        let turns = &self.turns.all;
        let (mut steps, mut model, mut window, mut model_since) = (Vec::new(), None, None, 0);
        let mut shown = vec![false; turns.len()];
        // The step of a boundary whose summary is still to come.
        let mut boundary = None;
        for node in record::path_from_root(self.leaf, |node| self.nodes[node].parent) {
            match &self.nodes[node].entry {
                Entry::Message(index) if !std::mem::replace(&mut shown[*index], true) => {
                    let turn = &turns[*index];
                    if turn.original.origin == MessageOrigin::Summary
                        && let Some(BranchStep::Compacted { opening, .. }) =
                            boundary.take().and_then(|at| steps.get_mut(at))
                    {
                        opening.push(turn.original.clone());
                        continue;
                    }
                    if turn.model.is_some() && (model, window) != (turn.model.as_ref(), turn.window) {
                        model_since = steps.len();
                        (model, window) = (turn.model.as_ref(), turn.window);
                    }
                    steps.push(BranchStep::Message(turn.original.clone()));
                    steps.extend(record::report_step(turn.report));
                    steps.extend(turn.results.map(|results| BranchStep::Message(turns[results].original.clone())));
                }
                Entry::Boundary(preserved) => {
                    boundary = Some(steps.len());
                    steps.push(BranchStep::Compacted { opening: Vec::new(), kept: self.kept(preserved, &shown) });
                }
                Entry::Message(_) | Entry::Link => {}
            }
        }
        let (model, last_id) = (model.cloned(), self.turns.numbering.last);
        ActiveBranch {
            source: SOURCE,
            format: Format::Anthropic,
            model,
            model_since,
            window,
            steps,
            last_id,
            ..ActiveBranch::default()
        }
    }

    fn kept(&self, preserved: &[usize], shown: &[bool]) -> Vec<MessageId> {
        let turns = &self.turns.all;
        let unique: indexmap::IndexSet<usize> = preserved.iter().copied().filter(|turn| shown[*turn]).collect();
        let with_results = unique.into_iter().flat_map(|turn| [Some(turn), turns[turn].results]).flatten();
        with_results.map(|turn| turns[turn].original.id).collect()
    }
}

fn is_empty(content: &Value) -> bool {
    content.is_null() || content == "" || content.as_array().is_some_and(Vec::is_empty)
}

fn origin(record: &Value) -> MessageOrigin {
    let from_elsewhere = record["origin"]["kind"].as_str().is_some_and(|kind| kind != "human");
    if record["isCompactSummary"] == true {
        MessageOrigin::Summary
    } else if record["isMeta"] == true || from_elsewhere {
        MessageOrigin::Host
    } else {
        MessageOrigin::Author
    }
}

/// What the model gets of an attachment. One kind holds what the user typed while the agent worked.
fn attachment(record: &mut Value) -> (Value, MessageOrigin) {
    let mut attachment = take(record, "attachment");
    let typed = attachment["commandMode"].as_str().is_none_or(|mode| mode == "prompt");
    if json::kind(&attachment) == "queued_command" && typed && origin(&attachment) == MessageOrigin::Author {
        return (take(&mut attachment, "prompt"), MessageOrigin::Author);
    }
    let rendered = record["rendered"].as_array_mut().into_iter().flatten();
    (rendered.flat_map(|part| blocks(take(part, "content"))).collect(), MessageOrigin::Host)
}
