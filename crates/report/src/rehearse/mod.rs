//! The reports of `quorumlab rehearse`.

pub(crate) mod advice;
mod damage;
pub(crate) mod document;
pub(crate) mod json;
mod junit;
pub(crate) mod words;

pub use self::document::document;
pub use self::json::json;
pub use self::junit::junit;
