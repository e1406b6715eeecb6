//! Splits a text into the pieces that no token reaches across: words, numbers, signs and spaces.

use super::layout::{ENDS_PIECE, ENDS_SPACES, FIRST_STATE, STATE_MASK};

static STEPS: &[[u8; 2]] = include_bytes!(concat!(env!("OUT_DIR"), "/automaton")).as_chunks().0;

/// The length of the first piece of a text that is not empty.
pub fn first_piece(text: &str) -> usize {
    let (bytes, mut step) = (text.as_bytes(), FIRST_STATE);
    let (mut at, mut end, mut ending) = (0, text.len(), 0);
    while step != 0 && at < bytes.len() {
        step = u16::from_le_bytes(STEPS[((step & STATE_MASK) as usize) << 8 | bytes[at] as usize]);
        at += 1;
        if step & ENDS_PIECE != 0 {
            (end, ending) = (at, step);
        }
    }
    if ending & ENDS_SPACES == 0 || end == text.len() {
        return end;
    }
    // The last of several spaces belongs to what follows.
    match text.floor_char_boundary(end - 1) {
        0 => end,
        last_space => last_space,
    }
}
