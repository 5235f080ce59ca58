//! Linearizability of what clients asked and were told, where each key is a register.

mod recorder;
mod register;
mod search;

use std::time::Duration;

pub(crate) use self::recorder::Recorder;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub verdict: Verdict,
    /// How many operations the verdict rests on.
    pub operations: usize,
    pub keys: usize,
    pub unjudged_keys: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Linearizable,
    NotLinearizable(Culprit),
    /// Some key was too tangled or too long to judge, and no other was at fault.
    Unknown,
}

/// The answer with which a history stops being linearizable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    pub description: String,
    /// In a run or a trace.
    pub at: Option<Duration>,
    /// In a Jepsen log.
    pub line: Option<usize>,
}
