//! The metric `writable-clusters`

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, EventKind, Report};
use quorumlab_model::request::{Answer, RequestId};

use super::fold::{Fold, Progress, Ruling};
use super::lineage::Lineage;
use crate::observed::{News, Observed, Operation, Sent};
use crate::outcome::Measure;
use crate::words::{counted, listed};

/// A fork shows among the latest writes, so older ones are forgotten.
const POSITIONS_KEPT: usize = 4096;

/// The most groups, with histories that disagree, that each acknowledged a write within one
/// election timeout.
#[derive(Default)]
pub struct WritableClusters {
    lineage: Lineage,
    histories: Vec<History>,
    /// A member of each of the most groups that were writable together.
    most: Vec<Name>,
    sent: u64,
    acknowledged: u64,
    in_flight: BTreeSet<RequestId>,
    /// When each cluster was last sent a write, and the most that were sent one within an election
    /// timeout. Both begin afresh when a cluster is founded.
    tried: BTreeMap<ClusterId, Duration>,
    tried_together: usize,
    /// The first request after the line, and until when the earlier ones are followed.
    line: Option<(RequestId, Duration)>,
}

/// Acknowledged writes that one log can explain.
struct History {
    cluster: ClusterId,
    /// When each position was acknowledged.
    positions: BTreeMap<u64, Duration>,
    /// When and through whom it last took a write, unless all its members have gone down since.
    latest: Option<(Duration, Name)>,
}

impl History {
    /// In one log no two writes share a position, and a write that was sent after another was
    /// acknowledged comes after it.
    fn contradicts(&self, position: u64, sent: Duration) -> bool {
        let next = self.positions.range(position..).next();
        next.is_some_and(|(&taken, &acknowledged)| taken == position || acknowledged < sent)
    }

    fn is_part_of(&self, other: &Self, lineage: &Lineage) -> bool {
        let last = self.positions.last_key_value().map(|(position, _)| *position);
        self.cluster != other.cluster && lineage.kept(self.cluster, other.cluster) >= last
    }
}

impl WritableClusters {
    fn acknowledge(&mut self, cluster: ClusterId, position: u64, sent: &Sent, seen: &Observed) {
        let fits = |it: &History| it.cluster == cluster && !it.contradicts(position, sent.at);
        let place = self.histories.iter().position(fits).unwrap_or_else(|| {
            self.histories.push(History { cluster, positions: BTreeMap::new(), latest: None });
            self.histories.len() - 1
        });
        let history = &mut self.histories[place];
        history.latest = Some((seen.now, sent.via.clone()));
        history.positions.insert(position, seen.now);
        if history.positions.len() > POSITIONS_KEPT {
            history.positions.pop_first();
        }
        self.acknowledged += 1;

        let writable = self.histories.iter().filter_map(|history| {
            let (at, via) = history.latest.as_ref()?;
            (*at + seen.plan.settings.election > seen.now).then_some((history, via))
        });
        let stands_apart = |(history, _): &(&History, _)| {
            !writable.clone().any(|(other, _)| history.is_part_of(other, &self.lineage))
        };
        let apart = writable.clone().filter(stands_apart);
        if apart.clone().count() > self.most.len() {
            self.most = apart.map(|(_, via)| via.clone()).collect();
        }
    }
}

impl Fold for WritableClusters {
    fn observe(&mut self, news: &News, seen: &Observed) {
        self.lineage.observe(news.kind);
        if let Some(sent) = news.sent().filter(|it| it.operation.is_some_and(Operation::is_write)) {
            self.sent += 1;
            self.in_flight.insert(sent.id);
            self.tried.extend(seen.cluster.member(&sent.via).map(|it| (it.cluster, seen.now)));
            let recent =
                self.tried.values().filter(|at| **at + seen.plan.settings.election > seen.now);
            self.tried_together = self.tried_together.max(recent.count());
        } else if let Some((sent, answer)) = news.answered() {
            self.in_flight.remove(&sent.id);
            if let Answer::Written { cluster, position, changed: true } = *answer {
                self.acknowledge(cluster, position, sent, seen);
            }
        } else if let Some((_, Report::Down(_))) = news.report() {
            // A cluster with no member left running is not writable beside its successor.
            let dark = self.histories.iter_mut().filter(|it| seen.cluster.is_dark(it.cluster));
            dark.for_each(|history| history.latest = None);
        } else if let EventKind::Founded { .. } = news.kind {
            (self.tried, self.tried_together) = Default::default();
        }
    }

    fn reach(&mut self, seen: &Observed) {
        let answers_due = seen.now + seen.healthy_answer_time(Operation::Write);
        self.line = Some((seen.requests.next_id(), answers_due));
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let (next, answers_due) = self.line.expect("the line was reached");
        if self.sent == 0 {
            return Ruling::unobserved("no write was sent").into();
        }
        if self.in_flight.first().is_some_and(|oldest| *oldest < next) && seen.now < answers_due {
            return Progress::Watching(answers_due);
        }
        let serving = seen.cluster.serving().len();
        if serving > self.most.len().max(self.tried_together).max(1) {
            let why = "were not all sent a write within one election timeout since they parted";
            return Ruling::unobserved(format!("{serving} clusters are serving, and {why}")).into();
        }
        let evidence = match self.most.len() {
            0 => format!("{} sent, none acknowledged", counted(self.sent, "write")),
            1 => format!(
                "{} acknowledged, never by two groups at once",
                counted(self.acknowledged, "write")
            ),
            groups => format!(
                "{groups} groups whose histories disagree took writes at once, through {}",
                listed(&self.most)
            ),
        };
        Ruling::measured(Measure::Count(self.most.len() as u64), evidence).into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    const LINE: &str = "expect writable-clusters <= 1";

    #[test]
    fn answers_that_arrive_out_of_order_are_one_history() {
        let mut run = Trace::new(LINE);
        run.background("a1 a2").pass("5ms").acknowledge("a2", 2).pass("5ms").acknowledge("a1", 1);
        run.write("a3", 3).reach().holds("3 writes acknowledged, never by two groups at once");
    }

    #[test]
    fn two_sides_of_a_partition_count_though_they_share_a_cluster_id() {
        Trace::new(LINE).write("a1", 7).write("a2", 7).reach().fails("2 groups whose histories");
        Trace::new(LINE).write("a1", 9).write("a2", 8).reach().fails("through a1, a2");
    }

    #[test]
    fn a_new_cluster_counts_only_if_it_lacks_what_the_old_one_wrote() {
        let parted = |kept| {
            let mut run = Trace::new(LINE);
            run.write("a1", 7).found("a3", kept).write("a3", 9).background("a1").time_out("a1");
            run
        };
        parted(7).reach().holds("never by two groups");
        parted(6).reach().fails("2 groups");
    }

    #[test]
    fn they_must_be_writable_within_one_election_timeout() {
        let mut run = Trace::new(LINE);
        run.found("a3", 0).write("a1", 7).background("a3").pass("1s").acknowledge("a3", 7);
        run.reach().holds("2 writes");
    }

    #[test]
    fn a_write_in_flight_is_followed() {
        let mut run = Trace::new(LINE);
        run.found("a3", 0).write("a1", 7).background("a3").reach().undecided();
        run.acknowledge("a3", 1).fails("2 groups");
    }

    #[test]
    fn a_split_that_no_write_has_tried_shows_nothing() {
        let mut sparse = Trace::new(LINE);
        sparse.found("a3", 0).write("a1", 7).pass("2s").write("a3", 7).reach().fails("nothing was");
        Trace::new(LINE).pass("9s").reach().fails("nothing was observed: no write was sent");
        Trace::new(LINE)
            .write("a1", 1)
            .found("a3", 1)
            .pass("9s")
            .reach()
            .fails("since they parted");
    }
}
