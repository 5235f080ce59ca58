//! Many seeds of one scenario, and a recording of the one worth showing.

use std::ops::Range;
use std::time::Duration;

use quorumlab_judge::outcome::{RECORD_LESS, RECORDED_EVENTS, RunError, RunOptions};
use quorumlab_judge::{Lab, Outcome, Summary, record, run_seeds};
use quorumlab_model::limits::at_most;
use quorumlab_model::{InputError, Plan};
use rayon::prelude::*;

/// A recording of this many events takes about 100 MB.
const EVENTS_HELD: f64 = 1e6;
const LIVE_AT_ONCE: usize = 64;

/// When to keep the events of the first failing seed, or else of the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recording {
    Never,
    /// Of a failure that fits in memory; with `lone_pass`, also of a single seed that passed.
    IfShort {
        lone_pass: bool,
    },
    /// A run that is too long for this is refused.
    Always,
    /// For a lab whose runs cannot be repeated: each is recorded as it goes.
    Live,
}

/// Seeds run unrecorded, and the one to show runs again.
pub fn sweep(
    lab: &dyn Lab,
    plan: &Plan,
    seeds: Range<u64>,
    recording: Recording,
    on_seed_done: &(dyn Fn() + Sync),
) -> Result<(Summary, Option<Outcome>), RunError> {
    if recording == Recording::Live || seeds.is_empty() {
        let (mut summary, mut first) = (Summary::new(plan), None);
        // Only so many recordings are in memory at once.
        for start in seeds.clone().step_by(LIVE_AT_ONCE) {
            let batch: Vec<u64> = (start..seeds.end).take(LIVE_AT_ONCE).collect();
            let runs = batch.into_par_iter().with_max_len(1);
            let runs = runs.map(|seed| record(lab, plan, seed).inspect(|_| on_seed_done()));
            for outcome in runs.collect::<Result<Vec<_>, _>>()? {
                first.get_or_insert_with(|| outcome.clone());
                summary.add(outcome);
            }
        }
        let shown = summary.first_failure.clone().or(first);
        return Ok((summary, shown));
    }

    if recording == Recording::Always {
        check_traceable(plan)?;
    }
    let first_seed = plan.settings.seed.unwrap_or(seeds.start);
    let summary = run_seeds(lab, plan, seeds, RunOptions::default(), on_seed_done)?;
    let failure = summary.first_failure.as_ref();
    let seed = failure.map_or(first_seed, |outcome| outcome.seed);
    let recorded = match recording {
        Recording::Never => None,
        Recording::IfShort { lone_pass } => {
            let lasts = failure.map_or(summary.simulated, |outcome| outcome.simulated);
            let wanted = failure.is_some() || lone_pass && summary.seeds == 1;
            // Probes can make it longer than it looked, and the verdict stands without it.
            (wanted && events_in(plan, lasts) <= EVENTS_HELD)
                .then(|| record(lab, plan, seed).ok())
                .flatten()
        }
        Recording::Always | Recording::Live => Some(record(lab, plan, seed)?),
    };
    Ok((summary, recorded))
}

/// Refuses at once what would only outgrow its recording after every seed has run.
fn check_traceable(plan: &Plan) -> Result<(), InputError> {
    let events = events_in(plan, plan.fixed_time()) as usize;
    let what = format!("events in a trace of {}, roughly", plan.scenario.source.name);
    at_most(&what, events, RECORDED_EVENTS).map(drop).map_err(|it| it.with_help(RECORD_LESS))
}

/// A rough count: each member has about three events for a heartbeat, and eight for a request.
fn events_in(plan: &Plan, simulated: Duration) -> f64 {
    let times =
        |interval: Option<Duration>| interval.map_or(0.0, |it| simulated.div_duration_f64(it));
    let settings = &plan.settings;
    let requests = times(settings.writes.interval()) + times(settings.shared_requests.interval());
    let each = 3.0 * times(Some(settings.heartbeat)) + 8.0 * requests;
    each * plan.topology.members().len() as f64
}
