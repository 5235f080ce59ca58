//! A scenario with the cluster that it names.

use std::path::Path;

use quorumlab_model::{InputError, Plan, Setting, Source};

use crate::{FilesRead, load_cluster};

/// Reads a scenario file and loads its cluster, from paths relative to the file.
pub fn load_plan(path: &Path, flags: &[Setting]) -> Result<(Plan, FilesRead), InputError> {
    let mut files = FilesRead::default();
    let source = files.read(path)?;
    let (plan, of_cluster) = plan_from(source, path.parent().unwrap_or(Path::new("")), flags)?;
    files.append(of_cluster);
    Ok((plan, files))
}

/// Parses a scenario and loads its cluster, from paths relative to `base_dir`.
pub fn plan_from(
    source: Source,
    base_dir: &Path,
    flags: &[Setting],
) -> Result<(Plan, FilesRead), InputError> {
    let mut files = FilesRead::default();
    let plan = Plan::parse(source, flags, |paths| {
        let loaded = load_cluster(paths, base_dir, &[])?.refuse_if_sick()?;
        files.drift.extend_from_slice(loaded.drift());
        files.append(loaded.files);
        Ok(loaded.topology)
    })?;
    plan.settings.refuse_application().map_err(|error| {
        let mut lines = plan.scenario.settings.iter();
        match lines.rfind(|line| matches!(line.value, Setting::Application(_))) {
            Some(line) => error.at(&plan.scenario.source, line.bytes.clone()),
            None => error,
        }
    })?;
    Ok((plan, files))
}
