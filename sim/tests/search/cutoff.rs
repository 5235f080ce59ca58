//! A search that is interrupted at a chosen moment.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use quorumlab_judge::{Engine, EngineError, Lab, Setup};
use quorumlab_model::Setting;
use quorumlab_model::settings::Defect;
use quorumlab_search::{Exploration, Failure, Finding, Search, Space, Watcher};
use quorumlab_sim::Simulator;

/// Interrupts once a run has been opened, and so before any time has passed in it.
#[derive(Default)]
struct Interrupter {
    /// How many runs may finish first, from the start or from when shrinking begins.
    runs_left: AtomicU64,
    counting: AtomicBool,
    flag: Arc<AtomicBool>,
    told_of_cut: AtomicBool,
}

impl Lab for Interrupter {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        if self.counting.load(SeqCst) && self.runs_left.fetch_sub(1, SeqCst) == 0 {
            self.flag.store(true, SeqCst);
        }
        Simulator::default().open(setup)
    }
}

impl Watcher for Interrupter {
    fn shrinking(&self, _: &Failure) {
        self.counting.store(true, SeqCst);
    }

    fn shrinking_cut_off(&self, _: &Finding) {
        self.told_of_cut.store(true, SeqCst);
    }

    fn interrupt(&self) -> Arc<AtomicBool> {
        self.flag.clone()
    }
}

#[test]
fn a_case_that_is_cut_off_counts_for_nothing() {
    let lab = Interrupter { counting: true.into(), ..Interrupter::default() };
    let search = Search { seeds: 0..1, ..Search::default() };
    let Exploration { cases, simulated, coverage, finding, .. } =
        search.run_watched(&lab, &lab).unwrap();
    assert_eq!((cases, coverage.reached.elections), (0, 0));
    assert!(simulated.is_zero() && finding.is_none());
}

#[test]
fn a_finding_outlasts_a_cut_at_any_point_of_shrinking() {
    let space = Space { settings: vec![Setting::Defect(Defect::EarlyFlush)], ..Space::default() };
    let search = Search { space, ..Search::default() };
    for runs in [0, 1, 2] {
        let lab = Interrupter { runs_left: runs.into(), ..Interrupter::default() };
        let finding = search.run_watched(&lab, &lab).unwrap().finding.unwrap();
        assert!(lab.told_of_cut.load(SeqCst));
        assert!(runs > 1 || finding.steps == finding.steps_found, "{finding:?}");
        let plan =
            quorumlab_model::Plan::self_contained(&finding.scenario.to_string(), &[]).unwrap();
        let replay = quorumlab_judge::run(
            &Simulator::default(),
            &plan,
            plan.settings.seed.unwrap(),
            Default::default(),
        );
        assert_eq!(replay.unwrap().violations[0].invariant, finding.failure.property);
    }
}
