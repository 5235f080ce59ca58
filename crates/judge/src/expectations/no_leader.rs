//! `no-leader in WHO for D`

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::scenario::Who;

use super::fold::{Fold, Progress, Ruling};
use super::window::end_of;
use crate::observed::{News, Observed, Transition};
use crate::words::{listed, time};

pub struct NoLeader {
    start: Duration,
    end: Duration,
    members: Vec<Name>,
    failure: Option<Ruling>,
}

impl NoLeader {
    pub fn new(among: &Who, during: Duration, seen: &Observed) -> Result<Self, Ruling> {
        let (end, members) = (end_of(during, seen)?, seen.some_members(among)?);
        let mut fold = Self { start: seen.now, end, members, failure: None };
        fold.look(seen);
        Ok(fold)
    }

    fn look(&mut self, seen: &Observed) {
        let mut claims = self.members.iter().filter_map(|it| Some((it, seen.cluster.claim(it)?)));
        if let (Some((name, claim)), None) = (claims.next(), &self.failure) {
            let (term, after) = (claim.term, time(seen.now - self.start));
            let seen = format!("{name} was leader after {after}, in term {term}");
            self.failure = Some(Ruling::failed(seen));
        }
    }
}

impl Fold for NoLeader {
    fn observe(&mut self, news: &News, seen: &Observed) {
        if news.transition == Some(Transition::Elected) {
            self.look(seen);
        }
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        if let Some(failure) = self.failure.take() {
            return failure.into();
        }
        if seen.now < self.end {
            return Progress::Watching(self.end);
        }
        let (awake, rest): (Vec<_>, Vec<_>) =
            self.members.iter().partition(|name| seen.cluster.is_awake(name));
        let parts = [("made no claim to lead", awake), ("did not run", rest)];
        let parts = parts.into_iter().filter(|(_, names)| !names.is_empty());
        let parts: Vec<_> = parts.map(|(did, names)| format!("{} {did}", listed(names))).collect();
        Ruling::held(parts.join("; ")).covering(self.members.clone()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    #[test]
    fn it_holds_once_the_whole_window_has_passed() {
        let mut run = Trace::new("expect no-leader in all for 2s");
        run.freeze("a1").reach().pass("1s").undecided().pass("1s");
        run.holds("a2, a3 made no claim to lead; a1 did not run");
    }

    #[test]
    fn the_briefest_claim_fails_it() {
        let mut run = Trace::new("expect no-leader in a2 for 2s");
        run.reach().pass("1s").lead("a2", 2).follow("a2", "a3", 3).pass("1s");
        run.fails("a2 was leader after 1s, in term 2");
        Trace::new("expect no-leader in a for 2s").reach().fails("a1 was leader after 0s");
    }

    #[test]
    fn an_empty_window_shows_nothing() {
        Trace::new("expect no-leader in a2 for 0s").reach().fails("nothing was observed");
    }
}
