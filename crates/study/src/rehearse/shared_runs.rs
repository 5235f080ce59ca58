//! The trials of one seed. One that several steps ask for is run once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use quorumlab_judge::outcome::{RunError, RunOptions};
use quorumlab_judge::{Lab, Outcome, run};
use quorumlab_model::Plan;

type Slot = Arc<OnceLock<Result<Arc<Outcome>, RunError>>>;

pub struct SharedRuns<'a> {
    pub lab: &'a dyn Lab,
    pub seed: u64,
    slots: Mutex<BTreeMap<String, Slot>>,
}

impl<'a> SharedRuns<'a> {
    pub fn new(lab: &'a dyn Lab, seed: u64) -> Self {
        Self { lab, seed, slots: Mutex::default() }
    }

    /// `label` stands for the plan's topology.
    pub fn run(&self, label: &str, plan: &Plan) -> Result<Arc<Outcome>, RunError> {
        let steps = Vec::from_iter(plan.scenario.steps.iter().map(|step| step.value.to_string()));
        let key = format!("{label}{steps:?}{:?}", plan.settings);
        let slot =
            self.slots.lock().expect("nothing panics with it").entry(key).or_default().clone();
        let options = RunOptions { keep_going: true, ..RunOptions::default() };
        slot.get_or_init(|| run(self.lab, plan, self.seed, options).map(Arc::new)).clone()
    }

    /// How many there were, and their simulated time.
    pub fn effort(&self) -> (u64, Duration) {
        let slots = self.slots.lock().expect("nothing panics with it");
        let outcomes = slots.values().filter_map(|slot| slot.get()?.as_ref().ok());
        (outcomes.clone().count() as u64, outcomes.map(|it| it.simulated).sum())
    }
}
