//! Runs several scenarios on one engine.

use std::ops::Range;

use quorumlab_etcd::Etcd;
use quorumlab_judge::Lab;
use quorumlab_model::Plan;
use quorumlab_report::Replay;
use quorumlab_report::run::Run;
use quorumlab_sim::Simulator;
use quorumlab_study::sweep::{Recording, sweep};
use rayon::prelude::*;

use crate::exit::Error;
use crate::{etcd, progress};

pub struct Job {
    pub plan: Plan,
    pub seeds: Range<u64>,
    /// Why it is not to run.
    pub skipped: Option<String>,
    /// What `run` needs beside the file and the seed, to do the same again.
    pub flags: Vec<String>,
}

/// On real etcd if that is given, and otherwise in the simulator.
pub fn run(
    real: Option<&Etcd>,
    mut jobs: Vec<Job>,
    recording: Recording,
) -> Result<Vec<Run>, Error> {
    let simulator = Simulator::default();
    let lab = real.map_or::<&dyn Lab, _>(&simulator, |etcd| etcd);
    for job in jobs.iter_mut().filter(|job| job.skipped.is_some()) {
        job.seeds.end = job.seeds.start;
    }
    let bar = progress::bar(jobs.iter().map(|job| job.seeds.end - job.seeds.start).sum(), "runs");
    let runs = jobs.into_par_iter().with_max_len(1).map(|Job { plan, seeds, skipped, flags }| {
        let first_seed = seeds.start;
        let (summary, recorded) = sweep(lab, &plan, seeds, recording, &|| bar.inc(1))?;
        let replay = Replay::new("run", &plan.scenario.source.name, flags);
        let etcd = real.map(Etcd::version);
        Ok(Run { plan, etcd, first_seed, skipped, summary, recorded, replay })
    });
    // Gathered first, so that the error reported does not depend on which thread was quicker.
    let runs: Vec<_> = runs.collect();
    drop(bar);
    real.into_iter().for_each(etcd::warn_if_busy);
    runs.into_iter().collect()
}
