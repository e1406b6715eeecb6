//! Writes the sections of a summary from a snapshot.

use std::path::PathBuf;
use std::sync::Arc;

use super::commit::Base;
use super::shelf::Shelf;
use super::{Hub, Key, Progress, blocking};
use crate::compaction::builtin::{self, Material};
use crate::compaction::frame;
use crate::compaction::sections::Sections;
use crate::conversation::{MessageId, Span, Summariser, Trigger, Workflow};
use crate::error::Result;
use crate::settings::Settings;
use crate::tokens;

/// A conversation as a compaction found it.
pub(super) struct Snapshot {
    pub key: Key,
    pub settings: Arc<Settings>,
    pub trigger: Trigger,
    pub preview: bool,
    pub span: Span,
    pub base: Base,
    pub shelf: Shelf,
    /// Every message before the cut. Those from position `base.0` on are in no summary yet.
    pub ids: Vec<MessageId>,
    /// The opening of the agent's last own compaction.
    pub inherited: Vec<MessageId>,
    pub tail: Vec<MessageId>,
    pub carried: Vec<String>,
    pub workflow: Workflow,
    pub instructions: Option<String>,
    /// For the whole body.
    pub budget: u64,
}

pub(super) struct Draft {
    pub sections: Sections,
    pub summariser: Summariser,
    pub passes: u8,
    pub warnings: Vec<String>,
    pub memory_path: Option<PathBuf>,
}

impl Snapshot {
    /// What the budget leaves for the text under the headings. The user's own lines may take up
    /// to half of it; beyond that they come on top.
    pub fn section_budget(&self) -> u64 {
        let size = |carried: &[String]| tokens::count(&frame::body(self.span.through, carried, &Sections::default()));
        let room = self.budget.saturating_sub(size(&[]));
        self.budget.saturating_sub(size(&self.carried)).max(room / 2)
    }

    /// Reads the originals, so it blocks.
    pub fn material(&self) -> Result<Material> {
        Ok(Material {
            history: self.shelf.get(&self.ids)?,
            inherited: self.shelf.get(&self.inherited)?,
            tail: self.shelf.get(&self.tail)?,
            workflow: self.workflow.clone(),
            instructions: self.instructions.clone(),
        })
    }
}

pub(super) async fn summarise(_hub: &Arc<Hub>, snapshot: &Arc<Snapshot>, progress: Progress) -> Result<Draft> {
    progress("Writing the summary".to_owned());
    let snapshot = Arc::clone(snapshot);
    let sections = blocking(move || Ok(builtin::summarise(&snapshot.material()?, snapshot.section_budget()))).await?;
    Ok(Draft { sections, summariser: Summariser::Builtin, passes: 1, warnings: Vec::new(), memory_path: None })
}
