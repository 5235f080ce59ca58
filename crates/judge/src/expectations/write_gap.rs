//! The metric `write-gap`

use std::time::Duration;

use quorumlab_model::event::EventKind;
use quorumlab_model::request::Answer;

use super::fold::{Fold, Progress, Ruling};
use crate::observed::{News, Observed};
use crate::outcome::Measure;
use crate::words::{counted, time};

#[derive(Default)]
pub struct WriteGap {
    /// The last acknowledgement, or else the first step. `None` before that step.
    last: Option<Duration>,
    longest: Duration,
    sent: u64,
    acknowledged: u64,
}

impl Fold for WriteGap {
    fn observe(&mut self, news: &News, seen: &Observed) {
        let Some(last) = self.last else {
            self.last = matches!(news.kind, EventKind::Step { .. }).then_some(seen.now);
            return;
        };
        let operation = news.sent().and_then(|sent| sent.operation);
        self.sent += u64::from(operation.is_some_and(|it| it.is_write()));
        if let Some((_, Answer::Written { .. })) = news.answered() {
            self.acknowledged += 1;
            (self.longest, self.last) = (self.longest.max(seen.now - last), Some(seen.now));
        }
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let Some(last) = self.last.filter(|_| self.sent > 0) else {
            return Ruling::unobserved("no write was sent").into();
        };
        if self.acknowledged == 0 {
            return Ruling::failed(format_args!(
                "none of {} committed",
                counted(self.sent, "write")
            ))
            .into();
        }
        let longest = self.longest.max(seen.now - last);
        let writes = counted(self.acknowledged, "write");
        let evidence = format!("{writes} committed, with a longest gap of {}", time(longest));
        Ruling::measured(Measure::Latency(longest), evidence).into()
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::event::EventKind;

    use super::super::trace::Trace;

    fn begun() -> Trace {
        let mut run = Trace::new("expect write-gap < 1s");
        run.event(EventKind::Step { index: 0 });
        run
    }

    #[test]
    fn a_gap_counts_whether_it_has_closed_or_not() {
        begun().pass("900ms").write("a1", 1).pass("900ms").reach().holds("gap of 901ms");
        begun().pass("2s").write("a1", 1).reach().fails("gap of 2.001s");
        begun().write("a1", 1).pass("3s").reach().fails("gap of 3s");
    }

    #[test]
    fn it_needs_a_write_that_committed() {
        begun().pass("10ms").reach().fails("nothing was observed");
        begun().background("a1").pass("10ms").reach().fails("none of 1 write committed");
    }
}
