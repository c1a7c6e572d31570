//! One connection's way into its character's zone, and back into it after a port, a move or a crash.
//! The connection lasts through any number of sessions, each in one zone on one replica.

use throng_proto::{
    Code,
    v1::{Credentials, Join, LocateReply, Refusal, viewer_update::End},
    zone_name,
};

use crate::{Holder, Route};

/// A connection that has been in no zone for this long is ended.
const JOIN_WITHIN_MS: u64 = 60_000;
const FIRST_RETRY_MS: u64 = 50;
const LAST_RETRY_MS: u64 = 300;
/// While its zone runs nowhere. The world may have lost that zone, which moves the character.
const LOCATE_AGAIN_AFTER_MS: u64 = 5000;
/// A copy may have retired since the character was located.
const LOCATE_COPY_AGAIN_AFTER_MS: u64 = 1000;

#[derive(Debug, PartialEq)]
pub enum Step {
    /// Ask persistence for the character's zone, and answer with [`Rejoin::located`].
    Locate,
    /// Open a session, and answer with [`Rejoin::session_ended`].
    Join { zone: String, holder: Holder, join: Join },
    /// Ask again at this time, or as soon as a route changes.
    Wait { until_ms: u64 },
}

pub struct Rejoin {
    join: Join,
    /// The character's zone, as last known.
    zone: Option<String>,
    /// The zone in which it last arrived.
    played_in: Option<String>,
    must_locate: bool,
    locate_again_ms: u64,
    /// Another holder than this is tried without waiting.
    last_tried: Option<Holder>,
    retry_at_ms: u64,
    backoff_ms: u64,
    /// `None` while it is in a zone.
    outside_since_ms: Option<u64>,
    /// The present session waits in its zone's queue.
    is_queued: bool,
    /// It is in its zone, and waits only for its turn to get a snapshot.
    is_admitted: bool,
    /// The client's number for a logout that it has asked for.
    logout: Option<u32>,
}

impl Rejoin {
    pub fn new(join: Join, now_ms: u64) -> Self {
        Self {
            join,
            zone: None,
            played_in: None,
            must_locate: true,
            locate_again_ms: 0,
            last_tried: None,
            retry_at_ms: 0,
            backoff_ms: 0,
            outside_since_ms: Some(now_ms),
            is_queued: false,
            is_admitted: false,
            logout: None,
        }
    }

    /// What to do while there is no session. An error is the connection's goodbye.
    pub fn next(
        &mut self,
        now_ms: u64,
        route: impl FnOnce(&str) -> Route,
    ) -> Result<Step, Refusal> {
        self.check_deadline(now_ms)?;
        let may_retry = now_ms >= self.retry_at_ms;
        let Some(zone) = self.zone.as_ref().filter(|_| !self.must_locate) else {
            return Ok(if may_retry { Step::Locate } else { self.wait(self.retry_at_ms) });
        };
        match route(zone) {
            Route::To(holder) if may_retry || self.last_tried.as_ref() != Some(&holder) => {
                self.last_tried = Some(holder.clone());
                Ok(Step::Join { zone: zone.clone(), holder, join: self.join.clone() })
            }
            Route::To(_) => Ok(self.wait(self.retry_at_ms)),
            Route::Nowhere if now_ms >= self.locate_again_ms => Ok(Step::Locate),
            Route::Nowhere => Ok(self.wait(self.locate_again_ms)),
            Route::Refused(goodbye) => Err(goodbye),
        }
    }

    /// With `None`, persistence did not answer, and the last known zone stands.
    pub fn located(&mut self, reply: Option<LocateReply>, now_ms: u64) -> Result<(), Refusal> {
        self.must_locate = false;
        match reply {
            Some(LocateReply { refusal: Some(refusal), .. }) => return Err(refusal),
            Some(reply) => self.zone = Some(reply.zone),
            None => self.back_off(now_ms),
        }
        self.plan_to_locate(now_ms);
        Ok(())
    }

    /// The session's first snapshot has been sent. Returns a logout that the client asked for earlier,
    /// and that the zone is to be told of now.
    pub fn arrived(&mut self) -> Option<u32> {
        self.outside_since_ms = None;
        self.backoff_ms = 0;
        self.is_queued = false;
        self.is_admitted = false;
        self.join.rejoin = true;
        self.join.was_queued = false;
        self.played_in.clone_from(&self.zone);
        self.logout
    }

    /// The zone has taken the session in. However many are ahead of it, its snapshot will come or its link
    /// will be lost, so it has no deadline.
    pub fn admitted(&mut self) {
        self.is_admitted = true;
    }

    /// The zone has said that the session waits in its queue. Returns the same as [`Rejoin::arrived`].
    pub fn queued(&mut self, now_ms: u64) -> Option<u32> {
        self.outside_since_ms = Some(now_ms);
        self.backoff_ms = 0;
        self.is_queued = true;
        self.join.was_queued = true;
        self.logout
    }

    /// The client asks to log out. Returns whether to tell the zone now.
    pub fn log_out(&mut self, request: u32) -> bool {
        self.logout.replace(request).is_none() && (self.is_in_zone() || self.is_queued)
    }

    /// The rules have called the logout off, so the next zone is not to hear of it.
    pub fn logout_interrupted(&mut self) {
        self.logout = None;
    }

    /// For the sessions that are yet to be opened.
    pub fn set_credentials(&mut self, credentials: Credentials) {
        self.join.game_master = credentials.game_master;
        self.join.claims = credentials.claims;
    }

    /// `end` is `None` if the link was lost. The character is then where it was, or its zone says
    /// that it has moved, so a failover needs no query for each player.
    pub fn session_ended(&mut self, end: Option<End>, now_ms: u64) -> Result<(), Refusal> {
        match end {
            Some(End::Goodbye(goodbye)) => return Err(goodbye),
            Some(End::Moved(_)) => self.must_locate = true,
            None => {}
        }
        self.is_queued = false;
        if std::mem::take(&mut self.is_admitted) || self.is_in_zone() {
            self.outside_since_ms = Some(now_ms);
        }
        self.plan_to_locate(now_ms);
        self.back_off(now_ms);
        Ok(())
    }

    /// Whether it is on its way back into the zone that it played in, as opposed to a login or a port.
    pub fn is_resuming(&self) -> bool {
        self.played_in.is_some() && self.played_in == self.zone
    }

    pub fn is_in_zone(&self) -> bool {
        self.outside_since_ms.is_none()
    }

    /// When the connection is to end unless it has arrived.
    pub fn deadline_ms(&self) -> Option<u64> {
        self.outside_since_ms
            .filter(|_| !self.is_admitted)
            .map(|since_ms| since_ms + JOIN_WITHIN_MS)
    }

    pub fn check_deadline(&self, now_ms: u64) -> Result<(), Refusal> {
        if self.deadline_ms().is_some_and(|deadline_ms| now_ms >= deadline_ms) {
            let seconds = JOIN_WITHIN_MS / 1000;
            let detail = format!("the character's zone has not answered for {seconds} s");
            return Err(Code::UNAVAILABLE.because(detail));
        }
        Ok(())
    }

    fn plan_to_locate(&mut self, now_ms: u64) {
        let is_in_copy = self.zone.as_deref().is_some_and(zone_name::is_copy);
        self.locate_again_ms =
            now_ms + if is_in_copy { LOCATE_COPY_AGAIN_AFTER_MS } else { LOCATE_AGAIN_AFTER_MS };
    }

    fn back_off(&mut self, now_ms: u64) {
        self.retry_at_ms = now_ms + self.backoff_ms;
        self.backoff_ms = (self.backoff_ms * 2).clamp(FIRST_RETRY_MS, LAST_RETRY_MS);
    }

    fn wait(&self, until_ms: u64) -> Step {
        Step::Wait {
            until_ms: self.deadline_ms().map_or(until_ms, |deadline| deadline.min(until_ms)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_for_a_snapshot_has_no_deadline_and_a_link_lost_in_it_gets_a_whole_one() {
        let (mut rejoin, an_hour_ms) = (Rejoin::new(Join::default(), 0), 3_600_000);
        rejoin.admitted();
        assert!(rejoin.check_deadline(an_hour_ms).is_ok());
        rejoin.session_ended(None, an_hour_ms).unwrap();
        rejoin.session_ended(None, an_hour_ms + 1000).unwrap();
        assert_eq!(rejoin.deadline_ms(), Some(an_hour_ms + JOIN_WITHIN_MS));
    }
}
