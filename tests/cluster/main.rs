//! Tests on real processes, sockets, PostgreSQL, SQLite and Redis. They assert outcomes, never times.

mod bad_input;
mod commands;
mod docs;
mod faults;
mod play;
mod queue;
mod rules;
mod store;
mod support;
mod telemetry;
