//! The packed encoding: its rows and enters alone, and whole sessions against what their zone holds.

mod rows;
mod sessions;
