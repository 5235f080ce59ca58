//! One point of the search: a cluster, settings, faults and a seed.

use quorumlab_model::scenario::{Action, Cluster, Step};
use quorumlab_model::{InputError, Plan, Scenario, Setting, Settings, Topology};

use crate::ending::{self, Ending};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    pub(crate) cluster: Cluster,
    /// Drawn settings, which shrinking may drop.
    pub(crate) drawn: Vec<Setting>,
    /// The user's settings, which stay.
    pub(crate) given: Vec<Setting>,
    pub(crate) faults: Vec<Step>,
    /// Its steps are worked out from the faults, so they stay fair when a fault is dropped.
    pub(crate) ending: Ending,
    pub(crate) seed: u64,
}

impl Case {
    /// An ordinary scenario that carries its own cluster, settings and seed.
    pub fn plan(&self) -> Result<Plan, InputError> {
        let topology = topology_of(&self.cluster)?;
        let given = self.given.iter().filter(|setting| !matches!(setting, Setting::Seed(_)));
        let mut settings: Vec<_> = self.drawn.iter().chain(given).cloned().collect();
        settings.push(Setting::Seed(self.seed));
        let resolved = Settings::resolve(&topology.settings, &settings, &[])?;
        let mut steps = self.faults.clone();
        steps.extend(ending::steps(self, &topology, &resolved));
        let name = format!("<case {}>", self.seed);
        Plan::new(
            Scenario::from_steps(&name, self.cluster.clone(), settings, steps)?,
            topology,
            &[],
        )
    }

    pub(crate) fn is_tuned(&self) -> bool {
        self.drawn.iter().any(|it| matches!(it, Setting::SnapshotEvery(_) | Setting::Tuning(..)))
    }

    pub(crate) fn actions(&self) -> impl Iterator<Item = &Action> {
        self.faults.iter().filter_map(|step| match step {
            Step::Act(action) | Step::Try(action) => Some(action),
            _ => None,
        })
    }
}

pub(crate) fn topology_of(cluster: &Cluster) -> Result<Topology, InputError> {
    match cluster {
        Cluster::Shorthand(sizes) => Ok(Topology::shorthand(sizes)),
        Cluster::Inline(topology) => Ok(topology.clone()),
        Cluster::Files(_) => {
            Err(InputError::new("a search needs its cluster loaded, not a file's name"))
        }
    }
}
