//! A mod can change the conversation only in a compaction, so Claude Code also writes a boundary when our mod clears
//! results or undoes a compaction. Such a boundary brings no new summary. The context goes on from an earlier one, or
//! from the first message, and the steps are corrected to say so.

use rustc_hash::FxHashMap;

use crate::conversation::{BranchStep, ResultClearedByAgent};

/// A step that no longer holds keeps its place as this, so that the indices of the others stay valid.
const REMOVED: BranchStep = BranchStep::ResultsCleared(Vec::new());

pub fn is_removed(step: &BranchStep) -> bool {
    matches!(step, BranchStep::ResultsCleared(results) if results.is_empty())
}

pub fn cleared_results(steps: &[BranchStep]) -> impl Iterator<Item = &ResultClearedByAgent> {
    steps.iter().flat_map(|step| match step {
        BranchStep::ResultsCleared(results) => results.as_slice(),
        _ => &[],
    })
}

/// `steps` are all that follow the summary from which the context goes on, and `boundary` is the newest one's index.
pub fn correct_steps(steps: &mut [BranchStep], boundary: usize) {
    let present_size: FxHashMap<_, _> = cleared_results(&steps[boundary..])
        .map(|result| ((result.message, result.index), result.shortened_to))
        .collect();
    // A result may have been shortened first, and cleared later.
    let stays = |result: &ResultClearedByAgent| {
        let size = present_size.get(&(result.message, result.index));
        size.is_some_and(|size| size.is_none() || result.shortened_to.is_some())
    };

    let mut follows_undone_step = false;
    for (index, step) in steps.iter_mut().enumerate() {
        match step {
            BranchStep::Compacted { .. } => {
                follows_undone_step = true;
                *step = REMOVED;
            }
            BranchStep::ResultsCleared(results) => {
                let count = results.len();
                results.retain(stays);
                follows_undone_step |= results.len() < count;
            }
            // It measured a smaller context than the one that is back now.
            BranchStep::Report(_) if follows_undone_step && index < boundary => *step = REMOVED,
            _ => {}
        }
    }
}
