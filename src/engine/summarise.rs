//! Writes the sections of a summary from a snapshot.

use std::path::PathBuf;
use std::sync::Arc;

use super::reading::ModelSummariser;
use super::snapshot::Snapshot;
use super::{Engine, blocking, memory};
use crate::conversation::SummariserKind;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::summary::builtin;
use crate::summary::model;
use crate::summary::sections::Sections;

pub(super) struct Draft {
    pub sections: Sections,
    pub summariser: SummariserKind,
    pub passes: u8,
    pub warnings: Vec<String>,
    pub memory_path: Option<PathBuf>,
}

pub(super) async fn summarise(engine: &Arc<Engine>, snapshot: &Arc<Snapshot>, progress: Progress) -> Result<Draft> {
    progress("Reading the history".to_owned());
    let mut reading = ModelSummariser::start(engine, snapshot, Arc::clone(&progress)).await;
    let flush = memory::flush(engine, snapshot, reading.as_mut().and_then(|reading| reading.as_mut().ok())).await?;
    let mut draft = Draft {
        sections: Sections::default(),
        summariser: SummariserKind::Builtin,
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
        let (input, budget) = (snapshot.input()?, snapshot.section_budget());
        let Some((mut sections, passes)) = written else {
            return Ok(Draft { sections: builtin::summarise(&input, budget), ..draft });
        };
        if model::add_facts(&mut sections, &input, budget) {
            draft
                .warnings
                .push("The model's text was shortened to fit; raise maxSummaryTokens to keep more.".to_owned());
        }
        Ok(Draft { sections, summariser: SummariserKind::Model, passes, ..draft })
    })
    .await
}
