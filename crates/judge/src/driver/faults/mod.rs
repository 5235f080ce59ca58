//! Every fault in force, and the changes that bring an engine into line with them.

mod network;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::change::{Change, Machine};
use quorumlab_model::topology::{DomainKind, Path};
use quorumlab_model::units::Spikes;
use quorumlab_model::{Name, Plan};

use self::network::Network;
use crate::layout;
use crate::observed::Group;
use crate::outcome::FaultsInForce;

pub struct Faults<'a> {
    plan: &'a Plan,
    pub network: Network,
    hosts: BTreeMap<Name, MachineState>,
    /// Sites that were powered off by name.
    dark_sites: BTreeSet<Name>,
    /// Domains and links that were failed by name.
    failed: BTreeSet<Name>,
    /// The directions that the engine has a path for.
    routes: BTreeMap<(Name, Name), Path>,
}

/// The usual time of an fsync, and the spikes.
type DiskSpeed = (Duration, Option<Spikes>);

struct MachineState {
    site: Option<Name>,
    /// False for the machines that stand for workers and the balancer.
    is_node: bool,
    /// Whether its member is to start whenever it gets power.
    enabled: bool,
    switched_on: bool,
    speed: DiskSpeed,
    stalled: bool,
    /// As the engine was last told. `None` before the first boot.
    has_power: Option<bool>,
    disk: Option<DiskSpeed>,
}

impl MachineState {
    fn new(machine: &Machine, enabled: bool) -> Self {
        Self {
            site: machine.site.clone(),
            is_node: layout::is_node(machine),
            enabled,
            switched_on: true,
            speed: (machine.fsync, machine.spikes),
            stalled: false,
            has_power: None,
            disk: Some((machine.fsync, machine.spikes)),
        }
    }
}

/// The domains and links that are down, directly or through a domain that they depend on.
struct Damage<'a> {
    plan: &'a Plan,
    down: BTreeSet<Name>,
}

impl Damage<'_> {
    fn hits(&self, node: &Name, kinds: &[DomainKind]) -> bool {
        let topology = &self.plan.topology;
        let domains = topology.nodes.get(node).into_iter().flat_map(|node| &node.domains);
        domains
            .filter(|name| self.down.contains(*name))
            .any(|name| topology.domains.get(name).is_some_and(|it| kinds.contains(&it.kind)))
    }

    fn takes_link(&self, name: &Name) -> bool {
        let domains = self.plan.topology.links.get(name).into_iter().flat_map(|it| &it.domains);
        domains.chain([name]).any(|name| self.down.contains(name))
    }
}

impl<'a> Faults<'a> {
    pub fn new(plan: &'a Plan, machines: &[Machine]) -> Self {
        let hosts = machines.iter().map(|machine| {
            let started = plan.topology.nodes.get(&machine.name).is_some_and(|node| node.started);
            (machine.name.clone(), MachineState::new(machine, machine.seat.is_some() && started))
        });
        Self {
            plan,
            network: Network::default(),
            hosts: hosts.collect(),
            dark_sites: BTreeSet::new(),
            failed: BTreeSet::new(),
            routes: BTreeMap::new(),
        }
    }

    pub fn has_power(&self, name: &Name) -> bool {
        self.hosts.get(name).is_some_and(|host| host.has_power == Some(true))
    }

    /// Adds the machine of a member that joins, and says whether it is new.
    pub fn place(&mut self, machine: &Machine) -> bool {
        let is_new = !self.hosts.contains_key(&machine.name);
        self.hosts.entry(machine.name.clone()).or_insert_with(|| MachineState {
            switched_on: machine.site.as_ref().is_none_or(|site| !self.dark_sites.contains(site)),
            ..MachineState::new(machine, false)
        });
        is_new
    }

    pub fn enable(&mut self, name: &Name, enabled: bool) {
        if let Some(host) = self.hosts.get_mut(name) {
            host.enabled = enabled;
        }
    }

    /// Only a site's name takes its workers, its balancer and the routes through it. Switching on
    /// `all` brings those back too.
    pub fn switch(&mut self, group: &Group, on: bool) {
        let takes_site = |site: &Name| group.sites.contains(site) || (on && group.everyone);
        for (name, host) in &mut self.hosts {
            let site = host.site.as_ref();
            if (host.is_node && group.covers(name, site)) || site.is_some_and(takes_site) {
                host.switched_on = on;
            }
        }
        if on {
            self.dark_sites.retain(|site| !takes_site(site));
        } else {
            self.dark_sites.extend(group.sites.iter().cloned());
        }
    }

    /// Switches one machine on, unless its whole site is off.
    pub fn switch_on_for_joining(&mut self, name: &Name) {
        if let Some(host) = self.hosts.get_mut(name) {
            host.switched_on |= host.site.as_ref().is_none_or(|it| !self.dark_sites.contains(it));
        }
    }

    /// `None` stalls the disks until they are given a time again.
    pub fn set_disks(&mut self, group: &Group, speed: Option<DiskSpeed>) {
        for (name, host) in &mut self.hosts {
            if host.is_node && group.covers(name, host.site.as_ref()) {
                host.stalled = speed.is_none();
                host.speed = speed.unwrap_or(host.speed);
            }
        }
    }

    pub fn nodes_in(&self, group: &Group) -> Vec<Name> {
        let is_in =
            |name, host: &MachineState| host.is_node && group.covers(name, host.site.as_ref());
        self.hosts.iter().filter(|(name, host)| is_in(name, host)).map(|it| it.0.clone()).collect()
    }

    pub fn fail(&mut self, domain_or_link: &Name) {
        self.failed.insert(domain_or_link.clone());
    }

    pub fn repair(&mut self, domain_or_link: &Name) {
        self.failed.remove(domain_or_link);
    }

    /// What differs from the last call. Members start last, into a network that is ready.
    pub fn changes(&mut self) -> Vec<Change> {
        use DomainKind::{Host, Power, Rack, Storage};
        let damage = self.damage();
        let (mut changes, mut boots) = (Vec::new(), Vec::new());
        for (name, host) in &mut self.hosts {
            let has_power = host.switched_on && !damage.hits(name, &[Host, Rack, Power]);
            let before = host.has_power.replace(has_power);
            if before != Some(has_power) {
                if !has_power {
                    changes.push(Change::PowerOff(name.clone()));
                } else {
                    boots.extend(before.map(|_| Change::PowerOn(name.clone())));
                    boots.extend(host.enabled.then(|| Change::Start(name.clone())));
                }
            }
            let speed = (!host.stalled && !damage.hits(name, &[Storage])).then_some(host.speed);
            if std::mem::replace(&mut host.disk, speed) != speed {
                let (fsync, spikes) = speed.unzip();
                changes.push(Change::Disk { node: name.clone(), fsync, spikes: spikes.flatten() });
            }
        }
        let routes = self.open_routes(&damage);
        for pair in self.routes.keys().chain(routes.keys()).collect::<BTreeSet<_>>() {
            let path = routes.get(pair).copied();
            if path != self.routes.get(pair).copied() {
                changes.push(Change::Route { from: pair.0.clone(), to: pair.1.clone(), path });
            }
        }
        self.routes = routes;
        changes.extend(boots);
        changes
    }

    pub fn in_force(&self) -> FaultsInForce {
        let machines = |wanted: fn(&MachineState) -> bool| {
            let nodes = self.hosts.iter().filter(move |(_, host)| host.is_node && wanted(host));
            nodes.map(|(name, _)| name.clone())
        };
        let damage = self.damage();
        let links = self.plan.topology.links.keys().filter(|link| damage.takes_link(link));
        let pairs = machines(|_| true).flat_map(|from| {
            machines(|_| true).map(move |to| (from.clone(), to)).filter(|(from, to)| from != to)
        });
        FaultsInForce {
            switched_off: machines(|it| !it.switched_on).collect(),
            unpowered: machines(|it| it.has_power == Some(false)).collect(),
            stalled: machines(|it| it.disk.is_none()).collect(),
            dark_sites: self.dark_sites.iter().cloned().collect(),
            failed: self.failed.iter().cloned().collect(),
            down: BTreeSet::from_iter(links.chain(&damage.down)).into_iter().cloned().collect(),
            severed: pairs.filter(|pair| !self.routes.contains_key(pair)).collect(),
        }
    }

    fn damage(&self) -> Damage<'a> {
        let mut down = self.failed.clone();
        for name in &self.failed {
            down.extend(self.plan.topology.failing_with(name));
        }
        Damage { plan: self.plan, down }
    }

    fn open_routes(&self, damage: &Damage) -> BTreeMap<(Name, Name), Path> {
        use DomainKind::{Carrier, Nat, Switch, Vpn};
        let election = self.plan.settings.election;
        let mut between_sites = BTreeMap::new();
        let mut routes = BTreeMap::new();
        for (from, source) in &self.hosts {
            for (to, target) in self.hosts.iter().filter(|(to, _)| *to != from) {
                let (here, there) = (source.site.as_ref(), target.site.as_ref());
                let severing: &[_] =
                    if here == there { &[Switch] } else { &[Switch, Nat, Vpn, Carrier] };
                let path = between_sites
                    .entry((here, there))
                    .or_insert_with(|| self.site_path(here, there, damage))
                    .filter(|_| !damage.hits(from, severing) && !damage.hits(to, severing))
                    .and_then(|path| self.network.shape(path, (from, here), (to, there), election));
                routes.extend(path.map(|path| ((from.clone(), to.clone()), path)));
            }
        }
        routes
    }

    fn site_path(
        &self,
        here: Option<&Name>,
        there: Option<&Name>,
        damage: &Damage,
    ) -> Option<Path> {
        let topology = &self.plan.topology;
        let route = here.zip(there).and_then(|(here, there)| topology.route(here, there));
        let broken = route.is_some_and(|route| {
            route.links.iter().any(|link| damage.takes_link(link))
                || route.through_sites.iter().any(|site| self.dark_sites.contains(site))
        });
        topology.site_path(&self.plan.settings, here, there).filter(|_| !broken)
    }
}
