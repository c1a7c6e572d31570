//! Each test goes up to a limit, of `docs/limits.md` or an inner one, and then just past it. The numbers are
//! written out, so that a changed constant fails here and gets its row changed, if it has one.

mod bare;
mod client;
mod fanout;
mod players;
mod rules;
mod saving;

use throng::{Code, Outcome};

/// `room` calls succeed, and the next is refused with `code`.
#[track_caller]
fn assert_room<T>(room: usize, code: Code, mut call: impl FnMut(usize) -> Outcome<T>) {
    let refused = (0..=room).find_map(|index| Some((index, call(index).err()?.code())));
    assert_eq!(refused, Some((room, code)));
}

/// The call takes `most`, and refuses one more.
#[track_caller]
fn assert_most<T>(most: usize, mut call: impl FnMut(usize) -> Outcome<T>) {
    assert_room(1, Code::OVER_LIMIT, |more| call(most + more));
}
