//! The machines of a run, and which of them a WHO stands for.

use std::collections::{BTreeMap, BTreeSet};

use quorumlab_model::change::{Change, Machine, Service};
use quorumlab_model::scenario::{Step, Target, Who};
use quorumlab_model::{Name, Plan, Topology};

use crate::layout;

/// Machines by name or by site. A site also covers the machines that it gains later.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    pub names: BTreeSet<Name>,
    pub sites: BTreeSet<Name>,
    pub everyone: bool,
    /// Those of `names` that were named themselves, and not through a domain or a site.
    pub outright: BTreeSet<Name>,
}

impl Group {
    fn node(name: &Name) -> Self {
        let names = BTreeSet::from([name.clone()]);
        Self { outright: names.clone(), ..Self::of(names) }
    }

    pub fn of(names: impl IntoIterator<Item = Name>) -> Self {
        Self { names: names.into_iter().collect(), ..Self::default() }
    }

    pub fn everyone() -> Self {
        Self { everyone: true, ..Self::default() }
    }

    pub fn covers(&self, name: &Name, site: Option<&Name>) -> bool {
        self.everyone || self.names.contains(name) || site.is_some_and(|it| self.sites.contains(it))
    }
}

impl FromIterator<Group> for Group {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let joined = parts.into_iter().reduce(|mut whole, part| {
            whole.names.extend(part.names);
            whole.sites.extend(part.sites);
            whole.outright.extend(part.outright);
            Self { everyone: whole.everyone || part.everyone, ..whole }
        });
        joined.unwrap_or_default()
    }
}

/// Why a WHO stands for nobody.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unresolved {
    #[error("there is no leader")]
    NoLeader,
    #[error("there is no follower")]
    NoFollower,
    #[error("the `let` that gives this name has not been reached")]
    Unbound,
    #[error("`{0}` has no member")]
    NoMember(Who),
}

/// Whether a machine has a member, as far as the operator knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    NoMember,
    Member,
    Removed,
}

struct Listing {
    site: Option<Name>,
    is_node: bool,
    serves_api: bool,
    standing: Standing,
    has_power: bool,
}

pub struct Inventory<'a> {
    topology: &'a Topology,
    machines: BTreeMap<Name, Listing>,
    /// The names that `let` gives; `None` until its line is reached.
    aliases: BTreeMap<Name, Option<Vec<Group>>>,
}

impl<'a> Inventory<'a> {
    pub fn new(plan: &'a Plan, machines: &[Machine]) -> Self {
        let aliases = plan.scenario.steps.iter().filter_map(|step| match &step.value {
            Step::Let { name, .. } => Some((name.clone(), None)),
            _ => None,
        });
        let mut inventory = Self {
            topology: &plan.topology,
            machines: BTreeMap::new(),
            aliases: aliases.collect(),
        };
        for machine in machines {
            inventory.list(machine, machine.seat.map_or(Standing::NoMember, |_| Standing::Member));
        }
        inventory
    }

    fn list(&mut self, machine: &Machine, standing: Standing) {
        let listing = Listing {
            site: machine.site.clone(),
            is_node: layout::is_node(machine),
            serves_api: machine.services.contains(&Service::Api),
            standing,
            has_power: true,
        };
        self.machines.insert(machine.name.clone(), listing);
    }

    pub(super) fn changed(&mut self, change: &Change) {
        match change {
            Change::Install(machine) => self.list(machine, Standing::Member),
            Change::PowerOff(name) | Change::PowerOn(name) => {
                if let Some(machine) = self.machines.get_mut(name) {
                    machine.has_power = matches!(change, Change::PowerOn(_));
                }
            }
            _ => {}
        }
    }

    pub fn set_standing(&mut self, name: &Name, standing: Standing) {
        if let Some(machine) = self.machines.get_mut(name) {
            machine.standing = standing;
        }
    }

    /// The name stands for the nodes that these groups have now, and for no later ones.
    pub fn bind(&mut self, name: &Name, parts: Vec<Group>) {
        let mut bound = Vec::new();
        for part in parts {
            let nodes = self.nodes(&part).cloned();
            if part.everyone {
                bound.extend(nodes.map(|node| Group::of([node])));
            } else {
                bound.push(Group { outright: part.outright.clone(), ..Group::of(nodes) });
            }
        }
        self.aliases.insert(name.clone(), Some(bound));
    }

    pub(super) fn parts(
        &self,
        who: &Who,
        leader: Option<&Name>,
        voters: &[Name],
    ) -> Result<Vec<Group>, Unresolved> {
        let mut parts = Vec::new();
        for target in &who.0 {
            match target {
                Target::All => parts.push(Group::everyone()),
                Target::Leader => parts.push(Group::node(leader.ok_or(Unresolved::NoLeader)?)),
                Target::Follower => {
                    let follower = voters.iter().find(|&voter| Some(voter) != leader);
                    parts.push(Group::node(follower.ok_or(Unresolved::NoFollower)?));
                }
                Target::Named(name) => match self.aliases.get(name) {
                    Some(bound) => parts.extend(bound.clone().ok_or(Unresolved::Unbound)?),
                    None => parts.push(self.named(name)),
                },
            }
        }
        Ok(parts)
    }

    fn named(&self, name: &Name) -> Group {
        if self.has_machine(name) || self.topology.nodes.contains_key(name) {
            Group::node(name)
        } else if self.topology.domains.contains_key(name) {
            Group::of(self.topology.nodes_in(name))
        } else {
            Group { sites: [name.clone()].into(), ..Group::default() }
        }
    }

    /// The nodes that a name given by `let` stands for; any other name stands for itself.
    pub fn unalias(&self, name: &Name) -> BTreeSet<Name> {
        match self.aliases.get(name) {
            Some(parts) => parts.iter().flatten().flat_map(|part| part.names.clone()).collect(),
            None => [name.clone()].into(),
        }
    }

    pub fn has_machine(&self, name: &Name) -> bool {
        self.machines.contains_key(name)
    }

    pub fn has_power(&self, name: &Name) -> bool {
        self.machines.get(name).is_some_and(|machine| machine.has_power)
    }

    pub fn covers(&self, group: &Group, name: &Name) -> bool {
        group.covers(name, self.machines.get(name).and_then(|machine| machine.site.as_ref()))
    }

    fn nodes(&self, group: &Group) -> impl Iterator<Item = &Name> {
        let nodes = self.machines.iter().filter(|(_, machine)| machine.is_node);
        nodes.filter(|(name, it)| group.covers(name, it.site.as_ref())).map(|(name, _)| name)
    }

    /// In order of name. A member that was removed counts only where it is named.
    pub fn members(&self, group: &Group) -> impl Iterator<Item = &Name> {
        self.nodes(group).filter(|&name| match self.machines[name].standing {
            Standing::NoMember => false,
            Standing::Removed => group.names.contains(name),
            Standing::Member => true,
        })
    }

    pub fn running_api_servers(&self) -> impl Iterator<Item = &Name> {
        self.machines.iter().filter(|(_, it)| it.serves_api && it.has_power).map(|(name, _)| name)
    }

    /// The machine of a site's workers, or else of those whose site is unknown.
    pub fn workers_of(&self, site: &Name) -> Name {
        let placed = layout::workers(Some(site));
        if self.has_machine(&placed) { placed } else { layout::workers(None) }
    }
}
