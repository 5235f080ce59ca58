//! What the log replicates. Its JSON is flattened and tagged, which bincode could not read.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Operations that take effect together, or not at all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    #[serde(flatten)]
    pub only_if: Option<Condition>,
    pub operations: Vec<Operation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Condition {
    pub key: String,
    /// `None` asks that there be no such key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Operation {
    Put { key: String, value: String },
    Delete { key: String },
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} operations", self.operations.len())
    }
}
