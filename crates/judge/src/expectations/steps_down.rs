//! `steps-down WHO within D`

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::scenario::Who;

use super::fold::{Fold, LastAction, Progress, Ruling};
use super::within::Within;
use crate::observed::{News, Observed, Transition};
use crate::words::listed;

/// A leader that is killed has not stepped down, even if it comes back as a follower.
pub struct StepsDown<'a> {
    who: &'a Who,
    within: Within,
    leader_at_action: Option<Name>,
    /// Each member that led at the action, and when it gave that up.
    claimants: BTreeMap<Name, Option<Duration>>,
}

impl<'a> StepsDown<'a> {
    pub fn new(who: &'a Who, within: Within, action: &LastAction, seen: &Observed) -> Self {
        let claimants = action.claimants.iter().map(|name| {
            let member = seen.cluster.member(name);
            let during_action = member.is_some_and(|it| it.has_stepped_down && it.claim.is_none());
            (name.clone(), during_action.then_some(action.at))
        });
        let (leader_at_action, claimants) = (action.leader.clone(), claimants.collect());
        Self { who, within, leader_at_action, claimants }
    }
}

impl Fold for StepsDown<'_> {
    fn observe(&mut self, news: &News, seen: &Observed) {
        if news.transition == Some(Transition::SteppedDown)
            && let Some(when) = news.report().and_then(|(node, _)| self.claimants.get_mut(node))
        {
            when.get_or_insert(seen.now);
        }
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let leader = self.leader_at_action.as_ref();
        let group = seen.resolve_under(self.who, leader).unwrap_or_default();
        let named = self.claimants.iter().filter(|(name, _)| seen.inventory.covers(&group, name));
        if let Some((name, _)) = named.clone().find(|(_, when)| when.is_none()) {
            return self.within.wait(seen, || match seen.cluster.claim(name) {
                Some(claim) => format!("{name} still claims to lead, in term {}", claim.term),
                None if seen.cluster.is_awake(name) => format!("{name} was restarted instead"),
                None => format!("{name} is not running"),
            });
        }
        match (named.clone().filter_map(|(_, when)| *when).max(), leader) {
            (Some(last), _) => {
                let names = listed(named.map(|(name, _)| name));
                self.within.rule(last, format_args!("{names} gave up the lead while running"))
            }
            (None, Some(leader)) => {
                Ruling::failed(format_args!("{leader} was the leader at the last action"))
            }
            (None, None) => Ruling::unobserved("there was no leader at the last action"),
        }
        .into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    #[test]
    fn the_leader_must_give_up_in_time() {
        let line = "expect steps-down leader within 2s";
        Trace::new(line).pass("1s").follow("a1", "a2", 2).reach().holds("a1 gave up").took("1s");
        Trace::new(line).reach().pass("2s").fails("a1 still claims to lead, in term 1");
        Trace::new(line).pass("3s").follow("a1", "a2", 2).reach().fails("it took 3s");
    }

    #[test]
    fn a_restart_is_no_step_down() {
        let mut run = Trace::new("expect steps-down a1 within 2s");
        run.power_cut("a1").restart("a1", &[]).follow("a1", "a2", 2);
        run.reach().pass("2s").fails("a1 was restarted instead");
    }

    #[test]
    fn only_a_leader_can_step_down() {
        Trace::new("expect steps-down a2 within 2s").reach().fails("a1 was the leader");
    }
}
