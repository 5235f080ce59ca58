//! The one way in which this crate opens a file, so that it can say which ones it read.

use std::path::{Path, PathBuf};

use quorumlab_model::{InputError, Source};

/// The files behind a result. A command must not write over any of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FilesRead(Vec<PathBuf>);

impl FilesRead {
    /// `-` is standard input, which has no path to record.
    pub(crate) fn read(&mut self, path: &Path) -> Result<Source, InputError> {
        if path != "-" {
            self.0.push(path.to_owned());
        }
        Source::read(path)
    }

    pub fn append(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }
}
