//! Turns a WHO into machines and members.

use std::collections::BTreeSet;

use quorumlab_model::Name;
use quorumlab_model::scenario::{Target, Who};

use super::requests::Probe;
use super::session::Session;
use super::{Setback, layout};

/// Machines by name or by site. A site also covers the machines that it gains later.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    pub names: BTreeSet<Name>,
    pub sites: BTreeSet<Name>,
    pub everyone: bool,
}

impl Group {
    pub fn covers(&self, name: &Name, site: Option<&Name>) -> bool {
        self.everyone || self.names.contains(name) || site.is_some_and(|it| self.sites.contains(it))
    }
}

/// A role in a WHO that nobody has.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Vacancy {
    #[error("there is no leader")]
    Leader,
    #[error("there is no follower")]
    Follower,
}

impl From<Vacancy> for Setback {
    fn from(vacancy: Vacancy) -> Self {
        Self::Refused(vacancy.to_string())
    }
}

impl Session<'_> {
    pub fn resolve(&self, who: &Who) -> Result<Group, Vacancy> {
        self.resolve_under(who, self.view.leader())
    }

    /// Resolves `who` as if `leader` led.
    pub fn resolve_under(&self, who: &Who, leader: Option<&Name>) -> Result<Group, Vacancy> {
        let topology = &self.plan.topology;
        let mut group = Group::default();
        for target in &who.0 {
            match target {
                Target::All => group.everyone = true,
                Target::Leader => group.names.extend([leader.ok_or(Vacancy::Leader)?.clone()]),
                Target::Follower => {
                    let mut voters = self.view.membership().voters.iter();
                    let follower = voters.find(|&voter| Some(voter) != leader);
                    group.names.insert(follower.ok_or(Vacancy::Follower)?.clone());
                }
                Target::Named(name) => {
                    if let Some(bound) = self.bindings.get(name) {
                        group.names.extend(bound.iter().cloned());
                    } else if self.faults.has_machine(name) || topology.nodes.contains_key(name) {
                        group.names.insert(name.clone());
                    } else if topology.domains.contains_key(name) {
                        group.names.extend(topology.nodes_in(name));
                    } else {
                        group.sites.insert(name.clone());
                    }
                }
            }
        }
        Ok(group)
    }

    /// The nodes that a name given by `let` stands for; any other name stands for itself.
    pub fn unalias(&self, name: &Name) -> BTreeSet<Name> {
        self.bindings.get(name).cloned().unwrap_or_else(|| [name.clone()].into())
    }

    pub fn covers(&self, group: &Group, machine: &Name) -> bool {
        group.covers(machine, self.faults.site_of(machine))
    }

    /// In order of name. A member that was removed counts only where it is named.
    pub fn members(&self, group: &Group) -> Vec<Name> {
        self.faults.members(group).cloned().collect()
    }

    pub fn members_of(&self, who: &Who) -> Result<Vec<Name>, Vacancy> {
        Ok(self.members(&self.resolve(who)?))
    }

    /// The members that `who` stands for, in a step that needs at least one.
    pub fn some_members(&self, who: &Who) -> Result<Vec<Name>, Setback> {
        let members = self.members_of(who)?;
        if members.is_empty() {
            return Err(Setback::Senseless(format!("`{who}` has no member")));
        }
        Ok(members)
    }

    /// The member that a single request through `who` goes to: the first that is running.
    pub fn contact(&self, who: &Who) -> Result<Name, Setback> {
        let members = self.some_members(who)?;
        let fitness = |name: &&Name| {
            (!self.view.is_awake(name), !self.view.is_up(name), !self.faults.has_power(name))
        };
        let first = members.iter().min_by_key(fitness).unwrap_or(&members[0]);
        if !self.faults.has_power(first) {
            return Err(Setback::Refused(format!("{first} has no power")));
        }
        Ok(first.clone())
    }

    /// The running members of the group that should serve this probe. A learner serves only
    /// stale reads.
    pub fn servers(&self, probe: Probe, group: &Group) -> Vec<Name> {
        let serves = |name: &&Name| {
            self.view.is_awake(name) && (probe == Probe::StaleRead || self.view.is_voter(name))
        };
        self.faults.members(group).filter(serves).cloned().collect()
    }

    /// The machine of a site's workers, or else of those whose site is unknown.
    pub fn workers_of(&self, site: &Name) -> Name {
        let placed = layout::workers(Some(site));
        if self.faults.has_machine(&placed) { placed } else { layout::workers(None) }
    }

    /// The `let` at this index of the script.
    pub fn bind(&mut self, index: usize, name: &Name, who: &Who) -> Result<(), Setback> {
        let nodes = self.resolve(who).map(|group| self.faults.nodes(&group).cloned().collect());
        self.bindings.insert(name.clone(), nodes.clone().unwrap_or_default());
        self.round.passed_step(index);
        self.watch()?;
        Ok(nodes.map(drop)?)
    }
}

/// `a1, a2`, or `none`.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a Name>) -> String {
    let names: Vec<&str> = names.into_iter().map(|name| &**name).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
