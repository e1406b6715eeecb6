//! A list that knows how much of its start is still as it was, so that work on a growing file can skip that part.

use std::ops::{Deref, Index, IndexMut};
use std::slice::SliceIndex;

pub struct TrackedVec<T> {
    items: Vec<T>,
    unchanged: usize,
}

impl<T> TrackedVec<T> {
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn truncate(&mut self, length: usize) {
        self.unchanged = self.unchanged.min(length);
        self.items.truncate(length);
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        let last = self.items.len().checked_sub(1)?;
        Some(&mut self[last])
    }

    /// For a change that may touch any item.
    pub fn all_mut(&mut self) -> &mut Vec<T> {
        self.unchanged = 0;
        &mut self.items
    }

    /// The number of items at the start that nothing has touched since the previous call.
    pub fn take_unchanged_count(&mut self) -> usize {
        std::mem::replace(&mut self.unchanged, self.items.len())
    }
}

impl<T> Default for TrackedVec<T> {
    fn default() -> Self {
        Self { items: Vec::new(), unchanged: 0 }
    }
}

impl<T> Deref for TrackedVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> Extend<T> for TrackedVec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.items.extend(items);
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for TrackedVec<T> {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        &self.items[index]
    }
}

impl<T> IndexMut<usize> for TrackedVec<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.unchanged = self.unchanged.min(index);
        &mut self.items[index]
    }
}
