//! The built-in stores: a write-ahead log, and a key-value state machine.

mod key_value;
mod log;

pub use key_value::{Command, KeyValue, KeyValueMachine};
pub use log::LogStore;
