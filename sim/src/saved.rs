//! Findings as files, which the next search runs first.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use quorumlab_model::{InputError, Plan, Source};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Finding, Scenario};

const FOLDER: &str = "quorumlab-findings";
const EXTENSION: &str = "scenario";

/// Beside the manifest of the package under test, which cargo names at run time.
pub(crate) fn usual_folder(application: &str) -> PathBuf {
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    package.join(FOLDER).join(application.replace("::", "-").replace(':', "-"))
}

/// The same finding always gets the same name.
pub(crate) fn save(finding: &Finding, folder: &Path) -> io::Result<PathBuf> {
    let Finding { invariant, scenario, .. } = finding;
    let text =
        format!("# It broke {invariant}. `cargo test` runs it before it searches.\n{scenario}");
    let path =
        folder.join(format!("{invariant}-{:08x}.{EXTENSION}", xxh3_64(text.as_bytes()) as u32));
    fs::create_dir_all(folder)?;
    fs::write(&path, text)?;
    Ok(path)
}

/// In the order of their names.
pub(crate) fn load(folder: &Path) -> Result<Vec<(PathBuf, Scenario)>, Error> {
    let listed =
        fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<PathBuf> = match listed {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(|error| {
            Error::input(InputError::new(format!("{} cannot be read: {error}", folder.display())))
        })?,
    };
    paths.retain(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(EXTENSION)));
    paths.sort();
    let read = |path: PathBuf| {
        let plan = Source::read(&path).and_then(|source| Plan::without_files(source, &[]));
        Ok((path, Scenario(plan.map_err(Error::input)?)))
    };
    paths.into_iter().map(read).collect()
}
