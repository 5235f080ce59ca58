//! What can fail, what that takes down, and where the leader is then worst placed.

use std::collections::BTreeSet;
use std::fmt;

use quorumlab_model::quorum::{Failure, possible_leaders};
use quorumlab_model::scenario::Action;
use quorumlab_model::topology::DomainKind;
use quorumlab_model::{Name, Topology};

use crate::subject::{Subject, is_control_plane};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Member,
    /// A machine with an API server and no member.
    ApiServer,
    Domain(DomainKind),
    Site,
    Link,
}

impl Kind {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        [Self::Member, Self::Site, Self::Link].into_iter().chain(DomainKind::ALL.map(Self::Domain))
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Member => "member",
            Self::ApiServer => "api-server",
            Self::Domain(kind) => kind.as_str(),
            Self::Site => "site",
            Self::Link => "link",
        }
    }

    /// Whether the nodes in such a domain keep running, and lose their network.
    pub fn cuts_off(self) -> bool {
        use DomainKind::{Carrier, Nat, Switch, Vpn};
        matches!(self, Self::Domain(Switch | Nat | Vpn | Carrier))
    }

    /// Whether its effect depends on which site each node is in.
    pub(super) fn needs_sites(self) -> bool {
        use DomainKind::{Carrier, Nat, Vpn};
        matches!(self, Self::Site | Self::Link | Self::Domain(Nat | Vpn | Carrier))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub kind: Kind,
    pub name: Name,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

impl Fault {
    /// Every single failure that can be judged from what is placed.
    pub(crate) fn all(subject: &Subject) -> Vec<Self> {
        let topology = &subject.topology;
        let of = |kind| move |name| Self { kind, name };
        let domains =
            topology.domains.iter().map(|(name, it)| of(Kind::Domain(it.kind))(name.clone()));
        let faults = (topology.members().into_iter().map(of(Kind::Member)))
            .chain(domains)
            .chain(topology.sites().into_iter().map(of(Kind::Site)))
            .chain(topology.effective_links().into_keys().map(of(Kind::Link)));
        let is_placed = subject.unplaced_voters().is_empty();
        faults.filter(|fault| is_placed || !fault.needs_sites(topology)).collect()
    }

    /// Those, and the machines whose loss only the API can feel.
    pub(crate) fn all_with_api_servers(subject: &Subject) -> Vec<Self> {
        let nodes = subject.topology.nodes.iter();
        let servers = nodes.filter(|(_, node)| is_control_plane(node) && !node.is_member());
        let servers = servers.map(|(name, _)| Self { kind: Kind::ApiServer, name: name.clone() });
        let mut faults = Self::all(subject);
        let members = faults.iter().take_while(|it| it.kind == Kind::Member).count();
        faults.splice(members..members, servers);
        faults
    }

    /// A domain does if it takes a link or a gateway with it.
    pub(crate) fn needs_sites(&self, topology: &Topology) -> bool {
        let effect = Effect::of(topology, std::slice::from_ref(self));
        self.kind.needs_sites() || !effect.links.is_empty() || !effect.confined.is_empty()
    }

    pub(crate) fn action(&self) -> Action {
        match self.kind {
            Kind::Member | Kind::ApiServer | Kind::Site => {
                Action::PowerOff(self.name.clone().into())
            }
            Kind::Domain(_) | Kind::Link => Action::Fail(self.name.clone()),
        }
    }
}

pub(crate) fn failures(faults: &[Fault]) -> Vec<Failure> {
    let failure = |Fault { kind, name }: Fault| match kind {
        Kind::Member | Kind::ApiServer => Failure::Member(name),
        Kind::Domain(_) => Failure::Domain(name),
        Kind::Site => Failure::Site(name),
        Kind::Link => Failure::Link(name),
    };
    faults.iter().cloned().map(failure).collect()
}

/// By arithmetic alone.
pub(super) fn leaves_a_quorum(topology: &Topology, faults: &[Fault]) -> bool {
    !possible_leaders(topology, &failures(faults)).is_empty()
}

/// `member a1 + site b`.
pub fn describe(faults: &[Fault]) -> String {
    faults.iter().map(Fault::to_string).collect::<Vec<_>>().join(" + ")
}

/// What a failure takes down. The nodes are members and API servers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effect {
    /// Without power.
    pub dark: BTreeSet<Name>,
    /// Cut off from everyone.
    pub isolated: BTreeSet<Name>,
    /// Cut off from other sites.
    pub confined: BTreeSet<Name>,
    /// With a stalled disk.
    pub stalled: BTreeSet<Name>,
    pub sites: BTreeSet<Name>,
    pub links: BTreeSet<Name>,
}

impl Effect {
    pub(crate) fn of(topology: &Topology, faults: &[Fault]) -> Self {
        let mut effect = Self::default();
        let mut domains = BTreeSet::new();
        for Fault { kind, name } in faults {
            match kind {
                Kind::Member | Kind::ApiServer => _ = effect.dark.insert(name.clone()),
                Kind::Domain(_) => domains.extend(topology.failing_with(name)),
                Kind::Site => _ = effect.sites.insert(name.clone()),
                Kind::Link => _ = effect.links.insert(name.clone()),
            }
        }
        for (name, node) in topology.nodes.iter().filter(|(_, node)| is_control_plane(node)) {
            if node.site.as_ref().is_some_and(|site| effect.sites.contains(site)) {
                effect.dark.insert(name.clone());
            }
            for domain in node.domains.iter().filter(|domain| domains.contains(*domain)) {
                let victims = match topology.domains[domain].kind {
                    DomainKind::Host | DomainKind::Rack | DomainKind::Power => &mut effect.dark,
                    DomainKind::Switch => &mut effect.isolated,
                    DomainKind::Storage => &mut effect.stalled,
                    DomainKind::Nat | DomainKind::Vpn | DomainKind::Carrier => &mut effect.confined,
                };
                victims.insert(name.clone());
            }
        }
        let taken = topology
            .links
            .iter()
            .filter(|(_, it)| it.domains.iter().any(|it| domains.contains(it)));
        effect.links.extend(taken.map(|(name, _)| name.clone()));
        effect
    }

    pub(crate) fn strikes(&self, node: &Name) -> bool {
        [&self.dark, &self.isolated, &self.confined, &self.stalled]
            .iter()
            .any(|it| it.contains(node))
    }
}

/// Where the leader is when the failure comes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LeaderPlace {
    /// The end of a failed link on whose side it is. `None` if it is among what fails, or anywhere.
    pub side: Option<Name>,
    /// Empty where the failure touches no voter, so that any may lead.
    pub among: Vec<Name>,
}

/// Among the voters that are struck, and on each side of each link that is lost. Never empty.
pub(super) fn leader_places(subject: &Subject, effect: &Effect) -> Vec<LeaderPlace> {
    let topology = &subject.topology;
    let candidates = possible_leaders(topology, &[]);
    let those = |wanted: &dyn Fn(&Name) -> bool| -> Vec<Name> {
        candidates.iter().filter(|voter| wanted(voter)).cloned().collect()
    };
    let struck = those(&|voter| effect.strikes(voter));
    let crosses = |voter: &Name, link: &Name, far: &Name| {
        let route = subject.site_of(voter).and_then(|site| topology.route(site, far));
        route.is_some_and(|route| route.links.contains(link))
    };
    // A hub has no voter to strike, but its links go with it.
    let is_lost_hub = |site: &Name| struck.is_empty() && effect.sites.contains(site);

    let mut places = vec![LeaderPlace { side: None, among: struck.clone() }];
    for (name, link) in topology.effective_links() {
        let [one, other] = &link.between;
        for (near, far) in [(one, other), (other, one)] {
            if effect.links.contains(&name) || (is_lost_hub(far) && !topology.links.is_empty()) {
                let mut among = those(&|voter| subject.site_of(voter) == Some(near));
                if among.is_empty() {
                    among = those(&|voter| crosses(voter, &name, far));
                }
                if places.iter().all(|place| place.among != among) {
                    places.push(LeaderPlace { side: Some(near.clone()), among });
                }
            }
        }
    }
    places.retain(|place| !place.among.is_empty());
    if places.is_empty() { vec![LeaderPlace::default()] } else { places }
}
