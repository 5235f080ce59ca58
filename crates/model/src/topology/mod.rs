//! Where the nodes stand, what they share, and what joins the sites.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::units::{Bandwidth, Share};
use crate::{Name, Setting};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Topology {
    pub settings: Vec<Setting>,
    pub nodes: BTreeMap<Name, Node>,
    pub domains: BTreeMap<Name, Domain>,
    /// Only the links that were written down. With none, every pair of sites has a default one.
    pub links: BTreeMap<Name, Link>,
    pub balancer: Option<Balancer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// `None` is unknown, and is reported as unknown.
    pub site: Option<Name>,
    pub roles: BTreeSet<NodeRole>,
    pub domains: Vec<Name>,
    /// For the reader and for merging files. It is never contacted.
    pub address: Option<String>,
    pub fsync: Option<Duration>,
    /// False for a member that is registered but never ran.
    pub started: bool,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            site: None,
            roles: [NodeRole::Voter, NodeRole::Api].into(),
            domains: Vec::new(),
            address: None,
            fsync: None,
            started: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeRole {
    Voter,
    Learner,
    Api,
    Worker,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domain {
    pub kind: DomainKind,
    /// It fails whenever one of these does.
    pub within: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DomainKind {
    Host,
    Rack,
    Power,
    Switch,
    Storage,
    Nat,
    Vpn,
    Carrier,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub between: [Name; 2],
    pub rtt: Option<Duration>,
    pub jitter: Option<Duration>,
    pub loss: Option<Share>,
    pub bandwidth: Option<Bandwidth>,
    pub domains: Vec<Name>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Balancer {
    pub kind: BalancerKind,
    pub site: Option<Name>,
    pub check: Option<HealthCheck>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BalancerKind {
    /// A proxy on each worker.
    #[default]
    Local,
    Haproxy,
    Vip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HealthCheck {
    None,
    Tcp,
    Readyz,
}

/// What packets meet between two machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Path {
    #[serde(rename = "rtt_ms", with = "crate::millis")]
    pub rtt: Duration,
    /// The round trip varies by up to this much either way.
    #[serde(rename = "jitter_ms", with = "crate::millis")]
    pub jitter: Duration,
    pub loss: Share,
    pub bandwidth: Bandwidth,
    /// Larger packets vanish.
    pub mtu: Option<u32>,
}

impl Path {
    /// The path inside a site.
    pub const LOCAL: Self = Self {
        rtt: Duration::from_millis(1),
        jitter: Duration::ZERO,
        loss: Share { per_million: 0 },
        bandwidth: Bandwidth { bits_per_second: 1_000_000_000 },
        mtu: None,
    };
}
