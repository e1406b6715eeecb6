//! Shortens a text by leaving out its least telling pieces. What stays keeps its order.

use std::cell::OnceCell;

use super::quote;

/// What a line break or the mark of a gap adds to a piece.
const JOINT_BYTES: usize = 4;
/// After this many pieces that did not fit, the last bytes would only go to whatever happens to be short.
const MOST_MISSES: usize = 2;
/// By this much the best piece may exceed its room.
const MOST_OVERRUN_BYTES: usize = 250;
/// The room of a piece that is not cut.
const WHOLE: usize = usize::MAX;

/// A sentence, a list item or a line.
pub struct Piece {
    pub text: String,
    /// Higher scores are kept longer. A piece below zero is noise, and is shown only if there is nothing else.
    pub score: f32,
    /// The heading or introduction without which it would be misread.
    pub parent: Option<usize>,
    pub starts_line: bool,
}

impl Piece {
    pub fn line(text: impl Into<String>, score: f32) -> Self {
        Self { text: text.into(), score, parent: None, starts_line: true }
    }
}

pub struct RankedPieces {
    pieces: Vec<Piece>,
    /// The allocator tries several lengths, and a piece that is shown whole need only be masked once.
    safe_texts: Vec<OnceCell<String>>,
    best_first: Vec<usize>,
    most_misses: usize,
}

impl RankedPieces {
    /// Of two pieces with the same score, the earlier is the better.
    pub fn new(pieces: Vec<Piece>) -> Self {
        let mut best_first: Vec<usize> = (0..pieces.len()).collect();
        best_first.sort_by(|a, b| pieces[*b].score.total_cmp(&pieces[*a].score));
        Self { safe_texts: vec![OnceCell::new(); pieces.len()], pieces, best_first, most_misses: MOST_MISSES }
    }

    /// No piece is passed over for its length. In a list of commits, the third would be taken for the second.
    pub fn in_strict_order(self) -> Self {
        Self { most_misses: 0, ..self }
    }

    /// The best pieces that fit in about `bytes`. `gap` stands wherever some are left out.
    pub fn join(&self, bytes: usize, line_break: &str, gap: &str) -> String {
        let (mut text, mut in_gap, mut starts_line) = (String::new(), false, false);
        for ((piece, safe_text), room) in self.pieces.iter().zip(&self.safe_texts).zip(self.choose(bytes)) {
            starts_line |= piece.starts_line;
            let Some(room) = room else {
                in_gap |= piece.score >= 0.0;
                continue;
            };
            if text.is_empty() && in_gap && !gap.is_empty() {
                text.extend([gap.trim_start(), " "]);
            } else if !text.is_empty() {
                text.extend([if in_gap { gap } else { "" }, if starts_line { line_break } else { " " }]);
            }
            if room == WHOLE {
                text.push_str(safe_text.get_or_init(|| quote::safe(&piece.text).into_owned()));
            } else {
                text.push_str(&quote::start(&piece.text, room));
            }
            (in_gap, starts_line) = (false, false);
        }
        if in_gap && !text.ends_with('…') {
            text.push_str(gap);
        }
        text
    }

    /// The bytes for each piece that is kept.
    fn choose(&self, bytes: usize) -> Vec<Option<usize>> {
        let mut kept = vec![None; self.pieces.len()];
        let (mut room, mut misses) = (bytes, 0);
        for (rank, &index) in self.best_first.iter().enumerate() {
            let lineage = || std::iter::successors(Some(index), |index| self.pieces[*index].parent);
            let missing = lineage().filter(|index| kept[*index].is_none());
            let size: usize = missing.map(|index| self.pieces[index].text.len() + JOINT_BYTES).sum();
            if rank == 0 && self.pieces[index].text.len() > bytes.saturating_add(bytes.min(MOST_OVERRUN_BYTES)) {
                // Half a sentence says little, so only a best piece that is far too long is cut, between words.
                room = if self.pieces.len() > 1 { bytes / 3 } else { 0 };
                lineage().for_each(|index| kept[index] = Some(bytes - room));
            } else if rank == 0 || (size <= room && self.pieces[index].score >= 0.0) {
                room = room.saturating_sub(size);
                lineage().for_each(|index| _ = kept[index].get_or_insert(WHOLE));
            } else if misses < self.most_misses {
                misses += 1;
            } else {
                break;
            }
        }
        kept
    }
}
