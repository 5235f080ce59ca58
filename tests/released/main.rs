//! What release 0.1.0 promised still holds: its files open, its JSON keys are there, and a program
//! written against its library builds and runs.
//!
//! `files/` is a record of that release, and `library.rs` is a user's program. If a test here
//! fails, mend the product and leave those as they are.

mod bank;
mod documents;
mod json;
mod library;
#[expect(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../commands/support.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::support::Folder;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Each file below a folder of the repository, as its name there and its text.
fn files_below(folder: &str) -> Vec<(String, String)> {
    let root = in_repository(folder);
    let paths =
        WalkDir::new(&root).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
    let read = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        (name, fs::read_to_string(&path).unwrap().replace("\r\n", "\n"))
    };
    paths.filter(|path| path.is_file()).map(read).collect()
}

/// A working folder with a copy of `files/`.
fn released_files() -> Folder {
    let files = files_below("tests/released/files");
    files.iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text))
}
