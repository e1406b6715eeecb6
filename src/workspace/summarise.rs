//! Writes the sections of a summary from a snapshot.

use std::path::PathBuf;
use std::sync::Arc;

use super::reading::Reading;
use super::snapshot::Snapshot;
use super::{Hub, blocking, memory};
use crate::compaction::sections::Sections;
use crate::compaction::{Progress, builtin, model};
use crate::conversation::Summariser;
use crate::error::{Error, Result};

pub(super) struct Draft {
    pub sections: Sections,
    pub summariser: Summariser,
    pub passes: u8,
    pub warnings: Vec<String>,
    pub memory_path: Option<PathBuf>,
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
