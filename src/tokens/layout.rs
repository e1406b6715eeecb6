//! The layout of the two tables. The build script writes them, and the binary reads them in place.

use xxhash_rust::xxh3::xxh3_64;

/// The automaton has a row of 256 steps for each state, one for each byte. A step is a `u16`: the
/// next state, and these flags. State 0 is a dead end.
pub const FIRST_STATE: u16 = 1;
pub const STATE_MASK: u16 = ENDS_SPACES - 1;
/// A piece may end after this byte.
pub const ENDS_PIECE: u16 = 1 << 15;
/// That piece would be white space without a line end.
pub const ENDS_SPACES: u16 = 1 << 14;

/// The vocabulary is a hash table with linear probing, half full. A slot is a `u64`: a token's mark
/// and its rank, or 0. The token's bytes are not kept, since two marks agree once in 10^13.
pub const SLOTS: usize = 400_000;
pub const RANK_MASK: u64 = (1 << 18) - 1;

/// The slots at which `token` may stand, in order, and its mark.
pub fn probe(token: &[u8]) -> (impl Iterator<Item = usize> + use<>, u64) {
    let hash = xxh3_64(token);
    let home = (hash % SLOTS as u64) as usize;
    ((home..SLOTS).chain(0..home), hash & !RANK_MASK)
}
