//! Writes the sections of a summary from a snapshot.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::commit::Base;
use super::prefire::FirstPass;
use super::reading::{ModelChoice, Reading};
use super::shelf::Shelf;
use super::{Hub, Key, Progress, blocking, memory};
use crate::compaction::builtin::{self, Material};
use crate::compaction::sections::Sections;
use crate::compaction::{frame, model};
use crate::conversation::{MessageId, Span, Summariser, Trigger, Workflow};
use crate::error::{Error, Result};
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
    /// A body larger than this would free nothing.
    pub room: u64,
    pub model: Option<ModelChoice>,
    /// The body of the summary in force.
    pub earlier_summary: Option<String>,
    pub first_pass: Option<FirstPass>,
    /// Whether memory notes have been saved since the last compaction.
    pub flushed: Arc<AtomicBool>,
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
            folder: super::place::to_path(&self.key.workspace).map(|path| path.to_string_lossy().into_owned()),
            workflow: self.workflow.clone(),
            instructions: self.instructions.clone(),
        })
    }
}

pub(super) async fn summarise(hub: &Arc<Hub>, snapshot: &Arc<Snapshot>, progress: Progress) -> Result<Draft> {
    progress("Reading the history".to_owned());
    let mut reading = Reading::start(hub, snapshot, Arc::clone(&progress)).await;
    let flush = memory::flush(hub, snapshot, reading.as_mut().and_then(|reading| reading.as_mut().ok())).await?;
    let mut draft = Draft {
        sections: Sections::default(),
        summariser: Summariser::Builtin,
        passes: 1,
        warnings: flush.warning.into_iter().collect(),
        memory_path: flush.path,
    };
    let written = match reading {
        Some(reading) => match async { reading?.summary().await }.await {
            Ok(written) => Some(written),
            Err(Error::Failed { message, .. }) if snapshot.settings.fallback_to_builtin => {
                draft.warnings.insert(0, format!("{message} The built-in summary was used instead."));
                None
            }
            Err(Error::Failed { kind, message }) => return Err(kind.error(format!("{message} Nothing was compacted."))),
            Err(error) => return Err(error),
        },
        None => None,
    };
    progress("Writing the summary".to_owned());
    let snapshot = Arc::clone(snapshot);
    blocking(move || {
        let (material, budget) = (snapshot.material()?, snapshot.section_budget());
        let Some((mut sections, passes)) = written else {
            return Ok(Draft { sections: builtin::summarise(&material, budget), ..draft });
        };
        if model::add_facts(&mut sections, &material, budget) {
            draft
                .warnings
                .push("The model's text was shortened to fit; raise maxSummaryTokens to keep more.".to_owned());
        }
        Ok(Draft { sections, summariser: Summariser::Model, passes, ..draft })
    })
    .await
}
