//! The reports of `quorumlab rehearse`.

mod json;
mod junit;
mod sheet;
mod terminal;
pub(crate) mod words;

pub use self::json::json;
pub use self::junit::junit;
pub use self::sheet::sheet;
pub use self::terminal::terminal;
