//! The pure rules. How they work together is tested in `tests/simulation`.

#![allow(clippy::unwrap_used, reason = "tests")]

mod config;
mod guard;
mod ids;
mod parsers;
