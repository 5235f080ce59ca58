//! Many seeds of one scenario, and a recording of the one worth showing.

use std::ops::Range;
use std::time::Duration;

use quorumlab_judge::outcome::{RunError, RunOptions};
use quorumlab_judge::{Lab, Outcome, Summary, run, run_seeds};
use quorumlab_model::scenario::Step;
use quorumlab_model::{InputError, Plan};
use rayon::prelude::*;

/// A recording of this many events takes about 100 MB.
const EVENTS_HELD: f64 = 1e6;
/// The most that is recorded on request.
const EVENTS_TRACED: f64 = 1e7;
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
    let record = |seed| run(lab, plan, seed, RunOptions { record: true, ..RunOptions::default() });
    if recording == Recording::Live || seeds.is_empty() {
        let (mut summary, mut first) = (Summary::new(plan), None);
        // Only so many recordings are in memory at once.
        for start in seeds.clone().step_by(LIVE_AT_ONCE) {
            let batch: Vec<u64> = (start..seeds.end).take(LIVE_AT_ONCE).collect();
            let runs = batch.into_par_iter().with_max_len(1);
            let runs = runs.map(|seed| record(seed).inspect(|_| on_seed_done()));
            for outcome in runs.collect::<Result<Vec<_>, _>>()? {
                first.get_or_insert_with(|| outcome.clone());
                summary.add(outcome);
            }
        }
        let shown = summary.first_failure.clone().or(first);
        return Ok((summary, shown));
    }

    if recording == Recording::Always {
        check_traceable(plan, time_waited(plan))?;
    }
    let first_seed = plan.settings.seed.unwrap_or(seeds.start);
    let summary = run_seeds(lab, plan, seeds, RunOptions::default(), on_seed_done)?;
    let failure = summary.first_failure.as_ref();
    let lasts = failure.map_or(summary.simulated.div_f64(summary.seeds as f64), |it| it.simulated);
    let wanted = match recording {
        Recording::Never => false,
        Recording::IfShort { lone_pass } => {
            (failure.is_some() || lone_pass && summary.seeds == 1)
                && events_in(plan, lasts) <= EVENTS_HELD
        }
        Recording::Always | Recording::Live => check_traceable(plan, lasts).map(|()| true)?,
    };
    let seed = failure.map_or(first_seed, |outcome| outcome.seed);
    let recorded = wanted.then(|| record(seed)).transpose()?;
    Ok((summary, recorded))
}

/// The least that a whole run takes, which is known before it starts.
fn time_waited(plan: &Plan) -> Duration {
    let waits = plan.scenario.steps.iter().filter_map(|step| match step.value {
        Step::Wait(span) => Some(span.resolve(plan.settings.election)),
        _ => None,
    });
    waits.sum()
}

fn check_traceable(plan: &Plan, simulated: Duration) -> Result<(), InputError> {
    let events = events_in(plan, simulated);
    if events <= EVENTS_TRACED {
        return Ok(());
    }
    let [millions, limit] = [events, EVENTS_TRACED].map(|count| (count / 1e6).ceil());
    let message = format!(
        "a trace of {} would hold about {millions} million events, over the limit of {limit} million",
        plan.scenario.source.name
    );
    Err(InputError::new(message).with_help("wait less, or lower `writes`"))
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
