//! Why a run or a step cannot go on.

use crate::EngineError;
use crate::observed::Unresolved;
use crate::outcome::RunError;

pub const TIMED_OUT: &str = "etcdserver: request timed out";

/// Why a run cannot go on.
pub enum Halt {
    Violation,
    Error(RunError),
}

impl From<EngineError> for Halt {
    fn from(error: EngineError) -> Self {
        Self::Error(error.into())
    }
}

/// Why a step was not done.
pub enum StepError {
    Refused(String),
    /// It cannot mean anything at this moment, such as promoting a voter.
    Senseless(String),
    Halt(Halt),
}

impl<T: Into<Halt>> From<T> for StepError {
    fn from(halt: T) -> Self {
        Self::Halt(halt.into())
    }
}

impl From<Unresolved> for StepError {
    fn from(nobody: Unresolved) -> Self {
        match nobody {
            Unresolved::NoLeader | Unresolved::NoFollower => Self::Refused(nobody.to_string()),
            Unresolved::Unbound | Unresolved::NoMember(_) => Self::Senseless(nobody.to_string()),
        }
    }
}
