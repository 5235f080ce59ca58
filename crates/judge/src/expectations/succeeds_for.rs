//! `writes commit via WHO for D`, and the same for reads

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::request::RequestId;
use quorumlab_model::scenario::{Traffic, Who};

use super::fold::{Fold, Probe, Progress, Ruling};
use super::via::{NO_RUNNING_VOTER, servers};
use super::window::{Window, empty_window};
use crate::observed::{Group, News, Observed, Unresolved, error_in};
use crate::words::{counted, listed, time};

/// Every probe must succeed. Probes that all wait out the window and succeed only afterwards are
/// what `writes fail` calls failing, so each member must also have served one in time.
pub struct SucceedsFor<'a> {
    traffic: Traffic,
    via: &'a Who,
    during: Duration,
    watch: Option<Result<Watch, Unresolved>>,
}

struct Watch {
    window: Window,
    group: Group,
    /// Each member that was probed, and whether a probe through it has succeeded.
    served: BTreeMap<Name, bool>,
    sent: u64,
    in_flight: BTreeSet<RequestId>,
    slowest: Duration,
    failure: Option<String>,
}

impl<'a> SucceedsFor<'a> {
    pub fn new(traffic: Traffic, via: &'a Who, during: Duration) -> Self {
        Self { traffic, via, during, watch: None }
    }
}

impl Fold for SucceedsFor<'_> {
    fn observe(&mut self, news: &News, seen: &Observed) {
        let Some(Ok(watch)) = &mut self.watch else { return };
        let window = &watch.window;
        if let Some(sent) = news.sent().filter(|sent| window.holds(sent))
            && servers(window.operation, &watch.group, seen).contains(&sent.via)
        {
            watch.sent += 1;
            watch.in_flight.insert(sent.id);
            watch.served.entry(sent.via.clone()).or_default();
        }
        if let Some((sent, answer)) = news.answered()
            && watch.in_flight.remove(&sent.id)
        {
            if let Some(error) = error_in(answer) {
                let (noun, after) = (window.operation.noun(), time(sent.at - window.start));
                let via = &sent.via;
                let seen = format!("a {noun} sent through {via} after {after} failed ({error})");
                watch.failure.get_or_insert(seen);
            } else {
                watch.slowest = watch.slowest.max(seen.now - sent.at);
                watch.served.insert(sent.via.clone(), true);
            }
        }
    }

    fn reach(&mut self, seen: &Observed) {
        self.watch = Some(seen.resolve(self.via).map(|group| Watch {
            window: Window::open(self.traffic.into(), self.during, seen),
            group,
            served: BTreeMap::new(),
            sent: 0,
            in_flight: BTreeSet::new(),
            slowest: Duration::ZERO,
            failure: None,
        }));
    }

    fn probes(&self, seen: &Observed) -> Option<Vec<Probe>> {
        let watch = self.watch.as_ref()?.as_ref().ok().filter(|it| it.window.is_open(seen))?;
        let operation = watch.window.operation;
        let awake = servers(operation, &watch.group, seen).into_iter();
        Some(awake.filter(|it| seen.cluster.is_awake(it)).map(|it| (operation, it)).collect())
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let progress = match self.watch.as_ref().expect("the line was reached") {
            Ok(_) if self.during.is_zero() => empty_window().into(),
            Ok(watch) => watch.progress(seen),
            Err(nobody) => Ruling::unobserved(nobody).into(),
        };
        self.watch.take_if(|_| matches!(progress, Progress::Ruled(_)));
        progress
    }
}

impl Watch {
    fn progress(&self, seen: &Observed) -> Progress {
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
