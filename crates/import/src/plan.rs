//! A scenario with the cluster that it names.

use std::path::Path;

use quorumlab_model::{InputError, Plan, Setting, Source};

use crate::load_cluster;

/// Reads a scenario file and loads its cluster, from paths relative to the file.
pub fn load_plan(path: &Path, flags: &[Setting]) -> Result<Plan, InputError> {
    plan_from(Source::read(path)?, path.parent().unwrap_or(Path::new("")), flags)
}

/// Parses a scenario and loads its cluster, from paths relative to `base_dir`.
pub fn plan_from(source: Source, base_dir: &Path, flags: &[Setting]) -> Result<Plan, InputError> {
    Plan::parse(source, flags, |paths| Ok(load_cluster(paths, base_dir, &[])?.topology))
}
