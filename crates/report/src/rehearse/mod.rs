//! The reports of `quorumlab rehearse`.

pub(crate) mod advice;
mod damage;
mod document;
mod json;
mod junit;
pub(crate) mod words;

pub use self::document::document;
pub use self::json::json;
pub use self::junit::junit;
