//! Ends a case in the middle, once the search is out of time or interrupted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use quorumlab_judge::outcome::RunError;
use quorumlab_judge::{EngineError, GuardedLab, Lab};
use quorumlab_model::Plan;

use crate::trial::Trial;

/// When a search must end. Once it is reached, it stays so.
#[derive(Clone)]
pub(crate) struct Cutoff {
    deadline: Option<Instant>,
    interrupt: Arc<AtomicBool>,
}

impl Cutoff {
    pub fn new(time: Option<Duration>, interrupt: Arc<AtomicBool>) -> Self {
        Self { deadline: time.and_then(|time| Instant::now().checked_add(time)), interrupt }
    }

    pub fn is_reached(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|it| Instant::now() >= it)
    }

    /// `None` if the trial was cut off. It then shows nothing, good or bad.
    pub fn run(&self, lab: &dyn Lab, plan: &Plan, seed: u64) -> Option<Result<Trial, RunError>> {
        if self.is_reached() {
            return None;
        }
        let cut_off = || EngineError::Failed("the search was cut off".into());
        let cutoff = self.clone();
        let guard = move |_, _| if cutoff.is_reached() { Err(cut_off()) } else { Ok(()) };
        let result = Trial::run(&GuardedLab { lab, guard }, plan, seed);
        (!matches!(&result, Err(RunError::Engine(error)) if *error == cut_off())).then_some(result)
    }
}
