//! Finds and loads the scenario files that a command is given.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use quorumlab_import::FilesRead;
use quorumlab_model::{InputError, Plan, Setting};
use walkdir::WalkDir;

use crate::exit::Error;
use crate::lessons::Builtin;
use crate::output;

const ERRORS_SHOWN: usize = 10;

/// Loads every file, so that all bad input is known before anything runs.
pub fn load(paths: &[PathBuf], flags: &[Setting]) -> Result<(Vec<Plan>, FilesRead), Error> {
    let (mut plans, mut errors) = (Vec::new(), Vec::new());
    let (mut seen, mut files) = (BTreeSet::new(), FilesRead::default());
    for path in paths {
        for file in files_below(path)? {
            if !seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                continue;
            }
            match load_one(&file, flags) {
                Ok((plan, read)) => {
                    plans.push(plan);
                    files.append(read);
                }
                // A bad flag or a shared topology is at fault only once.
                Err(error) if errors.len() == ERRORS_SHOWN || errors.contains(&error) => {}
                Err(error) => errors.push(error),
            }
        }
    }
    if errors.is_empty() { Ok((plans, files)) } else { Err(errors.into()) }
}

fn load_one(file: &Path, flags: &[Setting]) -> Result<(Plan, FilesRead), InputError> {
    let (plan, files) = match Builtin::named(file)? {
        Some(lesson) => lesson.plan(flags)?,
        None => quorumlab_import::load_plan(file, flags)?,
    };
    output::warn_of_drift(&files);
    Ok((with_expectation(plan)?, files))
}

fn files_below(path: &Path) -> Result<Vec<PathBuf>, InputError> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    // Hidden names are editors' lock files and tools' folders.
    let walk = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    for entry in walk {
        let file = entry.map_err(|error| InputError::new(error.to_string()))?.into_path();
        if file.extension().is_some_and(|it| it.eq_ignore_ascii_case("scenario")) && !file.is_dir()
        {
            files.push(file);
        }
    }
    if files.is_empty() {
        return Err(InputError::new(format!("there is no scenario below {}", path.display()))
            .with_help("a scenario's name ends in `.scenario`"));
    }
    Ok(files)
}

fn with_expectation(plan: Plan) -> Result<Plan, InputError> {
    let scenario = &plan.scenario;
    if scenario.has_expectation() {
        return Ok(plan);
    }
    let last = scenario.steps.last().map_or(&scenario.cluster.bytes, |step| &step.bytes);
    Err(InputError::new("the scenario has no expectation, so it could not fail")
        .at(&scenario.source, last.clone())
        .with_help("end with one, such as `expect converged within 10s`, or `rehearse` the file"))
}
