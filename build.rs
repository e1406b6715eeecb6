//! Turns the o200k tokenizer into two tables that need no loading. Tokenizer crates build theirs
//! when a process starts, which takes longer than a whole compaction.

use std::error::Error;
use std::path::PathBuf;

use regex_automata::Anchored;
use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;

#[path = "src/tokens/layout.rs"]
mod layout;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=src/tokens/layout.rs");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    std::fs::write(folder.join("vocabulary"), vocabulary()?)?;
    std::fs::write(folder.join("automaton"), automaton()?)?;
    Ok(())
}

/// Frequent tokens have low ranks, so they come first and get the slots that are tried first.
fn vocabulary() -> Result<Vec<u8>> {
    let encoding = tiktoken::get_encoding("o200k_base").ok_or("tiktoken lacks o200k_base")?;
    let mut slots = vec![0_u64; layout::SLOTS];
    for rank in 0..u32::try_from(encoding.vocab_size())? {
        let (mut places, mark) = layout::probe(&encoding.decode(&[rank]));
        let free = places.find(|place| slots[*place] == 0).ok_or("the table is full")?;
        slots[free] = mark | (u64::from(rank) & layout::RANK_MASK);
    }
    Ok(slots.into_iter().flat_map(u64::to_le_bytes).collect())
}

/// What o200k splits a text into before it merges bytes. The first that matches counts.
fn patterns() -> [String; 6] {
    let (lead, suffix) = (r"[^\p{L}\p{N}\r\n]?", "(?i:'(?:[dmst]|ll|re|ve))?");
    let caseless = r"\p{Lm}\p{Lo}\p{M}";
    let (upper, lower) = (format!(r"[\p{{Lu}}\p{{Lt}}{caseless}]"), format!(r"[\p{{Ll}}{caseless}]"));
    [
        format!("{lead}{upper}*{lower}+{suffix}"),
        format!("{lead}{upper}+{lower}*{suffix}"),
        r"\p{N}{1,3}".into(),
        r" ?[^\p{L}\p{N}\s]+[/\r\n]*".into(),
        r"\s*[\r\n]+".into(),
        r"\s+".into(),
    ]
}

fn automaton() -> Result<Vec<u8>> {
    let patterns = patterns();
    let config = dense::Config::new().start_kind(StartKind::Anchored).accelerate(false);
    let dfa = dense::Builder::new().configure(config).build_many(&patterns)?;
    // This DFA shows a match one byte late, so each state is asked what it would say at the end of the text.
    let flags = |state: StateID| match dfa.next_eoi_state(state) {
        end if !dfa.is_match_state(end) => 0,
        end if dfa.match_pattern(end, 0).as_usize() + 1 == patterns.len() => layout::ENDS_PIECE | layout::ENDS_SPACES,
        _ => layout::ENDS_PIECE,
    };
    let is_dead = |state| flags(state) == 0 && (0..=u8::MAX).all(|byte| dfa.is_dead_state(dfa.next_state(state, byte)));

    let mut states = indexmap::IndexSet::from([dfa.start_state(&start::Config::new().anchored(Anchored::Yes))?]);
    let (mut steps, mut done) = (vec![0; 256], 0);
    while let Some(&state) = states.get_index(done) {
        for next in (0..=u8::MAX).map(|byte| dfa.next_state(state, byte)) {
            let mut number = || states.insert_full(next).0 as u16 + layout::FIRST_STATE;
            steps.push(if dfa.is_dead_state(next) || is_dead(next) { 0 } else { number() | flags(next) });
        }
        done += 1;
    }
    if done > layout::STATE_MASK.into() {
        return Err("the automaton has too many states".into());
    }
    Ok(steps.into_iter().flat_map(u16::to_le_bytes).collect())
}
