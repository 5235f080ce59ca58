//! Why a member is as it is, and how its cluster stands.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::change::Seat;
use quorumlab_model::event::{DownCause, Role};
use quorumlab_model::quorum::quorum;

use super::contact::{Tally, Tense, obstacles, support};
use super::facts::{Condition, Facts};
use super::paragraph;
use crate::observed::Membership;
use crate::words::joined;

pub fn explain(facts: &Facts, name: &Name) -> String {
    match absence(facts, name, Tense::Present) {
        Some(absence) => paragraph([absence, still_counts(facts, name)]),
        None => running(facts, name),
    }
}

/// Why it does nothing, unless it is running.
pub fn absence(facts: &Facts, name: &Name, tense: Tense) -> Option<String> {
    let since = facts.moment(facts.members.get(name)?.since);
    let has = tense.pick("has", "had");
    Some(match facts.condition(name) {
        Condition::Running => return None,
        Condition::Unstarted => format!("{name} {has} never started."),
        Condition::Frozen => format!("{name} {has} been frozen since {since}."),
        Condition::Unpowered(step) => {
            let step = step.map(|index| &facts.seen.plan.scenario.steps[index].value);
            let cause = step.map_or(String::new(), |step| format!(", by `{step}`"));
            format!("{name} lost its power at {since}{cause}.")
        }
        Condition::Down(cause) => match cause {
            DownCause::PowerCut => format!("{name} got power at {since}, but was not started."),
            DownCause::Stopped => format!("{name} stopped at {since}."),
            DownCause::Removed => {
                format!("{name} exited at {since}, when it was told that it had been removed.")
            }
            DownCause::Wiped => format!(
                "{name} went down at {since} with an empty disk, and can return only as a new member."
            ),
            DownCause::StorageFailed => {
                format!("{name} stopped at {since}, when its storage failed.")
            }
            DownCause::Crashed => format!("{name} crashed at {since}."),
        },
    })
}

fn still_counts(facts: &Facts, name: &Name) -> String {
    let voters = facts.seen.cluster.membership_around(name).voters.len();
    match facts.seat(name) {
        Some(Seat::Voter) => {
            format!(
                "It counts as a voter all the same, so a majority is {} of {voters}.",
                quorum(voters)
            )
        }
        Some(Seat::Learner) => "It is a learner, so no majority needs it.".into(),
        None => "It is not a member, so no majority needs it.".into(),
    }
}

fn running(facts: &Facts, name: &Name) -> String {
    let member = &facts.members[name];
    let Some((role, term)) = member.role else {
        let state = if member.is_erased { "on an empty disk" } else { "but is not ready" };
        return format!("{name} has started {state}, so it casts no vote and takes no entry.");
    };
    let leader = facts.seen.cluster.member(name).and_then(|it| it.follows.as_ref());
    let support = || support(facts, name, Tense::Present);
    let stalled = || if member.is_stalled { "Its disk is stalled.".into() } else { String::new() };
    let standing = match (role, leader) {
        (Role::Leader, _) => {
            let won = match member.electors.as_slice() {
                [] => format!("{name} leads term {term}."),
                [only] if only == name => format!("{name} won term {term} with its own vote."),
                all => format!("{name} won term {term} with the votes of {}.", joined(all)),
            };
            paragraph([won, successor(facts, name), support()])
        }
        (Role::Candidate, _) => {
            paragraph([format!("{name} asks for votes in term {term}."), support()])
        }
        (Role::PreCandidate, _) => paragraph([
            format!(
                "{name} has no leader, and asks whether it could win before it raises its term."
            ),
            support(),
        ]),
        (Role::Follower, None) => {
            paragraph([format!("{name} knows no leader in term {term}."), support()])
        }
        (Role::Follower, Some(leader)) => {
            paragraph([following(facts, name, leader, Tense::Present), stalled()])
        }
        (Role::Learner, leader) => paragraph([
            format!("{name} has no vote, and its copy of the log counts toward no majority."),
            leader.map_or(String::new(), |leader| following(facts, name, leader, Tense::Present)),
            stalled(),
        ]),
    };
    let is_out = facts.seat(name).is_none();
    paragraph([standing, if is_out { "It is no longer a member.".into() } else { String::new() }])
}

/// `a2 follows a1.`, or `a2 still follows a1, though a1 has no power.`
pub fn following(facts: &Facts, name: &Name, leader: &Name, tense: Tense) -> String {
    let follows = tense.pick("follows", "followed");
    match obstacles(facts, name, [leader], tense) {
        some if !some.is_empty() => format!("{name} still {follows} {leader}, though {some}."),
        _ if facts.seen.cluster.claim(leader).is_none() => {
            let leads = tense.pick("leads", "led");
            format!("{name} still {follows} {leader}, which no longer {leads}.")
        }
        _ => format!("{name} {follows} {leader}, which {} the leader.", tense.pick("is", "was")),
    }
}

fn successor(facts: &Facts, name: &Name) -> String {
    let view = &facts.seen.cluster;
    let term = |name: &Name| view.member(name).and_then(|it| it.claim).map(|claim| claim.term);
    let rivals = view.claimants().filter(|other| facts.cluster_of(other) == facts.cluster_of(name));
    match rivals.filter_map(|other| Some((term(other)?, other))).max() {
        Some((later, other)) if Some(later) > term(name) => {
            format!("It has yet to learn that {other} has won term {later}.")
        }
        _ => String::new(),
    }
}

/// What each member that claims to lead can do, or else why none leads.
pub fn leadership(facts: &Facts) -> String {
    let view = &facts.seen.cluster;
    let mut claims =
        Vec::from_iter(view.claimants().filter_map(|it| Some((view.claim(it)?.term, it))));
    claims.sort_by(|one, other| other.cmp(one));
    let each = claims.iter().map(|&(term, name)| {
        let claim = match (view.leads(name), Tally::in_touch_with(facts, name).is_majority()) {
            (true, true) => format!("{name} leads term {term}."),
            (true, false) => format!("{name} leads term {term}, but can commit nothing new."),
            (false, _) => format!("{name} still claims the older term {term}."),
        };
        paragraph([claim, support(facts, name, Tense::Present)])
    });
    if !claims.is_empty() {
        return Vec::from_iter(each).join(" ");
    }
    let voters = view.awake().map(|(name, _)| name).filter(|name| view.is_voter(name));
    let lack = |name: &&Name| {
        let tally = Tally::in_touch_with(facts, name);
        tally.needed() as isize - tally.agreeing as isize
    };
    match voters.min_by_key(lack) {
        Some(best) => paragraph([
            format!("No running member leads, and no voter is better placed than {best}."),
            support(facts, best, Tense::Present),
        ]),
        None => "No voter is running, so nothing can commit.".into(),
    }
}

pub fn membership(facts: &Facts) -> String {
    let view = &facts.seen.cluster;
    let started = facts.members.keys().filter(|name| facts.has_run(name));
    let mut clusters: BTreeMap<_, _> =
        started.map(|name| (facts.cluster_of(name), view.membership_around(name))).collect();
    if clusters.is_empty() {
        clusters.insert(Default::default(), view.membership());
    }
    let each = clusters.iter().map(|(id, membership)| match clusters.len() {
        1 => format!("A majority of the voters is {}.", majority(membership)),
        _ => format!("In cluster {}, a majority is {}.", id.0 + 1, majority(membership)),
    });
    Vec::from_iter(each).join(" ")
}

/// `2 of 3 (a1, a2 and b1)`
pub fn majority(membership: &Membership) -> String {
    let set = |voters: &Vec<Name>| {
        format!("{} of {} ({})", quorum(voters.len()), voters.len(), joined(voters))
    };
    match membership.joint.as_slice() {
        [] => set(&membership.voters),
        sets => Vec::from_iter(sets.iter().map(set)).join(", together with "),
    }
}
