//! The metric `controller-restarts`

use std::time::Duration;

use quorumlab_model::event::EventKind;

use super::fold::{Fold, LastAction, Progress, Ruling};
use crate::observed::{News, Observed};
use crate::outcome::Measure;
use crate::words::{counted, time};

pub struct ControllerRestarts {
    start: Duration,
    count: u64,
}

impl ControllerRestarts {
    pub fn new(action: &LastAction) -> Self {
        Self { start: action.at, count: 0 }
    }
}

impl Fold for ControllerRestarts {
    fn observe(&mut self, news: &News, _seen: &Observed) {
        self.count += u64::from(matches!(news.kind, EventKind::ControllersRestarted { .. }));
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        // Only an action switches a machine, so these have had power all along.
        let machines = seen.inventory.running_api_servers().count() as u64;
        if seen.now == self.start {
            return Ruling::unobserved("no time has passed since the last action").into();
        }
        if machines == 0 {
            return Ruling::unobserved("no machine is running the controllers").into();
        }
        let (restarts, machines) = (counted(self.count, "restart"), counted(machines, "machine"));
        let evidence = format!(
            "{restarts} in {}, with controllers on {machines}",
            time(seen.now - self.start)
        );
        Ruling::measured(Measure::Count(self.count), evidence).into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;
    use super::*;

    const LINE: &str = "expect controller-restarts = 0";

    #[test]
    fn each_lost_lease_counts() {
        Trace::new(LINE)
            .pass("20s")
            .reach()
            .holds("0 restarts in 20s, with controllers on 3 machines");
        let restart = EventKind::ControllersRestarted { node: "a1".into() };
        Trace::new(LINE).pass("20s").event(restart).reach().fails("1 restart in 20s");
    }

    #[test]
    fn no_time_and_no_controllers_show_nothing() {
        Trace::new(LINE).reach().fails("nothing was observed");
        Trace::new(LINE).power_cut("a1 a2 a3").pass("20s").reach().fails("nothing was observed");
    }
}
