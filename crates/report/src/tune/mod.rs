//! The reports of `quorumlab tune`.

mod json;
mod sheet;
mod terminal;
mod words;

pub use self::json::json;
pub use self::sheet::sheet;
pub use self::terminal::terminal;
