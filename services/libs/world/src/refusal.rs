//! How a rule, or the engine, says no.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use throng_proto::{Code, v1};

/// A detail may repeat what the player sent, and is both sent and logged.
const MAX_DETAIL_BYTES: usize = 512;

/// The result of a rule, or of a request to the engine.
pub type Outcome<T = ()> = Result<T, Refusal>;

/// A refusal with a stable code. It undoes nothing, except inside [`Zone::transfer`](crate::Zone::transfer) and
/// [`Zone::send`](crate::Zone::send), so check before you change.
///
/// | Returned from | It goes to |
/// |---|---|
/// | `action`, `moving`, `may_create`, `may_delete` | The player, with 512 bytes of its detail at most |
/// | `may_enter`, `create` | The player, and ends the connection |
/// | `command` | The game master |
/// | Any other rule | The log |
///
/// ```
/// # use throng_world::*;
/// let refusal = Refusal::new(7, "BAG_FULL", "drop something first");
/// assert_eq!(refusal.code(), Code(0x8000_0007));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal(Box<v1::Refusal>);

impl Refusal {
    /// One of the game's own refusals. Players see its code as `0x8000_0000 + number`.
    pub fn new(number: u16, name: &str, detail: impl fmt::Display) -> Self {
        let code = Code(Code::FIRST_OF_GAME.0 + u32::from(number));
        Self(Box::new(v1::Refusal { name: name.to_owned(), ..code.because(detail) }))
    }

    /// A refusal with one of the engine's codes.
    pub fn with_code(code: Code, detail: impl fmt::Display) -> Self {
        Self(Box::new(code.because(detail)))
    }

    pub fn code(&self) -> Code {
        Code(self.0.code)
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    #[doc(hidden)]
    pub fn from_wire(refusal: v1::Refusal) -> Self {
        Self(Box::new(refusal))
    }

    #[doc(hidden)]
    pub fn into_wire(mut self) -> v1::Refusal {
        self.0.detail.truncate(self.0.detail.floor_char_boundary(MAX_DETAIL_BYTES));
        *self.0
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Refusal {}

/// Refuses an amount of something that is past one of the engine's limits.
pub(crate) fn within_limit(what: &str, amount: usize, limit: usize) -> Outcome {
    if amount <= limit {
        return Ok(());
    }
    Err(Refusal::with_code(Code::OVER_LIMIT, format!("{what}: {amount}, and the limit is {limit}")))
}

/// The panic's own message is in the log, and is not for players.
pub(crate) fn catch_panic<T>(rule: &str, run: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(run)).map_err(|_| format!("the game panicked in {rule}"))
}
