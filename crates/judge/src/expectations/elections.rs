//! The metric `elections`

use std::time::Duration;

use quorumlab_model::Name;

use super::fold::{Fold, LastAction, Progress, Ruling};
use crate::observed::{News, Observed, Transition};
use crate::outcome::Measure;
use crate::words::{counted, time};

pub struct Elections {
    start: Duration,
    count: u64,
    last_winner: Option<Name>,
}

impl Elections {
    pub fn new(action: &LastAction) -> Self {
        Self { start: action.at, count: 0, last_winner: None }
    }
}

impl Fold for Elections {
    fn observe(&mut self, news: &News, _seen: &Observed) {
        if news.transition == Some(Transition::Elected) {
            self.count += 1;
            self.last_winner = news.report().map(|(node, _)| node.clone());
        }
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        if seen.now == self.start {
            return Ruling::unobserved("no time has passed since the last action").into();
        }
        let outcome = match &self.last_winner {
            Some(winner) => format!("{winner} won the last"),
            None => seen.cluster.leadership(),
        };
        let (elections, watched) = (counted(self.count, "election"), time(seen.now - self.start));
        Ruling::measured(Measure::Count(self.count), format!("{elections} in {watched}; {outcome}"))
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    const LINE: &str = "expect elections = 0";

    #[test]
    fn each_new_claim_counts_once() {
        Trace::new(LINE)
            .pass("3s")
            .lead("a1", 1)
            .reach()
            .holds("0 elections in 3s; the leader is a1");
        Trace::new(LINE).pass("3s").lead("a2", 2).lead("a2", 2).reach().fails("1 election in 3s");
    }

    #[test]
    fn no_time_shows_nothing() {
        Trace::new(LINE).reach().fails("nothing was observed");
    }
}
