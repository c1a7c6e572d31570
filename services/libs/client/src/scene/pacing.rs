//! Hands out a burst of enters and effects over several frames, the most important first, since
//! spawning all of them in one frame would freeze the game.

use std::collections::VecDeque;

/// A burst of up to this many is no burst.
const AT_ONCE: usize = 8;
/// A larger one takes a frame for this many, within the two bounds.
const PER_FRAME: usize = 16;
const FRAMES: (usize, usize) = (4, 10);

#[derive(Clone, Copy)]
pub(super) enum Rank {
    UrgentEffect,
    Living,
    Effect,
    Inert,
}

pub(super) struct Pacing<T> {
    waiting: [VecDeque<T>; 4],
    /// Added since the last frame.
    fresh: usize,
    /// How many go in each coming frame. Bursts that overlap add up.
    quotas: VecDeque<usize>,
}

impl<T> Default for Pacing<T> {
    fn default() -> Self {
        Self { waiting: Default::default(), fresh: 0, quotas: VecDeque::new() }
    }
}

impl<T> Pacing<T> {
    pub(super) fn add(&mut self, rank: Rank, item: T) {
        self.waiting[rank as usize].push_back(item);
        self.fresh += 1;
    }

    /// This frame's share.
    pub(super) fn next_frame(&mut self) -> Vec<T> {
        let burst = std::mem::take(&mut self.fresh);
        let frames =
            if burst <= AT_ONCE { 1 } else { burst.div_ceil(PER_FRAME).clamp(FRAMES.0, FRAMES.1) };
        self.quotas.resize(self.quotas.len().max(frames), 0);
        for (frame, quota) in self.quotas.iter_mut().take(frames).enumerate() {
            *quota += burst / frames + usize::from(frame < burst % frames);
        }
        let quota = self.quotas.pop_front().unwrap_or(0);
        let by_rank =
            self.waiting.iter_mut().flat_map(|queue| std::iter::from_fn(|| queue.pop_front()));
        by_rank.take(quota).collect()
    }
}
