//! How a command ends.

use std::process::ExitCode;

use quorumlab_judge::EngineError;
use quorumlab_judge::outcome::RunError;
use quorumlab_model::InputError;

use crate::output;

/// Ordered by gravity, so that the worst of several is their `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Everything expected or required held.
    Held = 0,
    /// An expectation or a requirement failed.
    Failed = 1,
    BadInput = 2,
    /// An invariant broke, or a node panicked.
    Broken = 3,
}

impl Exit {
    pub fn of(held: bool, broken: bool) -> Self {
        match (held, broken) {
            (_, true) => Self::Broken,
            (true, false) => Self::Held,
            (false, false) => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command came to no verdict.
#[derive(Debug)]
pub struct Error {
    causes: Vec<InputError>,
}

impl Error {
    pub fn report(self) -> Exit {
        let messages: Vec<_> = self.causes.iter().map(quorumlab_report::diagnostic).collect();
        output::eprint(&messages.join("\n"));
        Exit::BadInput
    }
}

impl From<Vec<InputError>> for Error {
    fn from(causes: Vec<InputError>) -> Self {
        Self { causes }
    }
}

impl From<InputError> for Error {
    fn from(cause: InputError) -> Self {
        vec![cause].into()
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        InputError::new(error.to_string()).into()
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Input(error) => error.into(),
            RunError::Engine(error) => error.into(),
        }
    }
}
