//! `writes fail via WHO for D`, the same for reads, and `api down from SITE for D`

use std::time::Duration;

use quorumlab_model::Name;

use super::fold::{Fold, Probe, Progress, Ruling};
use super::via::Via;
use super::window::Window;
use crate::observed::{Group, News, Observed, error_in};
use crate::words::{counted, listed, time};

/// No probe may succeed. One that is still in flight when the window ends is followed until a
/// healthy cluster would have answered it. An attempt on a member that is down counts as sent.
pub struct FailsFor {
    window: Window,
    targets: Vec<Name>,
    covered: Vec<Name>,
    sent: u64,
    failed: u64,
    last_error: Option<String>,
    /// Through whom the first succeeded, and when.
    success: Option<(Name, Duration)>,
}

impl FailsFor {
    pub fn new(via: Via, during: Duration, seen: &Observed) -> Result<Self, Ruling> {
        let (targets, covered) = match via {
            Via::Members(_, who) => seen.some_members(who).map(|it| (it.clone(), it))?,
            Via::Api(site) => {
                let group = Group { sites: [site.clone()].into(), ..Group::default() };
                let members = seen.inventory.members(&group).cloned().collect();
                (vec![seen.inventory.workers_of(site)], members)
            }
        };
        let window = Window::open(via.operation(), during, seen)?;
        Ok(Self { window, targets, covered, sent: 0, failed: 0, last_error: None, success: None })
    }
}

impl Fold for FailsFor {
    fn observe(&mut self, news: &News, seen: &Observed) {
        let is_ours = |sent| self.window.holds(sent) && self.targets.contains(&sent.via);
        if news.sent().is_some_and(is_ours) {
            self.sent += 1;
        } else if let Some((sent, answer)) = news.answered().filter(|(sent, _)| is_ours(sent)) {
            match error_in(answer) {
                Some(error) => {
                    (self.failed, self.last_error) = (self.failed + 1, Some(error.into()))
                }
                None => drop(self.success.get_or_insert((sent.via.clone(), seen.now))),
            }
        }
    }

    fn probes(&self, seen: &Observed) -> Option<Vec<Probe>> {
        let probes = self.targets.iter().map(|name| (self.window.operation, name.clone()));
        self.window.is_open(seen).then(|| probes.collect())
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let Window { operation, start, end, answers_due, .. } = self.window;
        let (noun, succeeded) = (operation.noun(), operation.succeeded());
        let unanswered = self.sent - self.failed;
        let ruling = if let Some((via, at)) = &self.success {
            let after = time(*at - start);
            Ruling::failed(format!("a {noun} through {via} {succeeded} after {after}"))
                .decided_at(*at)
        } else if seen.now < end {
            return Progress::Probing(end);
        } else if self.sent == 0 {
            Ruling::unobserved("no request was sent")
        } else if unanswered > 0 && seen.now < answers_due {
            return Progress::Watching(answers_due);
        } else {
            let (sent, via) = (counted(self.sent, noun), listed(&self.targets));
            let fate = self.last_error.as_deref().unwrap_or("no answer");
            Ruling::held(format!("{sent} sent through {via}, none {succeeded} ({fate})"))
        };
        ruling.covering(self.covered.clone()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    #[test]
    fn a_probe_in_flight_is_followed_for_as_long_as_the_paths_could_take() {
        let waiting = || {
            let mut run = Trace::new("expect writes fail via a1 for 100ms");
            run.round_trip("400ms").reach().probe("a1").pass("1s").probe("").undecided();
            run
        };
        waiting().succeed("a1").fails("a write through a1 committed after 1s");
        waiting().pass("2s").holds("1 write sent through a1, none committed (no answer)");
    }

    #[test]
    fn it_ends_with_the_window_if_every_probe_has_failed() {
        let mut run = Trace::new("expect reads fail via a for 1s");
        run.power_cut("a3").reach().probe("a1 a2 a3").time_out("a1 a2 a3").undecided();
        run.pass("1s").holds("3 reads sent through a1, a2, a3, none succeeded (timed out)");
    }

    #[test]
    fn the_api_is_down_only_if_the_workers_tried_it() {
        let line = "expect api down from a for 1s";
        Trace::new(line).reach().probe("workers").succeed("workers").fails("committed after 0s");
        Trace::new(line).reach().pass("1s").fails("nothing was observed");
    }

    #[test]
    fn an_empty_window_shows_nothing() {
        Trace::new("expect writes fail via a for 0s").reach().fails("nothing was observed");
    }
}
