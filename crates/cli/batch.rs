//! Runs several scenarios on one engine.

use std::ops::Range;

use indicatif::ProgressBar;
use quorumlab_etcd::Etcd;
use quorumlab_judge::{Lab, RunError};
use quorumlab_model::Plan;
use quorumlab_report::Replay;
use quorumlab_report::run::Run;
use quorumlab_sim::Simulator;
use quorumlab_study::sweep::{Recording, sweep};
use rayon::prelude::*;

use crate::exit::Error;
use crate::{etcd, output, progress};

pub struct Job {
    pub plan: Plan,
    pub seeds: Range<u64>,
    /// Why it is not to run.
    pub skipped: Option<String>,
    pub replay: Replay,
}

impl Job {
    pub fn runs(&self) -> u64 {
        if self.skipped.is_some() { 0 } else { self.seeds.end - self.seeds.start }
    }

    /// On real etcd if that is given, and otherwise in the simulator.
    pub fn run(
        &self,
        real: Option<&Etcd>,
        recording: Recording,
        bar: &ProgressBar,
    ) -> Result<Run, RunError> {
        let simulator = Simulator::default();
        let lab = real.map_or::<&dyn Lab, _>(&simulator, |etcd| etcd);
        let (mut plan, first_seed) = (self.plan.clone(), self.seeds.start);
        if let Some(etcd) = real {
            (plan.settings.etcd_version, plan.settings.etcd_version_given) = (etcd.version(), true);
        }
        let seeds = first_seed..first_seed + self.runs();
        let (summary, recorded) =
            sweep(&progress::Timed::new(lab, bar), &plan, seeds, recording, &|| bar.inc(1))?;
        let (skipped, replay) = (self.skipped.clone(), self.replay.clone());
        let etcd = real.map(Etcd::version);
        Ok(Run { plan, etcd, first_seed, skipped, summary, recorded, replay })
    }
}

pub fn run(real: Option<&Etcd>, jobs: Vec<Job>, recording: Recording) -> Result<Vec<Run>, Error> {
    let bar = progress::bar(jobs.iter().map(Job::runs).sum(), "runs");
    let runs = jobs.into_par_iter().with_max_len(1).map(|job| Ok(job.run(real, recording, &bar)?));
    // Gathered first, so that the error reported does not depend on which thread was quicker.
    let runs: Vec<_> = runs.collect();
    drop(bar);
    real.and_then(etcd::busy_warning).inspect(|warning| output::warn(warning));
    runs.into_iter().collect()
}
