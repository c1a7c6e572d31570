//! Tests on real processes, sockets, PostgreSQL, SQLite and Redis. They assert outcomes, never times.

mod bad_input;
mod commands;
mod faults;
mod play;
mod queue;
mod store;
mod support;
mod telemetry;
