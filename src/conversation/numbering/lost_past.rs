//! Keeps ids apart in a fork whose past is not in the store, since it was deleted or is on another machine.
//!
//! The summary and the placeholders in such a file name ids of that past. If the file's own messages were numbered
//! from `m1`, those ids would give other messages.

use crate::conversation::{ActiveBranch, BranchStep, MessageId, placeholder};

/// A number that lies this far beyond a summary's end is part of some name, and no id.
const LONGEST_TAIL: u32 = 10_000;

/// The highest id of the past that the file names, or `m0` if the file is no fork.
pub fn last_id(branch: &ActiveBranch) -> MessageId {
    let mut last = MessageId::default();
    if !branch.source.is_agent() {
        return last;
    }
    let results = branch.originals().flat_map(|original| &original.message.view.results);
    last = results.filter_map(|result| placeholder::cleared_id(&result.text)).fold(last, Ord::max);
    let openings = branch.steps.iter().flat_map(|step| match step {
        BranchStep::Compacted { opening, .. } => &opening[..],
        _ => &[],
    });
    for original in openings {
        let mut named = original.our_summary().into_iter().flat_map(ids_in);
        // A summary begins with the id of the last message that it covers. In the session itself that comes before it.
        if let Some(through) = named.next().filter(|through| *through >= original.id) {
            last = named.filter(|id| id.0.saturating_sub(through.0) < LONGEST_TAIL).fold(last.max(through), Ord::max);
        }
    }
    // Later messages need room for their ids.
    last.min(MessageId::new(u32::MAX / 2))
}

fn ids_in(text: &str) -> impl Iterator<Item = MessageId> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.starts_with('m')).filter_map(|word| word.parse().ok())
}
