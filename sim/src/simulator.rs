//! The simulator, for the built-in key-value store or for a user's application.

use std::fmt;
use std::sync::Arc;

use openraft::EmptyNode;
use openraft::impls::leader_id_std::LeaderId;
use quorumlab_judge::{Engine, EngineError, Lab, Setup};
use quorumlab_node::store::{Command, KeyValue};
use quorumlab_node::{Application, Types};

use crate::SimRuntime;
use crate::defects::Flawed;
use crate::engine::Simulation;

openraft::declare_raft_types!(
    pub(crate) BuiltIn:
        D = Command,
        R = bool,
        Node = EmptyNode,
        LeaderId = LeaderId<u64, u64>,
        AsyncRuntime = SimRuntime,
);

type Open = dyn Fn(&Setup) -> Result<Box<dyn Engine>, EngineError> + Send + Sync;

/// Runs scenarios on simulated machines. The default one replicates a key-value store.
#[derive(Clone)]
pub struct Simulator(Arc<Open>);

impl Simulator {
    /// A simulator whose members run your stores and your workload.
    pub fn of<A: Application<Types: Types<AsyncRuntime = SimRuntime>>>(application: A) -> Self {
        Self(Arc::new(move |setup| {
            let flawed = Flawed { honest: application.clone(), defect: setup.settings.defect };
            Ok(Box::new(Simulation::open(flawed, setup)?))
        }))
    }
}

impl Default for Simulator {
    // Never inlined, so that openraft is compiled once, here, where it is always optimised.
    #[inline(never)]
    fn default() -> Self {
        Self::of(KeyValue::<BuiltIn>::default())
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulator").finish_non_exhaustive()
    }
}

#[doc(hidden)]
impl Lab for Simulator {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        (self.0)(setup)
    }
}

#[cfg(test)]
mod tests {
    use openraft::testing::log::{StoreBuilder, Suite};
    use openraft::{AsyncRuntime, StorageError};
    use quorumlab_node::store::{KeyValueMachine, LogStore};

    use super::*;

    struct OnEmptyDisk;

    type Stores = ((), LogStore<BuiltIn>, KeyValueMachine<BuiltIn>);

    impl StoreBuilder<BuiltIn, LogStore<BuiltIn>, KeyValueMachine<BuiltIn>> for OnEmptyDisk {
        async fn build(&self) -> Result<Stores, StorageError<BuiltIn>> {
            let disk = SimRuntime::empty_disk();
            let (log, machine) = KeyValue::default().open(&disk).await.unwrap();
            Ok(((), log, machine))
        }
    }

    #[test]
    fn the_built_in_stores_pass_openrafts_storage_suite() {
        SimRuntime::run(Suite::test_all(OnEmptyDisk)).unwrap();
    }
}
