//! Lines within a budget.

use crate::tokens;

pub struct Page {
    lines: Vec<String>,
    room: u64,
}

impl Page {
    pub fn new(budget: u64) -> Self {
        Self { lines: Vec::new(), room: budget }
    }

    pub fn room(&self) -> u64 {
        self.room
    }

    /// Takes the room for a line that the caller places later. False if there is none.
    pub fn reserve(&mut self, line: &str) -> bool {
        self.spend(cost(line))
    }

    pub fn spend(&mut self, tokens: u64) -> bool {
        let left = self.room.checked_sub(tokens);
        self.room = left.unwrap_or(self.room);
        left.is_some()
    }

    pub fn refund(&mut self, tokens: u64) {
        self.room += tokens;
    }

    /// Adds a line whose room is reserved.
    pub fn place(&mut self, line: String) {
        self.lines.push(line);
    }

    pub fn add(&mut self, line: String) -> bool {
        let fits = self.reserve(&line);
        self.lines.extend(fits.then_some(line));
        fits
    }

    /// Adds the longest of `write`'s lines that fits, asking for at most `bytes`.
    pub fn add_fitted(&mut self, bytes: usize, write: impl Fn(usize) -> String) -> bool {
        const LEAST_BYTES: usize = 40;
        let first = bytes.min(self.room as usize * 5);
        std::iter::successors(Some(first), |bytes| Some(bytes * 3 / 4))
            .take_while(|bytes| *bytes >= LEAST_BYTES)
            .any(|bytes| self.add(write(bytes)))
    }

    /// Adds a heading and as many of `items` as fit, taken in their order and shown in that of
    /// their keys. Returns how many were left out.
    pub fn add_list<K: Ord>(&mut self, heading: &str, items: impl IntoIterator<Item = (K, String)>) -> usize {
        let (mut taken, mut left_out) = (Vec::new(), 0);
        for (key, line) in items {
            let with_heading = if taken.is_empty() && !heading.is_empty() { cost(heading) } else { 0 };
            if self.room > 0 && self.spend(cost(&line) + with_heading) {
                taken.push((key, line));
            } else {
                left_out += 1;
            }
        }
        taken.sort_by(|a, b| a.0.cmp(&b.0));
        self.lines.extend((!taken.is_empty() && !heading.is_empty()).then(|| heading.to_owned()));
        self.lines.extend(taken.into_iter().map(|(_, line)| line));
        left_out
    }

    /// Lets `write` use at most `budget` of the room.
    pub fn part(&mut self, budget: u64, write: impl FnOnce(&mut Self)) {
        let held = self.room.saturating_sub(budget);
        self.room -= held;
        write(self);
        self.room += held;
    }

    pub fn finish(self) -> String {
        self.lines.join("\n")
    }
}

pub fn cost(line: &str) -> u64 {
    tokens::count(line) + 1
}
