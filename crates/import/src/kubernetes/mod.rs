//! What `kubectl get` prints.

pub mod nodes;
pub mod pods;

/// The labels that name a node's zone: today's, then the one it replaced.
pub const ZONE_LABELS: [&str; 2] =
    ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];
