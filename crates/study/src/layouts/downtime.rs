//! The share of the time without writes, if each thing fails independently of the others.

use std::collections::BTreeMap;

use quorumlab_model::Topology;
use quorumlab_model::quorum::Contacts;

use crate::check::{Fault, failures};

/// More states than this are cut down to the likeliest, and the rest count as down.
const MAX_STATES: usize = 20_000;
/// How many sets of failures are looked at to find the main cause.
const MAX_SETS: usize = 200_000;

/// A set of parts, with a bit for each.
pub type Parts = u128;

struct Part {
    fault: Fault,
    /// The share of the time that it is down.
    down: f64,
    contacts: Contacts,
}

pub struct Model {
    parts: Vec<Part>,
    voters: u64,
    healthy: Contacts,
    /// The sets after which the runs showed that writes stop.
    pub stopping: Vec<Parts>,
}

#[derive(Clone, Debug)]
pub struct Downtime {
    pub share: f64,
    /// How much of that is states too unlikely to follow, which may not be down at all.
    pub doubt: f64,
    pub cause: Option<Cause>,
}

/// One thing, or all the sets that are made of the same kinds.
#[derive(Clone, Debug)]
pub struct Cause {
    pub likeliest: Vec<Fault>,
    pub sets: usize,
    /// Roughly its part of the downtime, from 0 to 1.
    pub weight: f64,
}

impl Model {
    /// What is never down plays no part.
    pub fn new(topology: &Topology, parts: impl IntoIterator<Item = (Fault, f64)>) -> Self {
        let voters = topology.voters();
        let contacts = |faults: &[Fault]| Contacts::of(topology, &voters, &failures(faults));
        let parts = parts.into_iter().filter(|(_, down)| *down > 0.0);
        let parts = parts.map(|(fault, down)| Part {
            contacts: contacts(std::slice::from_ref(&fault)),
            fault,
            down,
        });
        Self {
            parts: parts.collect(),
            voters: (1 << voters.len()) - 1,
            healthy: contacts(&[]),
            stopping: Vec::new(),
        }
    }

    pub fn set(&self, faults: &[Fault]) -> Option<Parts> {
        let place = |fault: &Fault| self.parts.iter().position(|part| part.fault == *fault);
        faults.iter().try_fold(0, |set, fault| Some(set | 1 << place(fault)?))
    }

    fn members(&self, set: Parts) -> impl Iterator<Item = &Part> {
        self.parts.iter().enumerate().filter(move |(place, _)| set >> place & 1 == 1).map(|it| it.1)
    }

    pub fn faults(&self, set: Parts) -> Vec<Fault> {
        self.members(set).map(|part| part.fault.clone()).collect()
    }

    fn chance(&self, set: Parts) -> f64 {
        self.members(set).map(|part| part.down).product()
    }

    fn contacts(&self, set: Parts) -> Contacts {
        self.members(set).fold(self.healthy.clone(), |left, part| left.and(&part.contacts))
    }

    fn stops(&self, set: Parts, contacts: &Contacts) -> bool {
        contacts.leaders(self.voters) == 0 || self.stopping.iter().any(|known| known & !set == 0)
    }

    fn is_fatal(&self, set: Parts) -> bool {
        self.stops(set, &self.contacts(set))
    }

    /// The pairs of which neither stops writes alone, the likeliest first.
    pub fn open_pairs(&self) -> Vec<Parts> {
        let singles =
            (0..self.parts.len()).map(|place| 1 << place).filter(|it| !self.is_fatal(*it));
        let singles = Vec::from_iter(singles);
        let pairs = singles
            .iter()
            .flat_map(|one| singles.iter().filter(move |it| *it > one).map(move |it| [*one, *it]));
        let adds_harm = |pair: &[Parts; 2]| {
            pair.iter().all(|it| self.contacts(*it) != self.contacts(pair[0] | pair[1]))
        };
        let mut pairs = Vec::from_iter(pairs.filter(adds_harm).map(|[one, other]| one | other));
        pairs.sort_by(|one, other| self.chance(*other).total_cmp(&self.chance(*one)));
        pairs
    }

    /// Takes the parts in turn, and merges the ways that lead to the same harm.
    pub fn downtime(&self) -> Downtime {
        let surprises =
            self.stopping.iter().filter(|set| self.contacts(**set).leaders(self.voters) != 0);
        let watched = surprises.fold(0, |all, set| all | set);
        if self.is_fatal(0) {
            return Downtime { share: 1.0, doubt: 0.0, cause: None };
        }
        let (mut share, mut doubt) = (0.0, 0.0);
        let mut states = vec![((self.healthy.clone(), 0), 1.0)];
        for (place, part) in self.parts.iter().enumerate() {
            let mut next = BTreeMap::<(Contacts, Parts), f64>::new();
            for ((contacts, failed), chance) in states {
                let worse = (contacts.and(&part.contacts), failed | watched & 1 << place);
                if self.stops(worse.1, &worse.0) {
                    share += chance * part.down;
                } else {
                    *next.entry(worse).or_default() += chance * part.down;
                }
                *next.entry((contacts, failed)).or_default() += chance * (1.0 - part.down);
            }
            states = Vec::from_iter(next);
            states.sort_by(|one, other| other.1.total_cmp(&one.1));
            doubt += states.drain(states.len().min(MAX_STATES)..).map(|it| it.1).sum::<f64>();
        }
        Downtime { share: share + doubt, doubt, cause: self.main_cause() }
    }

    fn main_cause(&self) -> Option<Cause> {
        let mut groups = BTreeMap::<_, Vec<Parts>>::new();
        let sets = self.smallest_fatal_sets();
        for set in &sets {
            let faults = self.faults(*set);
            let name = (faults.len() == 1).then(|| faults[0].name.clone());
            groups
                .entry((Vec::from_iter(faults.iter().map(|it| it.kind)), name))
                .or_default()
                .push(*set);
        }
        let chance = |sets: &[Parts]| sets.iter().map(|set| self.chance(*set)).sum::<f64>();
        let worst = groups
            .into_values()
            .rev()
            .max_by(|one, other| chance(one).total_cmp(&chance(other)))?;
        let likeliest = worst
            .iter()
            .rev()
            .max_by(|one, other| self.chance(**one).total_cmp(&self.chance(**other)))?;
        Some(Cause {
            likeliest: self.faults(*likeliest),
            sets: worst.len(),
            weight: chance(&worst) / chance(&sets),
        })
    }

    /// Those that stop writes, and would not without any one of their parts.
    fn smallest_fatal_sets(&self) -> Vec<Parts> {
        let (mut fatal, mut survived, mut seen) =
            (Vec::<Parts>::new(), vec![(0, self.healthy.clone())], 0);
        while !survived.is_empty() && seen < MAX_SETS {
            let mut larger = Vec::new();
            for (set, contacts) in survived.iter().take(MAX_SETS / self.parts.len().max(1)) {
                let first = (Parts::BITS - Parts::leading_zeros(*set)) as usize;
                for (place, part) in self.parts.iter().enumerate().skip(first) {
                    let (set, worse) = (set | 1 << place, contacts.and(&part.contacts));
                    seen += 1;
                    if self.stops(set, &worse) {
                        fatal.extend(fatal.iter().all(|known| known & !set != 0).then_some(set));
                    } else if worse != *contacts {
                        larger.push((set, worse));
                    }
                }
            }
            survived = larger;
        }
        fatal
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Kind;

    fn members(voters: usize, down: f64) -> Model {
        let topology = Topology::shorthand(&[voters]);
        let parts =
            topology.voters().into_iter().map(|name| (Fault { kind: Kind::Member, name }, down));
        Model::new(&topology, parts)
    }

    #[test]
    fn five_members_stop_when_any_three_are_down() {
        let (down, up) = (0.1_f64, 0.9_f64);
        let closed_form = 10.0 * down.powi(3) * up.powi(2) + 5.0 * down.powi(4) * up + down.powi(5);
        let Downtime { share, doubt, cause } = members(5, down).downtime();
        assert!((share - closed_form).abs() < 1e-12 && doubt == 0.0, "{share}");
        assert_eq!(cause.map(|it| (it.likeliest.len(), it.sets)), Some((3, 10)));
    }

    #[test]
    fn what_the_runs_showed_beats_the_arithmetic() {
        let mut model = members(5, 0.001);
        model.stopping.push(0b11);
        let Downtime { share, cause, .. } = model.downtime();
        assert!((1e-6..1.01e-6).contains(&share), "{share}");
        assert_eq!(cause.unwrap().likeliest, model.faults(0b11));
    }
}
