//! Weighs layouts against each other: what each survives, how quick it is, and how often it is down.

mod availability;
mod downtime;
mod latency;

use quorumlab_judge::Spread;
use quorumlab_judge::outcome::RunError;
use quorumlab_model::units::Rate;
use quorumlab_model::{InputError, Setting, Topology, limits};
use rayon::prelude::*;

pub use self::availability::Availabilities;
use self::downtime::Model;
pub use self::downtime::{Cause, Downtime};
pub use self::latency::Latency;
use crate::bench::Bench;
use crate::check::{Fault, Row, at_rest, time_each, try_each_once};
use crate::subject::Subject;

const MAX_LAYOUTS: usize = 12;
const MAX_VOTERS: usize = 15;
const MAX_PARTS: usize = 100;
/// How many of the likeliest pairs of failures are run.
const PAIRS_RUN: usize = 40;

pub struct Layout {
    pub name: String,
    pub subject: Subject,
    /// One for each single failure.
    pub rows: Vec<Row>,
    pub pairs_run: usize,
    pub latencies: Vec<Latency>,
    pub downtime: Downtime,
}

impl Layout {
    /// Of the single failure that writes take longest to recover from.
    pub fn failover(&self) -> Option<Spread> {
        self.rows.iter().filter_map(Row::outage).max_by_key(|it| (it.median, it.max))
    }

    /// The same for the API, among the failures after which it becomes steady.
    pub fn api_outage(&self) -> Option<Spread> {
        self.rows.iter().filter_map(Row::api_outage).max_by_key(|it| (it.median, it.max))
    }
}

pub fn layouts(
    bench: &Bench<'_>,
    candidates: &[(String, Topology)],
    availabilities: &Availabilities,
    flags: &[Setting],
) -> Result<Vec<Layout>, RunError> {
    limits::at_most("layouts", candidates.len(), MAX_LAYOUTS)?;
    let subjects = candidates.iter().map(|(name, topology)| subject(name, topology, flags));
    let subjects = subjects.collect::<Result<Vec<_>, _>>()?;
    availabilities.check(&Vec::from_iter(subjects.iter().flat_map(Fault::all)))?;
    let each = subjects.into_par_iter().zip(candidates).enumerate().map(
        |(place, (subject, (name, _)))| {
            weigh(bench, name, subject, availabilities, &format!("layout {} ", place + 1))
        },
    );
    // Gathered first, so that an error does not depend on which thread was quicker.
    each.collect::<Vec<_>>().into_iter().collect()
}

fn subject(name: &str, topology: &Topology, flags: &[Setting]) -> Result<Subject, InputError> {
    limits::at_most(&format!("voters in {name}"), topology.voters().len(), MAX_VOTERS)?;
    let subject = Subject::new(topology, flags)?;
    let parts = Fault::all(&subject).len();
    limits::at_most(&format!("members, sites, links and domains in {name}"), parts, MAX_PARTS)?;
    Ok(subject)
}

fn weigh(
    bench: &Bench<'_>,
    name: &str,
    subject: Subject,
    availabilities: &Availabilities,
    prefix: &str,
) -> Result<Layout, RunError> {
    let idle = subject.by_default(Setting::Writes(Rate::default()))?;
    let parts =
        Fault::all(&subject).into_iter().map(|it| (it.clone(), 1.0 - availabilities.of(&it)));
    let mut model = Model::new(&subject.topology, parts);
    let stopping = |model: &Model, rows: &[Row]| {
        Vec::from_iter(
            rows.iter().filter(|row| !row.survives()).filter_map(|row| model.set(&row.faults)),
        )
    };
    let rows = time_each(bench, &idle, prefix)?;
    model.stopping = stopping(&model, &rows);
    if !at_rest(bench, &idle)?.is_any() {
        model.stopping.push(0);
    }
    let pairs = model.open_pairs().into_iter().take(PAIRS_RUN).map(|pair| model.faults(pair));
    let pairs = try_each_once(bench, &idle, pairs.collect(), prefix)?;
    model.stopping.extend(stopping(&model, &pairs));
    Ok(Layout {
        name: name.into(),
        latencies: latency::latencies(bench, &subject, prefix)?,
        downtime: model.downtime(),
        pairs_run: pairs.len(),
        subject,
        rows,
    })
}
