//! Lets long work make way for requests.
//!
//! Linux may queue a woken thread behind a busy one until the next timer tick, though another core
//! is about to fall idle. A lower priority would cure that too, but starve the work during a build.

use std::cell::Cell;
use std::time::{Duration, Instant};

const STRETCH: Duration = Duration::from_micros(100);

thread_local! {
    static STRETCH_ENDS: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Cheap enough for every turn of a loop.
pub fn make_way() {
    let now = Instant::now();
    if STRETCH_ENDS.get().is_none_or(|end| now >= end) {
        std::thread::yield_now();
        // Working for as long as it was away keeps the thread its share of a busy core.
        let back = Instant::now();
        STRETCH_ENDS.set(Some(back + STRETCH.max(back - now)));
    }
}
