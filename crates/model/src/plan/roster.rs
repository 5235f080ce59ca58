//! Who is a member at each step, as far as that can be told without running.

use std::collections::BTreeMap;

use super::{Checked, Objection};
use crate::scenario::{Joining, Target, Who};
use crate::topology::NodeRole;
use crate::{InputError, Name, Topology, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Voter,
    /// A learner, or one that may have been promoted by now.
    Member,
    /// Only the run can tell whether it is a member.
    Unsure,
}

pub(super) struct Roster<'a> {
    topology: &'a Topology,
    /// Every node that is, was or may be a member.
    standings: BTreeMap<Name, Standing>,
    added_sites: BTreeMap<Name, Name>,
}

impl<'a> Roster<'a> {
    pub fn of(topology: &'a Topology) -> Self {
        let standings = topology.members().into_iter().map(|name| {
            let votes = topology.nodes[&name].roles.contains(&NodeRole::Voter);
            (name, if votes { Standing::Voter } else { Standing::Member })
        });
        Self { topology, standings: standings.collect(), added_sites: BTreeMap::new() }
    }

    /// `certain` is false for a step that the scenario allows to be refused.
    pub fn add(&mut self, name: &Name, site: &Name, joining: Joining, certain: bool) -> Checked {
        if self.standings.get(name).is_some_and(|&standing| standing != Standing::Unsure) {
            let message = format!("the name `{name}` is used twice: it is already a member");
            let error =
                InputError::new(message).with_help("remove it first, or choose another name");
            return Err(Objection::to(name, error));
        }
        let declared = self.topology.nodes.get(name).and_then(|node| node.site.as_ref());
        let home = declared.unwrap_or(self.added_sites.entry(name.clone()).or_insert(site.clone()));
        if home != site {
            let error = InputError::new(format!("the machine `{name}` stands in `{home}`"))
                .with_help(format!("give a machine in `{site}` a name of its own"));
            return Err(Objection::to(site, error));
        }
        let standing = match joining {
            _ if !certain => Standing::Unsure,
            Joining::Voter => Standing::Voter,
            Joining::Learner | Joining::AsPreset => Standing::Member,
        };
        self.standings.insert(name.clone(), standing);
        limits::at_most("members", self.standings.len(), limits::MEMBERS)?;
        Ok(())
    }

    pub fn promote(&mut self, name: &Name, certain: bool) -> Checked {
        let cause = match self.standings.get_mut(name) {
            None => "is not a member",
            Some(Standing::Voter) => "is already a voter",
            Some(standing) => {
                if certain && *standing == Standing::Member {
                    *standing = Standing::Voter;
                }
                return Ok(());
            }
        };
        let error = InputError::new(format!("`{name}` {cause}"));
        Err(Objection::to(name, error.with_help("only a learner can be promoted")))
    }

    pub fn remove(&mut self, who: &Who) {
        // A rehearsal goes on past an add that was refused, and may try it again after a removal.
        for name in self.added_sites.keys() {
            self.standings.entry(name.clone()).and_modify(|standing| *standing = Standing::Unsure);
        }
        for target in &who.0 {
            let named = match target {
                Target::Named(name) => self.standings.get_mut(name),
                _ => None,
            };
            match named {
                Some(standing) => *standing = Standing::Unsure,
                None => self.forget(),
            }
        }
    }

    /// After a step that may have taken any member out.
    pub fn forget(&mut self) {
        self.standings.values_mut().for_each(|standing| *standing = Standing::Unsure);
    }
}
