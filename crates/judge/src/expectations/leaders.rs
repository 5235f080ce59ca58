//! The metric `leaders`

use std::time::Duration;

use quorumlab_model::Name;

use super::fold::{Fold, Progress, Ruling};
use crate::observed::{News, Observed};
use crate::outcome::Measure;
use crate::words::listed;

/// Only claims that stand together at the end of an instant count, since the order of the reports
/// within one means nothing.
#[derive(Default)]
pub struct Leaders {
    most: Vec<(Name, u64)>,
    latest: (Duration, Vec<(Name, u64)>),
}

impl Leaders {
    fn end_instant(&mut self) {
        if self.latest.1.len() > self.most.len() {
            self.most.clone_from(&self.latest.1);
        }
    }
}

impl Fold for Leaders {
    fn observe(&mut self, _news: &News, seen: &Observed) {
        if seen.now > self.latest.0 {
            self.end_instant();
        }
        let claim = |name: &Name| Some((name.clone(), seen.cluster.claim(name)?.term));
        self.latest = (seen.now, seen.cluster.claimants().filter_map(claim).collect());
    }

    fn progress(&mut self, _seen: &Observed) -> Progress {
        self.end_instant();
        let evidence = match self.most.as_slice() {
            [] => return Ruling::unobserved("no member has ever led").into(),
            [_] => "no two members claimed to lead at once".to_owned(),
            all => {
                let terms = Vec::from_iter(all.iter().map(|(_, term)| term.to_string())).join(", ");
                let names = listed(all.iter().map(|(name, _)| name));
                format!("{names} claimed to lead at once, in terms {terms}")
            }
        };
        Ruling::measured(Measure::Count(self.most.len() as u64), evidence).into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    #[test]
    fn two_claims_count_if_they_stand_together() {
        let mut run = Trace::new("expect leaders = 1");
        run.lead("a2", 2).pass("1ms").follow("a1", "a2", 2).pass("1s").reach();
        run.fails("a1, a2 claimed to lead at once, in terms 1, 2");
    }

    #[test]
    fn a_frozen_member_claims_nothing_and_an_instant_has_no_order() {
        let expect = || Trace::new("expect leaders >= 2");
        expect().freeze("a1").lead("a2", 2).pass("1s").reach().fails("no two members");
        expect().lead("a2", 2).follow("a1", "a2", 2).pass("1s").reach().fails("no two members");
    }
}
