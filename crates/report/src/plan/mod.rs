//! The reports of `quorumlab plan`.

mod document;
mod json;
mod words;

pub use self::document::document;
pub use self::json::json;
