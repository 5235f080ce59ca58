//! A mistake in a script, as the editor shows it.

use quorumlab_judge::RunError;
use quorumlab_model::InputError;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Problem {
    pub message: String,
    help: Option<String>,
    /// The text that holds the mistake, which the server may have changed.
    script: Option<String>,
    line: Option<usize>,
    /// In UTF-16 units, as a browser counts.
    span: Option<[usize; 2]>,
}

impl From<RunError> for Problem {
    fn from(error: RunError) -> Self {
        let InputError { message, place, help } = match error {
            RunError::Input(error) => error,
            RunError::Engine(error) => InputError::new(error.to_string()),
        };
        let line = place.as_ref().map(|(source, bytes)| source.line_of(bytes.start));
        let span = place.as_ref().map(|(source, bytes)| {
            let units =
                |at| source.text[..source.text.floor_char_boundary(at)].encode_utf16().count();
            [units(bytes.start), units(bytes.end)]
        });
        let script = place.map(|(source, _)| source.text.to_string());
        Self { message, help, script, line, span }
    }
}
