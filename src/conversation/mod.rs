//! A conversation is an append-only log, and its state a pure function of the entries. No I/O.

mod calibration;
mod context;
mod entry;
mod header;
mod history;
mod id;
mod intake;
mod lineage;
mod meter;
mod original;
mod rewrite;
mod slot;
mod sync;
mod tally;
mod thread;
mod workflow;

use std::collections::VecDeque;
use std::sync::Arc;

pub use context::Piece;
pub use entry::{Act, Batch, Clearing, Compaction, Entry, Options, Preview, Span, Summariser, Trigger};
pub use header::{Header, Trait};
pub use history::History;
pub use id::{CompactionId, MessageId, PinId, PreviewId};
pub use intake::Arrival;
pub use lineage::Lineage;
pub use meter::{Breakdown, Meter};
pub use original::{Origin, Original};
pub use slot::Slot;
pub use tally::{Size, Tally};
pub use thread::{Source, Step, Thread};
pub use workflow::{Goal, PINS_HEADING, Phase, Pin, RECALL_HEADING, Workflow};

use crate::format::{Format, Report, Role};

/// Older previews count as stale.
const KEPT_PREVIEWS: usize = 16;

#[derive(Debug, Clone, Default)]
pub struct Conversation {
    pub format: Option<Format>,
    pub source: Source,
    pub title: Option<String>,
    pub options: Options,
    pub workflow: Workflow,
    pub pins: Vec<Pin>,
    pub previews: VecDeque<Arc<Preview>>,
    pub history: History,
    pub meter: Meter,
    /// The size of the context.
    pub tally: Tally,
    /// Counts rewrites of the context.
    pub generation: u64,
    /// The user has undone a compaction and not written since.
    pub just_undone: bool,
    pub last_ids: LastIds,
    pub observed_window: Option<u64>,
    observed_model: Option<String>,
    system: Vec<Slot>,
    rewrites: rewrite::Rewrites,
    /// The position up to which the last report reached.
    reported_through: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct LastIds {
    pub message: MessageId,
    pub compaction: CompactionId,
    pub pin: PinId,
    pub preview: PreviewId,
}

impl Conversation {
    pub fn model(&self) -> Option<&str> {
        self.options.model.as_deref().or(self.observed_model.as_deref())
    }

    pub fn used(&self) -> u64 {
        self.meter.used(self.tally.total())
    }

    /// False if the entry needs messages that were released. The log must then be replayed.
    pub fn can_apply(&self, entry: &Entry) -> bool {
        entry.reopens().is_none_or(|position| position >= self.history.archived())
    }

    pub fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Opened { format, source } => (self.format, self.source) = (Some(format), source),
            Entry::Title(title) => self.title = Some(title),
            Entry::Observed { model, window } => {
                self.observed_model = model.or(self.observed_model.take());
                self.observed_window = window.or(self.observed_window);
            }
            Entry::System(headers) => {
                self.system = headers.into_iter().map(|header| self.admit(header)).map(Slot::new).collect();
                self.meter.edited();
                self.refresh();
            }
            Entry::Message(header) => {
                self.just_undone &= !header.is(Trait::UserWords);
                let header = self.admit(header);
                self.tally += self.history.push(header).tally();
            }
            Entry::Report { report, through, current } => self.take_report(report, through, current),
            Entry::HintsMoved(ids) => {
                let slots = self.system.iter_mut().chain(self.history.slots_mut(0, usize::MAX));
                slots.filter(|slot| ids.contains(&slot.header.id)).for_each(|slot| slot.hint_moved = true);
            }
            Entry::Updated { options, workflow } => (self.options, self.workflow) = (options, workflow),
            Entry::Pinned(pin) => {
                self.last_ids.pin = self.last_ids.pin.max(pin.id);
                self.pins.push(pin);
            }
            Entry::Unpinned(id) => self.pins.retain(|pin| pin.id != id),
            Entry::Previewed(preview) => {
                self.last_ids.preview = preview.id;
                self.previews.push_front(preview);
                self.previews.truncate(KEPT_PREVIEWS);
            }
            Entry::Compacted(compaction) => self.compact(compaction),
            Entry::Cleared(clearing) => self.clear(clearing),
            Entry::Replaced { opening, kept } => self.replace(opening, &kept),
            Entry::Undone { ids, .. } => self.undo(&ids),
            Entry::Rewound { length, .. } => self.rewind(length),
            Entry::Forked { .. } => self.seal(),
            Entry::Followed { .. } => {}
        }
    }

    fn admit(&mut self, header: Header) -> Header {
        self.last_ids.message = self.last_ids.message.max(header.id);
        header
    }

    fn take_report(&mut self, report: Report, through: usize, current: bool) {
        if through < self.cut() {
            return;
        }
        let newer = self.history.from(through);
        let since = self.history.from(self.cut().max(self.reported_through.min(through.saturating_sub(1))));
        let covered = since.iter().rev().skip(newer.len());
        let reply = covered.take_while(|slot| slot.header.role == Role::Assistant).map(Slot::size).sum();
        self.meter.report(report, self.tally.total() - newer.iter().map(Slot::size).sum(), reply, current);
        self.reported_through = through;
    }
}
