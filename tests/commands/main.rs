//! Runs the real binary as a user would, in a folder of its own.

mod bad_input;
mod determinism;
mod etcd;
mod explore;
mod outputs;
mod rehearse;
mod run;
mod support;
mod teaching;
mod usage;
