//! What stands between one member and the others, and whether a majority is left.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::quorum::quorum;
use quorumlab_model::units::format_measured;

use super::facts::{Condition, Facts};
use super::paragraph;
use crate::observed::Membership;
use crate::words::{counted, joined};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tense {
    Present,
    Past,
}

impl Tense {
    pub fn pick(self, present: &'static str, past: &'static str) -> &'static str {
        if self == Self::Present { present } else { past }
    }
}

/// Why one member can get no acknowledgement from another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Unpowered,
    Unstarted,
    Down,
    Frozen,
    Erased,
    /// Its process is up, and has yet to open its store or to hear enough from its peers.
    Starting,
    OtherCluster,
    Cut,
    /// Only the packets towards the other are dropped.
    CutThere,
    CutBack,
    Untried,
    Stalled,
}

pub fn obstacle(facts: &Facts, from: &Name, other: &Name) -> Option<Obstacle> {
    let between = || match (facts.path(from, other), facts.path(other, from)) {
        _ if facts.cluster_of(from) != facts.cluster_of(other) => Some(Obstacle::OtherCluster),
        (None, None) => Some(Obstacle::Cut),
        (None, _) => Some(Obstacle::CutThere),
        (_, None) => Some(Obstacle::CutBack),
        _ => (facts.is_untried(from, other) || facts.is_untried(other, from))
            .then_some(Obstacle::Untried),
    };
    match facts.condition(other) {
        Condition::Unpowered(_) => Some(Obstacle::Unpowered),
        Condition::Unstarted => Some(Obstacle::Unstarted),
        Condition::Down(_) => Some(Obstacle::Down),
        Condition::Frozen => Some(Obstacle::Frozen),
        Condition::Running if facts.members[other].is_erased => Some(Obstacle::Erased),
        Condition::Running if facts.members[other].role.is_none() => Some(Obstacle::Starting),
        Condition::Running => {
            let stalled = facts.members[other].is_stalled.then_some(Obstacle::Stalled);
            (from != other).then(between).flatten().or(stalled)
        }
    }
}

/// `a1 and a2 are cut off from b1; a3 has no power`. Empty if nothing is in the way.
pub fn obstacles<'a>(
    facts: &Facts,
    from: &Name,
    others: impl IntoIterator<Item = &'a Name>,
    tense: Tense,
) -> String {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for other in others {
        if let Some(obstacle) = obstacle(facts, from, other) {
            groups.entry(obstacle).or_default().push(other);
        }
    }
    let clauses = groups.into_iter().map(|(obstacle, names)| {
        let (is, has) = match names.len() {
            1 => (tense.pick("is", "was"), tense.pick("has", "had")),
            _ => (tense.pick("are", "were"), tense.pick("have", "had")),
        };
        let (names, are) = (joined(names), tense.pick("are", "were"));
        match obstacle {
            Obstacle::Unpowered => format!("{names} {has} no power"),
            Obstacle::Unstarted => format!("{names} {has} never started"),
            Obstacle::Down => format!("{names} {is} not running"),
            Obstacle::Frozen => format!("{names} {is} frozen"),
            Obstacle::Erased => format!("{names} {has} an empty disk"),
            Obstacle::Starting => format!("{names} {is} still starting"),
            Obstacle::OtherCluster => format!("{names} {is} in another cluster"),
            Obstacle::Cut => format!("{names} {is} cut off from {from}"),
            Obstacle::CutThere => format!("packets from {from} to {names} {are} dropped"),
            Obstacle::CutBack => format!("packets from {names} to {from} {are} dropped"),
            Obstacle::Untried => format!(
                "the path from {from} to {names} {} open again, but TCP {} yet to retry it",
                tense.pick("is", "was"),
                tense.pick("has", "had")
            ),
            Obstacle::Stalled => format!("{names} {has} a stalled disk"),
        }
    });
    Vec::from_iter(clauses).join("; ")
}

/// How many voters of a set agree. Of a joint configuration it is the set that falls shortest.
#[derive(Clone, Copy)]
pub struct Tally {
    pub agreeing: usize,
    pub voters: usize,
}

impl Tally {
    pub fn of(
        Membership { voters, joint, .. }: &Membership,
        agrees: impl Fn(&Name) -> bool,
    ) -> Self {
        let sets = if joint.is_empty() { std::slice::from_ref(voters) } else { joint };
        let each = sets.iter().map(|set| Self {
            agreeing: set.iter().filter(|it| agrees(it)).count(),
            voters: set.len(),
        });
        let margin = |tally: &Self| tally.agreeing as isize - tally.needed() as isize;
        each.min_by_key(margin).expect("there is at least one set")
    }

    pub fn in_touch_with(facts: &Facts, name: &Name) -> Self {
        Self::of(facts.own_membership(name), |voter| obstacle(facts, name, voter).is_none())
    }

    pub fn needed(self) -> usize {
        quorum(self.voters)
    }

    pub fn is_majority(self) -> bool {
        self.agreeing >= self.needed()
    }

    /// `2 of 3 voters`, or `only 1 of 3 voters`.
    pub fn words(self) -> String {
        let only = if self.is_majority() || self.agreeing == 0 { "" } else { "only " };
        format!("{only}{} of {}", self.agreeing, counted(self.voters as u64, "voter"))
    }
}

/// `It can count on only 1 of 3 voters, and needs 2: a1 and a2 are cut off from b1.`
pub fn support(facts: &Facts, name: &Name, tense: Tense) -> String {
    let (tally, voters) = (Tally::in_touch_with(facts, name), &facts.own_membership(name).voters);
    let is_counted = voters.contains(name) && obstacle(facts, name, name).is_none();
    let itself = if is_counted && tally.agreeing > 1 { ", itself included" } else { "" };
    let (can, needs) = (tense.pick("can", "could"), tense.pick("needs", "needed"));
    let count =
        format!("It {can} count on {}{itself}, and {needs} {}", tally.words(), tally.needed());
    let sentence = match obstacles(facts, name, voters, tense) {
        none if none.is_empty() => format!("{count}."),
        some => format!("{count}: {some}."),
    };
    paragraph([
        sentence,
        poor_paths(facts, name, voters, tense),
        slow_disk(facts, name, voters, tense),
    ])
}

/// The slowest disk of a voter in reach, if an fsync takes half an election timeout.
fn slow_disk(facts: &Facts, name: &Name, voters: &[Name], tense: Tense) -> String {
    let open = voters.iter().filter(|voter| obstacle(facts, name, voter).is_none());
    match open.map(|voter| (facts.members[voter].fsync, voter)).max() {
        Some((fsync, on)) if 2 * fsync >= facts.seen.plan.settings.election => {
            format!("An fsync on {on} {} {}.", tense.pick("takes", "took"), format_measured(fsync))
        }
        _ => String::new(),
    }
}

/// The worst path that is open, if it loses packets or takes half an election timeout.
fn poor_paths(facts: &Facts, name: &Name, voters: &[Name], tense: Tense) -> String {
    let open = voters.iter().filter(|voter| obstacle(facts, name, voter).is_none());
    let paths = open.filter_map(|voter| Some((facts.path(name, voter)?, voter)));
    match paths.max_by_key(|(path, _)| (path.loss.per_million, path.rtt)) {
        Some((path, to)) if path.loss.per_million > 0 => {
            format!(
                "The path to {to} {} {} of its packets.",
                tense.pick("loses", "lost"),
                path.loss
            )
        }
        Some((path, to)) if 2 * path.rtt >= facts.seen.plan.settings.election => {
            let rtt = format_measured(path.rtt);
            format!("A round trip to {to} {} {rtt}.", tense.pick("takes", "took"))
        }
        _ => String::new(),
    }
}
