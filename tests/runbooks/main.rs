//! Takes the commands out of the pages that `check` and `plan` write with `--runbook`, and tries them.

#![cfg(target_os = "linux")]

mod cluster;
mod drills;
mod operator;
mod page;
mod parsing;
mod sandbox;
mod text;
