//! The sample game's own refusals. Their codes are 80000001 and up.

use throng_world::Refusal;

pub(super) fn unknown_action() -> Refusal {
    Refusal::new(1, "UNKNOWN_ACTION", "that is no action of this game")
}

pub(super) fn too_far(metres: f32) -> Refusal {
    Refusal::new(2, "TOO_FAR", format!("get within {metres} m"))
}

pub(super) fn dead() -> Refusal {
    Refusal::new(3, "DEAD", "the dead cannot take part in that")
}

pub(super) fn alive() -> Refusal {
    Refusal::new(4, "ALIVE", "only the dead revive")
}

pub(super) fn bad_target(needed: &str) -> Refusal {
    Refusal::new(5, "BAD_TARGET", format!("that needs {needed}"))
}

pub(super) fn not_held() -> Refusal {
    Refusal::new(6, "NOT_HELD", "that is not in the bag")
}

pub(super) fn bag_full(limit: usize) -> Refusal {
    Refusal::new(7, "BAG_FULL", format!("a bag holds {limit} items"))
}

pub(super) fn offer_changed() -> Refusal {
    Refusal::new(8, "OFFER_CHANGED", "that offer no longer stands")
}

pub(super) fn not_ready() -> Refusal {
    Refusal::new(9, "NOT_READY", "wait a moment")
}

pub(super) fn bad_spawn(detail: impl std::fmt::Display) -> Refusal {
    Refusal::new(10, "BAD_SPAWN", detail)
}

pub(super) fn gate_shut(zone: &str) -> Refusal {
    Refusal::new(11, "GATE_SHUT", format!("{zone} is closed for now"))
}

pub(super) fn name_reserved(name: &str) -> Refusal {
    Refusal::new(12, "NAME_RESERVED", format!("only the staff may be called {name}"))
}

pub(super) fn too_rich(limit: u64) -> Refusal {
    Refusal::new(13, "TOO_RICH", format!("a character with over {limit} coins cannot be deleted"))
}

pub(super) fn no_guild() -> Refusal {
    Refusal::new(14, "NO_GUILD", "join a guild first")
}

pub(super) fn bad_listing(max_seconds: u32) -> Refusal {
    Refusal::new(
        15,
        "BAD_LISTING",
        format!(
            "the lowest bid is from 1 coin up to the price, and the time from 1 to {max_seconds} s"
        ),
    )
}

pub(super) fn out_of_sight() -> Refusal {
    Refusal::new(16, "OUT_OF_SIGHT", "something is in the way")
}

pub(super) fn partner_busy(name: &str) -> Refusal {
    Refusal::new(17, "PARTNER_BUSY", format!("{name} is trading with someone else"))
}

pub(super) fn trade_over() -> Refusal {
    Refusal::new(18, "TRADE_OVER", "that trade has ended")
}

pub(super) fn hidden() -> Refusal {
    Refusal::new(19, "HIDDEN", "that would give you away")
}
