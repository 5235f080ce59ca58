//! Where the nodes stand, what they share, and what joins the sites.

mod assumptions;
mod balancer;
mod parse;
mod print;
mod query;
mod route;
mod schema;
mod validate;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use balancer::{Balancer, BalancerKind, Haproxy, HealthCheck, Proxy};
pub use route::Route;
pub(crate) use route::default_link_name;

use crate::keyword::keywords;
use crate::units::{Bandwidth, Share, Spikes};
use crate::{Name, Setting};

/// The version of the file format.
const VERSION: u64 = 1;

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
    pub spikes: Option<Spikes>,
    /// False for a member that is registered but never ran.
    pub started: bool,
    /// What its API server has at the start of a run. Whatever nobody holds is left to chance.
    pub holds: BTreeSet<Holding>,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            site: None,
            roles: [NodeRole::Voter, NodeRole::Api].into(),
            domains: Vec::new(),
            address: None,
            fsync: None,
            spikes: None,
            started: true,
            holds: BTreeSet::new(),
        }
    }
}

impl Node {
    /// Whether it runs a voter or a learner.
    pub fn is_member(&self) -> bool {
        self.roles.contains(&NodeRole::Voter) || self.roles.contains(&NodeRole::Learner)
    }
}

/// What only one API server's machine has at a time, through a lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holding {
    Address,
    Controllers,
}

keywords!(Holding, "thing to hold", {
    Address => "address",
    Controllers => "controllers",
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeRole {
    Voter,
    Learner,
    Api,
    Worker,
    /// It runs nothing yet, and may be added later.
    Spare,
}

keywords!(NodeRole, "role", {
    Voter => "voter",
    Learner => "learner",
    Api => "api",
    Worker => "worker",
    Spare => "spare",
});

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

keywords!(DomainKind, "kind of domain", {
    Host => "host",
    Rack => "rack",
    Power => "power",
    Switch => "switch",
    Storage => "storage",
    Nat => "nat",
    Vpn => "vpn",
    Carrier => "carrier",
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub between: [Name; 2],
    pub rtt: Option<Duration>,
    pub jitter: Option<Duration>,
    pub loss: Option<Share>,
    pub bandwidth: Option<Bandwidth>,
    pub domains: Vec<Name>,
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
