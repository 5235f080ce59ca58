//! `leader in WHO within D`

use quorumlab_model::Name;
use quorumlab_model::scenario::Who;

use super::fold::{Fold, LastAction, Progress};
use super::within::Within;
use crate::observed::Observed;

/// Only a claim that stands when the line is reached, or later, counts.
pub struct Leader<'a> {
    among: &'a Who,
    within: Within,
    /// `follower` could never lead if it meant whoever follows now.
    leader_at_action: Option<Name>,
}

impl<'a> Leader<'a> {
    pub fn new(among: &'a Who, within: Within, action: &LastAction) -> Self {
        Self { among, within, leader_at_action: action.leader.clone() }
    }
}

impl Fold for Leader<'_> {
    fn progress(&mut self, seen: &Observed) -> Progress {
        let leader = self.leader_at_action.as_ref().or(seen.cluster.leader());
        let group = seen.resolve_under(self.among, leader).unwrap_or_default();
        let members = seen.inventory.members(&group);
        let claims = members.filter_map(|name| Some((name, seen.cluster.claim(name)?)));
        match claims.min_by_key(|(_, claim)| claim.since) {
            Some((name, claim)) => {
                let evidence = format!("{name} claims to lead in term {}", claim.term);
                self.within.rule(claim.since, evidence).into()
            }
            None => self.within.wait(seen, || seen.cluster.leadership()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    #[test]
    fn a_spell_counts_from_its_start() {
        let mut run = Trace::new("expect leader in a2 within 5s");
        run.reach().pass("2s").undecided().lead("a2", 2);
        run.holds("a2 claims to lead in term 2").took("2s");
        Trace::new("expect leader in a1 within 0s").pass("9s").reach().holds("term 1").took("0s");
    }

    #[test]
    fn a_spell_that_ended_before_the_line_is_no_evidence() {
        let mut run = Trace::new("expect leader in a1 within 30s");
        run.pass("1s").follow("a1", "a2", 2).lead("a2", 2).pass("9s").reach().undecided();
        run.pass("20s").fails("the leader is a2");
    }

    #[test]
    fn a_spell_that_began_too_late_does_not_count() {
        let mut run = Trace::new("expect leader in a2 within 1s");
        run.pass("2s").lead("a2", 2).reach().fails("it took 2s");
    }

    #[test]
    fn a_frozen_member_leads_nobody() {
        let mut run = Trace::new("expect leader in all within 5s");
        run.freeze("a1").reach().undecided().pass("5s").fails("a1 was the leader, and is frozen");
    }
}
