//! Finds the known messages again in a file, whatever was removed, added or rewritten.

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::key::{MessageKey, NumberedMessage};

/// For each position of the file, the index of the known message that stands there. The first `in_order` of `known`
/// are the file as it was, and the others had already gone from it.
pub fn pair(known: &[NumberedMessage], in_order: usize, file: &[Option<MessageKey>]) -> Vec<Option<usize>> {
    let mut pairing =
        MessageMatcher { known, in_order, file, paired: vec![None; file.len()], taken: vec![false; known.len()] };
    let is_same = |(known, key): &(&NumberedMessage, &Option<MessageKey>)| known.key == **key;
    let unchanged = known[..in_order].iter().zip(file).take_while(is_same).count();
    // Otherwise a new message could take the id of an abandoned one that says the same.
    let only_grew =
        file.len() >= in_order && known[..in_order].iter().zip(file).all(|(known, key)| can_stay(known.key, *key));
    let unchanged = if only_grew { in_order } else { unchanged };
    (0..unchanged).for_each(|position| pairing.join(position, position));
    if unchanged < known.len() {
        // The surest signs come first, since the later steps look only between the pairs that are already made.
        pairing.pair_unique(|key| Some((key.identity, key.content)));
        pairing.pair_between_neighbours(|key| (key.identity, key.content));
        pairing.pair_unique(|key| (key.identity != 0).then_some(key.identity));
        pairing.pair_between_neighbours(|key| key.content);
        pairing.pair_other_branches();
    }
    pairing.paired
}

/// Whether an agent that only appends to its file can turn the first key into the second.
fn can_stay(known: Option<MessageKey>, present: Option<MessageKey>) -> bool {
    match (known, present) {
        (Some(known), Some(present)) => {
            known == present || (known.identity == present.identity && known.parts < present.parts)
        }
        _ => true,
    }
}

struct MessageMatcher<'a> {
    known: &'a [NumberedMessage],
    in_order: usize,
    file: &'a [Option<MessageKey>],
    paired: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl MessageMatcher<'_> {
    fn join(&mut self, position: usize, index: usize) {
        (self.paired[position], self.taken[index]) = (Some(index), true);
    }

    /// Pairs the messages whose sign occurs once on each side, wherever they stand.
    fn pair_unique<S: Hash + Eq>(&mut self, sign: fn(MessageKey) -> Option<S>) {
        let known = unique_places(self.known.iter().map(|known| known.key.and_then(sign)));
        for (sign, position) in unique_places(self.file.iter().map(|key| key.and_then(sign))) {
            if let (Some(position), Some(&Some(index))) = (position, known.get(&sign))
                && self.paired[position].is_none()
                && !self.taken[index]
            {
                self.join(position, index);
            }
        }
    }

    /// Pairs equal messages in their order, such as a reply that the model gave many times.
    fn pair_between_neighbours<S: Hash + Eq>(&mut self, sign: fn(MessageKey) -> S) {
        let mut free: FxHashMap<S, BTreeSet<usize>> = FxHashMap::default();
        for index in (0..self.in_order).filter(|index| !self.taken[*index]) {
            if let Some(key) = self.known[index].key {
                free.entry(sign(key)).or_default().insert(index);
            }
        }
        let mut limits = vec![self.in_order; self.file.len() + 1];
        for position in (0..self.file.len()).rev() {
            limits[position] = self.in_order_at(position).unwrap_or(limits[position + 1]);
        }
        let mut first_free = 0;
        for (position, key) in self.file.iter().enumerate() {
            if self.paired[position].is_none()
                && let Some(indices) = key.and_then(|key| free.get_mut(&sign(key)))
                && let Some(&index) = indices.range(first_free..).next()
                && index < limits[position]
            {
                indices.remove(&index);
                self.join(position, index);
            }
            first_free = self.in_order_at(position).map_or(first_free, |index| index + 1);
        }
    }

    /// A message off the active branch has no key, now or when it was stored. Only its place can tell.
    fn pair_other_branches(&mut self) {
        let mut next = 0;
        for (position, key) in self.file.iter().enumerate() {
            if self.paired[position].is_none()
                && next < self.in_order
                && !self.taken[next]
                && (key.is_none() || self.known[next].key.is_none())
            {
                self.join(position, next);
            }
            next = self.in_order_at(position).map_or(next, |index| index + 1);
        }
    }

    fn in_order_at(&self, position: usize) -> Option<usize> {
        self.paired[position].filter(|index| *index < self.in_order)
    }
}

/// The place of each sign, or `None` for one that occurs more than once.
fn unique_places<S: Hash + Eq>(signs: impl Iterator<Item = Option<S>>) -> FxHashMap<S, Option<usize>> {
    let mut places = FxHashMap::default();
    for (place, sign) in signs.enumerate() {
        if let Some(sign) = sign {
            places.entry(sign).and_modify(|earlier| *earlier = None).or_insert(Some(place));
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A word is a message: its identity, where 0 is none, and a letter for its content. `-` is off the branch.
    fn keys(file: &str) -> Vec<Option<MessageKey>> {
        let key = |word: &str| match word.as_bytes() {
            [identity, content] => {
                Some(MessageKey { identity: (identity - b'0').into(), content: (*content).into(), parts: 0 })
            }
            _ => None,
        };
        file.split(' ').map(key).collect()
    }

    #[test]
    fn messages_are_found_again() {
        for (change, before, after, expected) in [
            ("appended", "1a 2b", "1a 2b 3b", "0 1 new"),
            ("removed", "1a 2b 3c 4d", "1a 4d 5b", "0 3 new"),
            ("inserted", "1a 2b", "1a 7b 2b", "0 new 1"),
            ("rewritten", "1a 2b 3c", "1a 2x 3c", "0 1 2"),
            ("reordered", "1a 2b 3c", "3c 1a 2b", "2 0 1"),
            ("given new ids", "1a 2b 3a 4c", "5a 6a 7c", "0 2 3"),
            ("repeated without ids", "0a 0n 0b 0n 0c", "0a 0b 0n 0c 0n", "0 2 3 4 new"),
            ("rewritten without ids", "0a 0b 0c", "0a 0x 0c", "0 new 2"),
            ("replaced at the end", "1a 2b", "1a 3c", "0 new"),
            ("left by a rewind", "1a 2b 3c", "1a - - 4d", "0 1 2 new"),
            ("said again after a rewind", "1a 2b 3c", "1a - - 4b", "0 1 2 new"),
            ("back on the branch", "1a - 3c", "1a 2b -", "0 1 2"),
            ("one time for all", "1a 1b 1c", "1a 1c 1d", "0 2 new"),
        ] {
            let known: Vec<_> = keys(before).into_iter().map(|key| NumberedMessage { id: None, key }).collect();
            let paired = pair(&known, known.len(), &keys(after));
            let paired: Vec<_> = paired.iter().map(|index| index.map_or("new".into(), |at| at.to_string())).collect();
            assert_eq!(paired.join(" "), expected, "{change}");
        }
    }
}
