//! The time from one bot's change of course to the frame in which another draws it turning.

use std::{collections::VecDeque, time::Instant};

use glam::{Vec2, Vec3Swizzles};
use parking_lot::Mutex;
use throng_client::Motion;

use crate::{Player, samples::Samples};

/// Changes that a log keeps, and bots that one observer follows.
const LOGGED: usize = 40;
const FOLLOWED: usize = 16;
/// The wire rounds each part of a velocity to 1 cm/s.
const SAME_VELOCITY: f32 = 0.01;

/// A smaller change, in m/s, is published only once it has added up to 5 cm, which is no lag.
const NOTICEABLE: f32 = 0.5;

/// Who a bot is, and its latest changes of velocity.
#[derive(Default)]
pub(crate) struct CourseLog {
    pub body: Option<(String, u32)>,
    changes: VecDeque<(Vec2, Instant)>,
}

impl CourseLog {
    pub(crate) fn note(&mut self, motion: &Motion) {
        self.changes.truncate(LOGGED);
        self.changes.push_front((motion.velocity.xz(), Instant::now()));
    }
}

#[derive(Default)]
pub(crate) struct Observer {
    /// Each followed bot's index, entity and last drawn velocity.
    followed: Vec<(usize, u32, Vec2)>,
    frames: u32,
    pub lags: Samples,
}

impl Observer {
    pub(crate) fn look(&mut self, player: &Player, logs: &[Mutex<CourseLog>]) {
        let drawn = |id| player.scene().motion(id).map(|motion| motion.velocity.xz());
        if self.frames.is_multiple_of(120) {
            let in_view = |(index, log): (usize, &Mutex<CourseLog>)| {
                let id = log
                    .lock()
                    .body
                    .as_ref()
                    .filter(|(zone, id)| zone == player.zone() && *id != player.id())?
                    .1;
                Some((index, id, drawn(id)?))
            };
            self.followed =
                logs.iter().enumerate().rev().filter_map(in_view).take(FOLLOWED).collect();
        }
        self.frames += 1;
        for (index, id, last) in &mut self.followed {
            // After a port or a restart, the id may be somebody else's.
            if logs[*index]
                .lock()
                .body
                .as_ref()
                .is_none_or(|(zone, now)| zone != player.zone() || now != id)
            {
                continue;
            }
            let Some(velocity) =
                drawn(*id).filter(|velocity| velocity != last && *velocity != Vec2::ZERO)
            else {
                continue;
            };
            if std::mem::replace(last, velocity).distance(velocity) < NOTICEABLE {
                continue;
            }
            if let Some((_, when)) = logs[*index]
                .lock()
                .changes
                .iter()
                .find(|(logged, _)| logged.abs_diff_eq(velocity, SAME_VELOCITY))
            {
                self.lags.add(when.elapsed());
            }
        }
    }
}
