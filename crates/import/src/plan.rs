//! A scenario with the cluster that it names.

use std::path::Path;

use quorumlab_model::scenario::Cluster;
use quorumlab_model::{InputError, Plan, Scenario, Setting, Source, Topology};

use crate::load_cluster;

/// Reads a scenario file and loads its cluster, from paths relative to the file.
pub fn load_plan(path: &Path, flags: &[Setting]) -> Result<Plan, InputError> {
    plan_from(Source::read(path)?, path.parent().unwrap_or(Path::new("")), flags)
}

/// Parses a scenario and loads its cluster, from paths relative to `base_dir`.
pub fn plan_from(source: Source, base_dir: &Path, flags: &[Setting]) -> Result<Plan, InputError> {
    let scenario = Scenario::parse(source)?;
    let topology = match &scenario.cluster.value {
        Cluster::Shorthand(voters) => Topology::shorthand(voters),
        Cluster::Inline(topology) => topology.clone(),
        Cluster::Files(files) => {
            let blame = |error: InputError| match error.place {
                Some(_) => error,
                None => error.at(&scenario.source, scenario.cluster.bytes.clone()),
            };
            load_cluster(files, base_dir, &[]).map_err(blame)?.topology
        }
    };
    Plan::new(scenario, topology, flags)
}
