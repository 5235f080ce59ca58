//! `writes commit via WHO within D`, the same for reads, and `api up from SITE within D`

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::Report;
use quorumlab_model::request::{Purpose, RequestId};

use super::fold::{Fold, LastAction, Probe, Progress};
use super::via::{NO_RUNNING_VOTER, Via, servers};
use super::within::Within;
use crate::observed::{Group, News, Observed, Unresolved, error_in};
use crate::words::listed;

/// A probe sent after the action must succeed through each of them in time. If that was before
/// the line was reached, another must succeed then.
pub struct SucceedsWithin<'a> {
    via: Via<'a>,
    within: Within,
    first_request: RequestId,
    successes: BTreeMap<Name, Successes>,
    errors: BTreeMap<Name, String>,
}

struct Successes {
    first: Duration,
    latest: Duration,
}

impl<'a> SucceedsWithin<'a> {
    pub fn new(via: Via<'a>, within: Within, action: &LastAction) -> Self {
        let (successes, errors) = Default::default();
        Self { via, within, first_request: action.first_request, successes, errors }
    }

    fn targets(&self, seen: &Observed) -> Result<BTreeSet<Name>, Unresolved> {
        match self.via {
            Via::Members(traffic, who) => Ok(servers(traffic.into(), &seen.resolve(who)?, seen)),
            Via::Api(site) => Ok([seen.inventory.workers_of(site)].into()),
        }
    }

    fn note_if_met(&mut self, seen: &Observed) {
        if self.within.met.is_none() {
            let targets = self.targets(seen).unwrap_or_default();
            let firsts = targets.iter().map(|name| Some(self.successes.get(name)?.first));
            self.within.met =
                firsts.collect::<Option<Vec<_>>>().and_then(|it| it.into_iter().max());
        }
    }

    /// Whether it has succeeded since the line was reached, or at all if that is still to come.
    fn is_served(&self, name: &Name) -> bool {
        self.successes.get(name).is_some_and(|it| Some(it.latest) >= self.within.line)
    }

    fn can_be_asked(&self, name: &Name, seen: &Observed) -> bool {
        match self.via {
            Via::Members(..) => seen.cluster.is_awake(name),
            Via::Api(_) => seen.inventory.has_power(name),
        }
    }

    fn lack(&self, name: &Name, seen: &Observed) -> String {
        if !self.can_be_asked(name, seen) {
            return match self.via {
                Via::Members(..) => format!("{name} is not running"),
                Via::Api(_) => format!("the {name} have no power"),
            };
        }
        let operation = self.via.operation();
        let error = self.errors.get(name).map_or("no answer yet", String::as_str);
        format!("no {} through {name} {} ({error})", operation.noun(), operation.succeeded())
    }
}

impl Fold for SucceedsWithin<'_> {
    fn observe(&mut self, news: &News, seen: &Observed) {
        if let Some((sent, answer)) = news.answered()
            && (sent.purpose, sent.operation) == (Purpose::Probe, Some(self.via.operation()))
            && sent.id >= self.first_request
        {
            if let Some(error) = error_in(answer) {
                self.errors.insert(sent.via.clone(), error.to_owned());
                return;
            }
            let first = Successes { first: seen.now, latest: seen.now };
            self.successes.entry(sent.via.clone()).or_insert(first).latest = seen.now;
            self.note_if_met(seen);
        } else if let Some((_, Report::Down(_) | Report::Members { .. } | Report::Role { .. })) =
            news.report()
        {
            self.note_if_met(seen);
        }
    }

    fn reach(&mut self, seen: &Observed) {
        self.within.line = Some(seen.now);
        self.note_if_met(seen);
    }

    fn probes(&self, seen: &Observed) -> Option<Vec<Probe>> {
        let is_early = self.within.met.is_some() && self.within.line.is_none();
        if is_early || seen.now >= self.within.gives_up(seen) {
            return None;
        }
        let operation = self.via.operation();
        let targets = match self.targets(seen) {
            // A later `let` may name any of them.
            Err(Unresolved::Unbound) => servers(operation, &Group::everyone(), seen),
            targets => targets.unwrap_or_default(),
        };
        let open =
            targets.into_iter().filter(|it| self.can_be_asked(it, seen) && !self.is_served(it));
        Some(open.map(|name| (operation, name)).collect())
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let targets = match self.targets(seen) {
            Ok(targets) => targets,
            Err(nobody) => return self.within.wait(seen, || nobody.to_string()),
        };
        let unserved = targets.iter().filter(|it| !self.is_served(it));
        // One that has never succeeded is the better reason.
        let unserved = unserved.min_by_key(|it| self.successes.contains_key(*it));
        let operation = self.via.operation();
        let (noun, succeeded) = (operation.noun(), operation.succeeded());
        match (self.within.met, unserved) {
            (Some(met), _) if met > self.within.deadline => self
                .within
                .rule(met, format_args!("only then had a {noun} {succeeded} through each"))
                .into(),
            (_, Some(name)) => self.within.wait(seen, || self.lack(name, seen)),
            (Some(met), None) if !targets.is_empty() => {
                let each = if targets.len() > 1 { "each of " } else { "" };
                let evidence = format!("a {noun} {succeeded} through {each}{}", listed(&targets));
                self.within.rule(met, evidence).into()
            }
            (_, None) => self.within.wait(seen, || NO_RUNNING_VOTER.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    #[test]
    fn each_running_voter_must_commit() {
        let mut run = Trace::new("expect writes commit via all within 5s");
        run.power_cut("a3").reach().probe("a1 a2").succeed("a1").undecided();
        run.pass("1s").probe("a2").succeed("a2");
        run.holds("a write committed through each of a1, a2").took("1s");
    }

    #[test]
    fn a_node_that_is_named_must_itself_succeed() {
        let mut run = Trace::new("expect reads succeed via a1,a3 within 5s");
        run.power_cut("a3").reach().probe("a1").succeed("a1").pass("5s").fails("a3 is not running");
    }

    #[test]
    fn the_one_that_never_succeeded_is_blamed() {
        let mut run = Trace::new("expect writes commit via a1,a3 within 1s");
        run.probe("a1 a3").succeed("a1").pass("5s").reach().fails("no write through a3");
    }

    #[test]
    fn it_cannot_hold_of_nobody() {
        let mut run = Trace::new("expect writes commit via a within 1s");
        run.power_cut("a1 a2 a3").reach().probe("").pass("1s").fails("none of them is a running");
    }

    #[test]
    fn a_success_from_before_the_line_must_be_shown_again() {
        let early = || {
            let mut run = Trace::new("expect writes commit via a1 within 2s");
            run.probe("a1").pass("5ms").succeed("a1").pass("30s").probe("");
            run.reach().undecided().probe("a1");
            run
        };
        early().succeed("a1").holds("through a1").took("5ms");
        early().pass("7s").time_out("a1").fails("it held after 5ms, but no longer does");
    }

    #[test]
    fn the_api_is_asked_by_the_workers() {
        let mut run = Trace::new("expect api up from a within 1s");
        run.reach().probe("workers").time_out("workers").pass("1s");
        run.fails("no write through workers in a committed (timed out)");
    }
}
