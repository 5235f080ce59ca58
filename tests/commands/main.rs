//! Runs the real binary as a user would, in a folder of its own.

mod bad_input;
mod check;
mod check_api;
mod check_outputs;
mod decisions;
mod determinism;
mod diagnose;
#[cfg(unix)]
mod docs;
mod etcd;
mod explore;
mod layouts;
mod outputs;
mod plan;
mod rehearse;
mod run;
mod sizes;
mod smallest_values;
mod spared_inputs;
mod suggestions;
mod support;
mod teaching;
mod tune;
mod usage;
mod verdicts;
mod versions;
