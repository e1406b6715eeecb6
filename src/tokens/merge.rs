//! Byte-pair merging, for the count alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering};

use xxhash_rust::xxh3::xxh3_64;

use super::layout::{self, RANK_MASK};

static SLOTS: &[[u8; 8]] = include_bytes!(concat!(env!("OUT_DIR"), "/vocabulary")).as_chunks().0;
/// A cache of the counts of recent pieces, laid out like `SLOTS` with a count in place of the rank. Code
/// repeats its names, and merging them is the slow part.
static RECENT: [AtomicU64; 1 << 14] = [const { AtomicU64::new(0) }; _];

/// Keeps its buffers from one piece to the next.
#[derive(Default)]
pub struct Merger {
    /// By the byte at which each starts.
    parts: Vec<Part>,
    /// The rank of a pair and its start. Of two equal pairs the earlier merges first.
    pairs: BinaryHeap<Reverse<(u32, u32)>>,
}

#[derive(Clone, Copy)]
struct Part {
    previous: usize,
    end: usize,
    /// The rank of this part joined with the next. A pair in the heap with another rank is outdated.
    pair: Option<u32>,
}

impl Merger {
    /// A piece is shorter than [`RANK_MASK`], so that its count fits a slot.
    pub fn count(&mut self, piece: &[u8]) -> u64 {
        let hash = xxh3_64(piece);
        let recent = &RECENT[hash as usize % RECENT.len()];
        let known = recent.load(Ordering::Relaxed) ^ (hash & !RANK_MASK);
        if known <= RANK_MASK {
            return known;
        }
        let count = if rank(piece).is_some() { 1 } else { self.merge(piece) as u64 };
        recent.store(hash & !RANK_MASK | count, Ordering::Relaxed);
        count
    }

    fn merge(&mut self, piece: &[u8]) -> usize {
        self.parts.clear();
        self.parts.extend((0..piece.len()).map(|at| Part { previous: at.saturating_sub(1), end: at + 1, pair: None }));
        (0..piece.len()).for_each(|start| self.queue_pair(piece, start));
        let mut count = piece.len();
        while let Some(Reverse((rank, start))) = self.pairs.pop() {
            let start = start as usize;
            let Part { previous, end: middle, pair } = self.parts[start];
            if pair != Some(rank) {
                continue;
            }
            let end = self.parts[middle].end;
            (self.parts[start].end, self.parts[middle].pair) = (end, None);
            if let Some(next) = self.parts.get_mut(end) {
                next.previous = start;
            }
            self.queue_pair(piece, start);
            if start > 0 {
                self.queue_pair(piece, previous);
            }
            count -= 1;
        }
        count
    }

    fn queue_pair(&mut self, piece: &[u8], start: usize) {
        let pair = self.parts.get(self.parts[start].end).and_then(|next| rank(&piece[start..next.end]));
        self.parts[start].pair = pair;
        if let Some(rank) = pair {
            self.pairs.push(Reverse((rank, start as u32)));
        }
    }
}

fn rank(token: &[u8]) -> Option<u32> {
    let (places, mark) = layout::probe(token);
    let mut filled = places.map(|place| u64::from_le_bytes(SLOTS[place])).take_while(|slot| *slot != 0);
    filled.find(|slot| slot & !RANK_MASK == mark).map(|slot| (slot & RANK_MASK) as u32)
}
