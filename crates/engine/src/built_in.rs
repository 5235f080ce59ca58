//! The simulator with the built-in key-value store.

use openraft::EmptyNode;
use openraft::impls::leader_id_std::LeaderId;
use quorumlab_judge::{Engine, EngineError, Lab, Setup};
use quorumlab_node::store::{Command, KeyValue};

use crate::{SimRuntime, simulate};

openraft::declare_raft_types!(
    pub(crate) BuiltIn:
        D = Command,
        R = bool,
        Node = EmptyNode,
        LeaderId = LeaderId<u64, u64>,
        AsyncRuntime = SimRuntime,
);

/// Its members replicate a key-value store, as etcd's do.
#[derive(Clone, Copy, Debug)]
pub struct BuiltInLab;

impl Lab for BuiltInLab {
    // Never inlined, so that openraft is compiled once, here, where it is always optimised.
    #[inline(never)]
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        setup
            .settings
            .refuse_application()
            .map_err(|error| EngineError::Failed(error.to_string()))?;
        simulate(KeyValue::<BuiltIn>::default(), setup)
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
            Ok(((), LogStore::open(&disk).unwrap(), KeyValueMachine::open(&disk)))
        }
    }

    #[test]
    fn the_built_in_stores_pass_openrafts_storage_suite() {
        SimRuntime::run(Suite::test_all(OnEmptyDisk)).unwrap();
    }
}
