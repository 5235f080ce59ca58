//! The library's one error.

use std::fmt;

use quorumlab_judge::RunError;
use quorumlab_model::InputError;

/// A scenario or search that cannot be run. One that runs and fails is not an error.
pub struct Error(pub(crate) RunError);

impl Error {
    pub(crate) fn input(error: InputError) -> Self {
        Self(error.into())
    }

    /// The line of the scenario that is at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        let RunError::Input(InputError { place: Some((source, bytes)), .. }) = &self.0 else {
            return None;
        };
        Some(source.line_of(bytes.start))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The message, since this is what `unwrap` and a failing test print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl std::error::Error for Error {}
