//! The ids seen last, for messages that arrive by several paths and are to be taken once.

use std::collections::{HashSet, VecDeque};

/// An older push counts as new when it comes again.
const REMEMBERED: usize = 16_384;

#[derive(Default)]
pub struct RecentIds {
    ids: HashSet<u64>,
    oldest_first: VecDeque<u64>,
}

impl RecentIds {
    /// Returns whether the id is new.
    pub fn insert(&mut self, id: u64) -> bool {
        if !self.ids.insert(id) {
            return false;
        }
        self.oldest_first.push_back(id);
        if self.oldest_first.len() > REMEMBERED
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.ids.remove(&oldest);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_16_384_pushes_are_known_when_they_come_again() {
        let mut recent = RecentIds::default();
        assert!((0..=16_384).all(|id| recent.insert(id)));
        assert!(!recent.insert(1));
        assert!(recent.insert(0));
    }
}
