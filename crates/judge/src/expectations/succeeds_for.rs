//! `writes commit via WHO for D`, and the same for reads

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::request::RequestId;
use quorumlab_model::scenario::{Traffic, Who};

use super::fold::{Fold, Probe, Progress, Ruling};
use super::via::{NO_RUNNING_VOTER, servers};
use super::window::Window;
use crate::observed::{Group, News, Observed, error_in};
use crate::words::{counted, listed, time};

/// Every probe must succeed. Probes that all wait out the window and succeed only afterwards are
/// what `writes fail` calls failing, so each member must also have served one in time.
pub struct SucceedsFor {
    window: Window,
    group: Group,
    /// Each member that was probed, and whether a probe through it has succeeded.
    served: BTreeMap<Name, bool>,
    sent: u64,
    in_flight: BTreeSet<RequestId>,
    slowest: Duration,
    failure: Option<String>,
}

impl SucceedsFor {
    pub fn new(
        traffic: Traffic,
        via: &Who,
        during: Duration,
        seen: &Observed,
    ) -> Result<Self, Ruling> {
        Ok(Self {
            window: Window::open(traffic.into(), during, seen)?,
            group: seen.resolve(via)?,
            served: BTreeMap::new(),
            sent: 0,
            in_flight: BTreeSet::new(),
            slowest: Duration::ZERO,
            failure: None,
        })
    }
}

impl Fold for SucceedsFor {
    fn observe(&mut self, news: &News, seen: &Observed) {
        let window = &self.window;
        if let Some(sent) = news.sent().filter(|sent| window.holds(sent))
            && servers(window.operation, &self.group, seen).contains(&sent.via)
        {
            self.sent += 1;
            self.in_flight.insert(sent.id);
            self.served.entry(sent.via.clone()).or_default();
        }
        if let Some((sent, answer)) = news.answered()
            && self.in_flight.remove(&sent.id)
        {
            if let Some(error) = error_in(answer) {
                let (noun, after) = (window.operation.noun(), time(sent.at - window.start));
                let via = &sent.via;
                let seen = format!("a {noun} sent through {via} after {after} failed ({error})");
                self.failure.get_or_insert(seen);
            } else {
                self.slowest = self.slowest.max(seen.now - sent.at);
                self.served.insert(sent.via.clone(), true);
            }
        }
    }

    fn probes(&self, seen: &Observed) -> Option<Vec<Probe>> {
        let operation = self.window.operation;
        let awake = servers(operation, &self.group, seen)
            .into_iter()
            .filter(|it| seen.cluster.is_awake(it));
        self.window.is_open(seen).then(|| awake.map(|it| (operation, it)).collect())
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let Window { operation, end, answers_due, .. } = self.window;
        let (noun, succeeded) = (operation.noun(), operation.succeeded());
        if let Some(failure) = &self.failure {
            return Ruling::failed(failure).into();
        }
        if seen.now <= end {
            let servers = servers(operation, &self.group, seen);
            if let Some(name) = servers.iter().find(|name| !seen.cluster.is_awake(name)) {
                return Ruling::failed(format_args!("{name} is not running")).into();
            }
            if servers.is_empty() {
                return Ruling::failed(NO_RUNNING_VOTER).into();
            }
        }
        if seen.now < end {
            return Progress::Probing(end);
        }
        let overdue = end + 2 * seen.plan.settings.request_timeout();
        match self.served.iter().find(|(_, served)| !**served) {
            Some(_) if seen.now < answers_due => Progress::Watching(answers_due),
            Some((name, _)) => {
                Ruling::failed(format_args!("no {noun} through {name} {succeeded} in that time"))
                    .into()
            }
            None if self.sent == 0 => Ruling::unobserved("no request was sent").into(),
            None if self.in_flight.is_empty() => {
                let (sent, via) = (counted(self.sent, noun), listed(self.served.keys()));
                let slowest = time(self.slowest);
                Ruling::held(format!(
                    "{sent} sent through {via}, all {succeeded}, the slowest in {slowest}"
                ))
                .into()
            }
            None if seen.now < overdue => Progress::Watching(overdue),
            None => Ruling::failed(format_args!("a {noun} was never answered")).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    #[test]
    fn it_waits_for_the_last_answer() {
        let waiting = || {
            let mut run = Trace::new("expect writes commit via a1 for 1s");
            run.reach().probe("a1").succeed("a1").pass("900ms").probe("a1").pass("2s");
            run.probe("").undecided();
            run
        };
        waiting().succeed("a1").holds("2 writes sent through a1, all committed, the slowest in 2s");
        waiting().time_out("a1").fails("a write sent through a1 after 900ms failed (timed out)");
    }

    #[test]
    fn a_named_node_that_is_down_fails_it_and_one_of_a_site_does_not() {
        let line = |via| Trace::new(&format!("expect reads succeed via {via} for 1s"));
        line("a1,a3").power_cut("a3").reach().fails("a3 is not running");
        line("a")
            .power_cut("a3")
            .reach()
            .probe("a1 a2")
            .succeed("a1 a2")
            .pass("1s")
            .holds("2 reads");
        line("a").power_cut("a1 a2 a3").reach().fails("none of them is a running voter");
    }

    #[test]
    fn writes_that_wait_out_the_window_did_not_commit_during_it() {
        let mut run = Trace::new("expect writes commit via a1 for 100ms");
        run.reach().probe("a1").pass("1s").fails("no write through a1 committed in that time");
    }

    #[test]
    fn an_empty_window_shows_nothing() {
        Trace::new("expect writes commit via a for 0s").reach().fails("nothing was observed");
    }
}
