//! Runs several scenarios on one engine.

use std::ops::Range;

use quorumlab_judge::Lab;
use quorumlab_model::Plan;
use quorumlab_model::settings::EtcdVersion;
use quorumlab_report::Replay;
use quorumlab_report::run::Run;
use quorumlab_study::sweep::{Recording, sweep};
use rayon::prelude::*;

use crate::exit::Error;
use crate::progress;

pub struct Batch<'a> {
    pub lab: &'a dyn Lab,
    /// The lab's version, if it is real etcd.
    pub etcd: Option<EtcdVersion>,
    pub recording: Recording,
}

pub struct Job {
    pub plan: Plan,
    pub seeds: Range<u64>,
    /// Why it is not to run.
    pub skipped: Option<String>,
    /// What `run` needs beside the file and the seed, to do the same again.
    pub flags: Vec<String>,
}

impl Batch<'_> {
    pub fn run(&self, mut jobs: Vec<Job>) -> Result<Vec<Run>, Error> {
        for job in jobs.iter_mut().filter(|job| job.skipped.is_some()) {
            job.seeds.end = job.seeds.start;
        }
        let bar =
            progress::bar(jobs.iter().map(|job| job.seeds.end - job.seeds.start).sum(), "runs");
        let runs =
            jobs.into_par_iter().with_max_len(1).map(|Job { plan, seeds, skipped, flags }| {
                let first_seed = seeds.start;
                let (summary, recorded) =
                    sweep(self.lab, &plan, seeds, self.recording, &|| bar.inc(1))?;
                let replay = Replay::new("run", &plan.scenario.source.name, flags);
                Ok(Run { plan, etcd: self.etcd, first_seed, skipped, summary, recorded, replay })
            });
        // Gathered first, so that the error reported does not depend on which thread was quicker.
        runs.collect::<Vec<_>>().into_iter().collect()
    }
}
