use crate::{Scenario, Settings, Topology};

/// A scenario with its cluster loaded, its settings resolved and its names checked: ready to run.
#[derive(Clone, Debug)]
pub struct Plan {
    pub scenario: Scenario,
    pub topology: Topology,
    pub settings: Settings,
}
