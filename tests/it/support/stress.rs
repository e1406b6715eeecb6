//! How long the randomised tests run.

use std::ops::Range;

/// The seeds of a test that runs `usual` times. `COMPACTION_LS_STRESS` multiplies that number, and
/// `COMPACTION_LS_SEED` sets the first seed.
pub fn seeds(usual: u64) -> Range<u64> {
    let variable = |name| std::env::var(name).ok().map(|value: String| value.parse::<u64>().expect(name));
    let first = variable("COMPACTION_LS_SEED").unwrap_or(0);
    first..first + usual * variable("COMPACTION_LS_STRESS").unwrap_or(1)
}

/// Prints what a test was doing if it fails.
pub struct Trace(pub Vec<String>);

impl Drop for Trace {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0.join("\n"));
        }
    }
}
