//! The reports of `quorumlab tune`.

mod document;
mod json;
mod words;

pub use self::document::document;
pub use self::json::json;
