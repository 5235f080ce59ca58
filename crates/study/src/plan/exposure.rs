//! How many single failures would stop writes, for any choice of voters among some machines.

use std::cmp::Reverse;

use quorumlab_model::Name;
use quorumlab_model::quorum::Contacts;

use crate::check::{Fault, failures};
use crate::subject::Subject;

/// A set of the machines, with a bit for each.
pub type Machines = u64;

pub struct Exposure<'a> {
    subject: &'a Subject,
    machines: Vec<Name>,
    each_failure: Vec<Contacts>,
}

impl<'a> Exposure<'a> {
    /// The machines are the subject's members.
    pub fn new(subject: &'a Subject) -> Self {
        let machines = subject.topology.members();
        let each_failure = failures(&Fault::all(subject)).into_iter();
        let each_failure = each_failure.map(|it| Contacts::of(&subject.topology, &machines, &[it]));
        Self { subject, each_failure: each_failure.collect(), machines }
    }

    pub fn set<'n>(&self, names: impl IntoIterator<Item = &'n Name>) -> Machines {
        let places = names.into_iter().filter_map(|name| self.machines.binary_search(name).ok());
        places.fold(0, |set, place| set | 1 << place)
    }

    pub fn names(&self, set: Machines) -> Vec<Name> {
        let each = self.machines.iter().enumerate().filter(|(place, _)| set >> place & 1 == 1);
        each.map(|(_, name)| name.clone()).collect()
    }

    pub fn fatal_failures(&self, voters: Machines) -> usize {
        self.each_failure.iter().filter(|contacts| contacts.leaders(voters) == 0).count()
    }

    /// The voters that could lead while this is down.
    pub fn leaders_without(&self, fault: &Fault, voters: Machines) -> Machines {
        let failure = failures(std::slice::from_ref(fault));
        Contacts::of(&self.subject.topology, &self.machines, &failure).leaders(voters)
    }

    /// The one of them that has the most of these voters in its site.
    pub fn most_central(&self, candidates: Machines, voters: Machines) -> Option<Name> {
        let site = |name: &Name| self.subject.site_of(name).cloned();
        let neighbours =
            |name: &Name| self.names(voters).iter().filter(|it| site(it) == site(name)).count();
        self.names(candidates).into_iter().min_by_key(|name| Reverse(neighbours(name)))
    }
}
