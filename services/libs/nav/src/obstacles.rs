//! Which of a mesh's obstacles are switched on.

use crate::limits::MAX_OBSTACLES;

/// A set of obstacles, by their places in the list that the mesh was made with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ObstacleSet([u64; MAX_OBSTACLES / 64]);

impl ObstacleSet {
    /// Panics from [`MAX_OBSTACLES`] on.
    pub fn set(&mut self, obstacle: usize, is_member: bool) {
        let (word, bit) = (&mut self.0[obstacle / 64], 1 << (obstacle % 64));
        *word = if is_member { *word | bit } else { *word & !bit };
    }

    pub fn contains(&self, obstacle: usize) -> bool {
        self.0[obstacle / 64] >> (obstacle % 64) & 1 == 1
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }
}
