//! Through whom an expectation's requests go.

use std::collections::BTreeSet;

use quorumlab_model::Name;
use quorumlab_model::scenario::{Traffic, Who};

use crate::observed::{Group, Observed, Operation};

#[derive(Clone, Copy)]
pub enum Via<'a> {
    Members(Traffic, &'a Who),
    /// The Kubernetes API, from this site's workers.
    Api(&'a Name),
}

impl Via<'_> {
    pub fn operation(self) -> Operation {
        match self {
            Self::Members(traffic, _) => traffic.into(),
            Self::Api(_) => Operation::ApiWrite,
        }
    }
}

pub const NO_RUNNING_VOTER: &str = "none of them is a running voter";

/// Through whom requests must succeed: each node that is named outright, whatever its state, and
/// the running voters of the rest. A learner serves only stale reads.
pub fn servers(operation: Operation, group: &Group, seen: &Observed) -> BTreeSet<Name> {
    let serves = |name: &&Name| {
        seen.cluster.is_awake(name)
            && (operation == Operation::StaleRead || seen.cluster.is_voter(name))
    };
    seen.inventory.members(group).filter(serves).chain(&group.outright).cloned().collect()
}
