//! The tree that the records form by `uuid` and `parentUuid`.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::agents::files::record;
use crate::agents::files::tracked_vec::TrackedVec;
use crate::conversation::ResultClearedByAgent;

/// What a record contributes. The numbers are indices of joined messages.
#[derive(Clone)]
pub enum Entry {
    Message(usize),
    /// A part of the message `results`, which answers the calls of `reply`.
    Results {
        reply: usize,
        results: usize,
    },
    /// The agent compacted, and kept these messages.
    Boundary(Vec<usize>),
    /// A mod compacted, and the agent wrote a kept record again. `kept` is the reply, where `message` holds results.
    Copy {
        kept: usize,
        message: usize,
        /// The copy has a placeholder of ours for its result.
        cleared: Option<ResultClearedByAgent>,
    },
    /// Nothing for the model. The record only connects others.
    Link,
}

impl Entry {
    /// The message that the record is part of.
    pub fn message(&self) -> Option<usize> {
        match self {
            Self::Message(message) | Self::Results { results: message, .. } | Self::Copy { message, .. } => {
                Some(*message)
            }
            Self::Boundary(_) | Self::Link => None,
        }
    }

    /// The message that the record puts on the branch. A reply brings all of its results along.
    pub fn leading_message(&self) -> Option<usize> {
        match self {
            Self::Message(message) | Self::Results { reply: message, .. } | Self::Copy { kept: message, .. } => {
                Some(*message)
            }
            Self::Boundary(_) | Self::Link => None,
        }
    }
}

pub struct Node {
    pub parent: Option<usize>,
    pub entry: Entry,
    /// Where the conversation stood when it first went on from this link. It is `None` for a link that leads nowhere.
    pub leaf_when_continued: Option<usize>,
}

#[derive(Default)]
pub struct RecordTree {
    pub nodes: TrackedVec<Node>,
    pub by_uuid: FxHashMap<String, usize>,
    /// The last record that is more than a link. Links such as progress reports branch off anywhere.
    pub leaf: Option<usize>,
    /// The records that named a parent which had not been written yet, by its uuid.
    early_children: FxHashMap<String, Vec<usize>>,
    /// Each of those that was then moved, with its parent. Only these have a parent that is newer than they are.
    moved_children: Vec<(usize, usize)>,
}

impl RecordTree {
    pub fn find(&self, uuid: &Value) -> Option<usize> {
        self.by_uuid.get(uuid.as_str()?).copied()
    }

    pub fn parent_of(&self, record: &Value) -> Option<usize> {
        // A parent's line may be broken, cut off with the start of the file, or still to come.
        match record.get("parentUuid") {
            _ if record["subtype"] == "compact_boundary" => self.find(&record["logicalParentUuid"]).or(self.leaf),
            Some(Value::Null) => None,
            _ => self.find(&record["parentUuid"]).or(self.leaf),
        }
    }

    pub fn push(&mut self, uuid: Option<String>, parent: Option<usize>, entry: Entry) {
        let node = self.nodes.len();
        if !matches!(entry, Entry::Link) {
            let mut ancestor = parent;
            while let Some(link) = ancestor
                && matches!(self.nodes[link], Node { entry: Entry::Link, leaf_when_continued: None, .. })
            {
                self.nodes[link].leaf_when_continued = self.leaf.or(Some(0));
                ancestor = self.nodes[link].parent;
            }
            self.leaf = Some(node);
        }
        self.nodes.push(Node { parent, entry, leaf_when_continued: None });
        let Some(uuid) = uuid else { return };
        for child in self.early_children.remove(&uuid).unwrap_or_default() {
            if !self.descends_from(node, child) {
                self.nodes[child].parent = Some(node);
                self.moved_children.push((child, node));
            }
        }
        self.by_uuid.insert(uuid, node);
    }

    /// Call this before `push`. If the record's parent comes later, the record is then moved below it.
    pub fn note_missing_parent(&mut self, record: &Value) {
        if let Some(parent) = record["parentUuid"].as_str()
            && !self.by_uuid.contains_key(parent)
        {
            self.early_children.entry(parent.to_owned()).or_default().push(self.nodes.len());
        }
    }

    fn descends_from(&self, node: usize, ancestor: usize) -> bool {
        // No record before `oldest` leads to a later one, so the search can end there.
        let mut oldest = ancestor;
        for &(child, parent) in self.moved_children.iter().rev() {
            if parent < oldest {
                break;
            }
            oldest = oldest.min(child);
        }
        self.ancestors(Some(node)).take_while(|earlier| *earlier >= oldest).any(|earlier| earlier == ancestor)
    }

    /// The node itself, then its parent, and so on.
    pub fn ancestors(&self, node: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(node, |node| self.nodes[*node].parent)
    }

    pub fn path_to(&self, node: Option<usize>) -> Vec<usize> {
        record::path_from_root(node, |node| self.nodes[node].parent)
    }

    /// The records that the agent lost by going on from the old link `node`, though the user never went back.
    ///
    /// A rewind differs: it returns to a record from which the conversation had already gone on, or writes new links.
    /// The search ends at the first record for which `is_new` is false.
    pub fn skipped_at(&self, node: usize, mut is_new: impl FnMut(usize) -> bool) -> Vec<usize> {
        let last_skipped = self.nodes[node].leaf_when_continued.filter(|leaf| *leaf >= node);
        let mut skipped: Vec<usize> = self.ancestors(last_skipped).take_while(|node| is_new(*node)).collect();
        skipped.reverse();
        skipped
    }
}
