//! What `write-success` and `write-latency` are measured on: the background writes that were sent
//! from the last action to the line, each followed until it is answered.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::request::{Answer, Purpose, RequestId};
use quorumlab_model::scenario::Who;

use super::fold::{Fold, LastAction, Progress, Ruling};
use crate::observed::{News, Observed, Sent, error_in};
use crate::words::rounded;

pub struct BackgroundWrites<'a> {
    via: &'a Who,
    metric: fn(&Tally) -> Ruling,
    first_request: RequestId,
    through: BTreeMap<Name, Tally>,
    sample: Option<Result<Sample, String>>,
}

/// The writes that one line is about.
struct Sample {
    members: Vec<Name>,
    /// Writes from this one on were sent after the line was reached.
    end: RequestId,
    overdue: Duration,
    tally: Tally,
}

#[derive(Default)]
pub struct Tally {
    pub sent: u64,
    pub committed: u64,
    failed: u64,
    /// How many committed at each latency. Rounding bounds the number of keys.
    pub latencies: BTreeMap<Duration, u64>,
}

impl Tally {
    fn answered(&mut self, answer: &Answer, latency: Duration) {
        if error_in(answer).is_some() {
            self.failed += 1;
        } else {
            self.committed += 1;
            *self.latencies.entry(rounded(latency)).or_default() += 1;
        }
    }

    fn add(&mut self, other: &Self) {
        self.sent += other.sent;
        self.committed += other.committed;
        self.failed += other.failed;
        for (latency, count) in &other.latencies {
            *self.latencies.entry(*latency).or_default() += count;
        }
    }
}

impl<'a> BackgroundWrites<'a> {
    /// `metric` is given a tally of at least one write.
    pub fn new(via: &'a Who, action: &LastAction, metric: fn(&Tally) -> Ruling) -> Self {
        let first_request = action.first_request;
        Self { via, metric, first_request, through: BTreeMap::new(), sample: None }
    }

    fn is_ours(&self, sent: &Sent) -> bool {
        sent.purpose == Purpose::Background && sent.id >= self.first_request
    }

    fn take_sample(&self, seen: &Observed) -> Result<Sample, String> {
        let none_through =
            |whom| format!("no background write was sent through {whom} since the last action");
        let group = seen.resolve(self.via).map_err(|nobody| nobody.to_string())?;
        if let Some(name) = group.outright.iter().find(|it| !self.through.contains_key(*it)) {
            return Err(none_through(&**name));
        }
        let members: Vec<_> = seen.inventory.members(&group).cloned().collect();
        let mut tally = Tally::default();
        members.iter().filter_map(|name| self.through.get(name)).for_each(|it| tally.add(it));
        if tally.sent == 0 {
            return Err(none_through("them"));
        }
        Ok(Sample { members, end: seen.requests.next_id(), overdue: seen.overdue(), tally })
    }
}

impl Fold for BackgroundWrites<'_> {
    fn observe(&mut self, news: &News, seen: &Observed) {
        if let Some(sent) = news.sent().filter(|sent| self.is_ours(sent)) {
            self.through.entry(sent.via.clone()).or_default().sent += 1;
        }
        if let Some((sent, answer)) = news.answered().filter(|(sent, _)| self.is_ours(sent)) {
            let latency = seen.now - sent.at;
            self.through.entry(sent.via.clone()).or_default().answered(answer, latency);
            if let Some(Ok(sample)) = &mut self.sample
                && sent.id < sample.end
                && sample.members.contains(&sent.via)
            {
                sample.tally.answered(answer, latency);
            }
        }
    }

    fn reach(&mut self, seen: &Observed) {
        self.sample = Some(self.take_sample(seen));
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        match self.sample.as_ref().expect("the line was reached") {
            Err(why) => Ruling::unobserved(why).into(),
            Ok(Sample { tally, overdue, .. })
                if tally.committed + tally.failed < tally.sent && seen.now < *overdue =>
            {
                Progress::Watching(*overdue)
            }
            Ok(Sample { tally, .. }) => (self.metric)(tally).into(),
        }
    }
}
