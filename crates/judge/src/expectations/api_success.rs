//! The metric `api-success from SITE`

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::kubernetes::{WRITE_TIMEOUT, write_every};
use quorumlab_model::request::RequestId;

use super::fold::{Fold, LastAction, Progress, Ruling};
use super::write_success::share_of;
use crate::observed::{News, Observed, error_in};
use crate::words::counted;

/// A client sends one write at a time, so one that hangs holds others back. Those count as failed
/// with it, or a stranded client would weigh a tenth of one that is served.
pub struct ApiSuccess {
    workers: Name,
    action: Duration,
    every: Duration,
    so_far: Tally,
    sample: Option<Sample>,
}

/// The writes that one line is about.
struct Sample {
    line: Duration,
    /// Writes from this one on were sent after the line was reached.
    end: RequestId,
    in_flight: usize,
    tally: Tally,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    committed: u64,
    failed: u64,
    held_back: u64,
}

impl Tally {
    fn add(&mut self, failed: bool, took: Duration, every: Duration) {
        if failed {
            self.failed += 1;
            self.held_back += (took.div_duration_f64(every).ceil() as u64).saturating_sub(1);
        } else {
            self.committed += 1;
        }
    }
}

impl ApiSuccess {
    pub fn new(site: &Name, action: &LastAction, seen: &Observed) -> Self {
        let workers = seen.inventory.workers_of(site);
        let every = write_every(&seen.plan.settings);
        Self { workers, action: action.at, every, so_far: Tally::default(), sample: None }
    }
}

impl Fold for ApiSuccess {
    fn observe(&mut self, news: &News, seen: &Observed) {
        let answered = news.client_answered(&self.workers);
        let Some((_, sent, answer)) = answered.filter(|(it, ..)| !it.is_kubelet()) else { return };
        let (failed, from) = (error_in(answer).is_some(), sent.at.max(self.action));
        self.so_far.add(failed, seen.now - from, self.every);
        if let Some(sample) = self.sample.as_mut().filter(|sample| sent.id < sample.end) {
            sample.tally.add(failed, sample.line - from, self.every);
            sample.in_flight = sample.in_flight.saturating_sub(1);
        }
    }

    fn reach(&mut self, seen: &Observed) {
        let clients = seen.api.clients(&self.workers);
        let waiting =
            clients.filter(|(client, it)| !client.is_kubelet() && it.waits_since.is_some());
        let (line, end, tally) = (seen.now, seen.requests.next_id(), self.so_far);
        self.sample = Some(Sample { line, end, in_flight: waiting.count(), tally });
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let Sample { line, in_flight, tally, .. } = *self.sample.as_ref().expect("it was reached");
        let Tally { committed, failed, held_back } = tally;
        let overdue = line + WRITE_TIMEOUT + self.every;
        if in_flight > 0 && seen.now < overdue {
            return Progress::Watching(overdue);
        }
        if line - self.action < self.every || committed + failed == 0 {
            return Ruling::unobserved("not every client has written since the last action").into();
        }
        let due = committed + failed + held_back;
        let mut evidence = format!("{committed} of {} committed", counted(due, "write"));
        if held_back > 0 {
            evidence += &format!("; {failed} failed, and {held_back} were held back by those");
        }
        Ruling::measured(share_of(committed, due), evidence).into()
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::kubernetes::ApiClient::{Fresh, Kept, Kubelet};

    use super::super::trace::Trace;

    const LINE: &str = "expect api-success from a >= 50%";

    #[test]
    fn a_write_that_hangs_stands_for_those_that_it_held_back_up_to_the_line() {
        let mut run = Trace::new(LINE);
        run.api_write(Fresh).succeed("workers").api_write(Kept(0)).pass("4s").reach().undecided();
        run.pass("6s")
            .time_out("workers")
            .fails("1 of 5 writes committed; 1 failed, and 3 were held");
    }

    #[test]
    fn kubelets_do_not_count_and_no_write_shows_nothing() {
        let mut run = Trace::new(LINE);
        run.api_write(Kubelet(0))
            .succeed("workers")
            .pass("2s")
            .reach()
            .fails("nothing was observed");
        Trace::new(LINE)
            .api_write(Fresh)
            .succeed("workers")
            .pass("2s")
            .reach()
            .holds("1 of 1 write");
    }
}
