//! The one way in which this crate opens a file, so that it can say which ones it read.

use std::path::{Path, PathBuf};

use quorumlab_model::{InputError, Source};

/// The files behind a result. A command must not write over any of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FilesRead {
    paths: Vec<PathBuf>,
    /// How a member list among a scenario's files contradicts the topology that is run.
    pub drift: Vec<String>,
}

impl FilesRead {
    /// `-` is standard input, which has no path to record.
    pub(crate) fn read(&mut self, path: &Path) -> Result<Source, InputError> {
        if path != "-" {
            self.paths.push(path.to_owned());
        }
        Source::read(path)
    }

    pub fn append(&mut self, mut other: Self) {
        self.paths.append(&mut other.paths);
        self.drift.append(&mut other.drift);
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }
}
