//! Whether an HAProxy that closes its sessions would free the clients that a failure strands.

use std::time::Duration;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::topology::{Balancer, BalancerKind, HealthCheck};

use super::fault::Fault;
use super::result::Row;
use super::survey::{ServiceSeeds, Survey};
use crate::bench::Bench;
use crate::subject::Subject;

#[derive(Clone, Debug)]
pub struct Remedy {
    /// The workers have another proxy now, which HAProxy would replace.
    pub replaces_proxy: bool,
    pub gains: Vec<Gain>,
    pub still_unsteady: Vec<Fault>,
}

/// How long the API is unsteady after a failure.
#[derive(Clone, Debug)]
pub struct Gain {
    pub fault: Fault,
    /// `None` is for good.
    pub before: Option<Duration>,
    pub after: Duration,
}

/// It tries the failures after which the API is never steady and, for those who have HAProxy
/// already, the one after which it takes longest.
pub(super) fn remedy(
    bench: &Bench<'_>,
    subject: &Subject,
    rows: &[Row],
) -> Result<Option<Remedy>, RunError> {
    let old = subject.topology.balancer.clone().unwrap_or_default();
    let new = Balancer { check: Some(HealthCheck::Readyz), close_sessions: true, ..old.clone() };
    if old == new || old.kind == BalancerKind::Vip {
        return Ok(None);
    }
    let replaces_proxy = old.kind == BalancerKind::Local && !old.has_checks();
    let unsteady_for = |row: &Row| row.api_outage().map(|it| it.max);
    let singles = rows.iter().filter(|row| row.lone_fault().is_some());
    // No setting helps a site that reaches no API server.
    let is_stranded = |row: &&Row| !row.never_steady().is_subset(&row.cut_off_from_api(subject));
    let slowest = singles.clone().filter(|_| !replaces_proxy).max_by_key(|row| unsteady_for(row));
    let slowest = slowest.filter(|row| unsteady_for(row).is_some());
    let before = Vec::from_iter(singles.filter(is_stranded).chain(slowest));

    let mut changed = subject.clone();
    changed.topology.balancer = Some(new);
    let (seeds, prefix) = (bench.first_seed(), "closing sessions ");
    let survey = Survey {
        bench,
        subject: &changed,
        service: ServiceSeeds::only(seeds.clone()),
        seeds,
        prefix,
    };
    let after = survey.rows(before.iter().map(|row| row.faults.clone()).collect())?;
    let mut remedy = Remedy { replaces_proxy, gains: Vec::new(), still_unsteady: Vec::new() };
    for (old, new) in before.into_iter().zip(&after) {
        let (fault, before) = (old.faults[0].clone(), unsteady_for(old));
        match unsteady_for(new) {
            Some(after) if before.is_none_or(|before| 2 * after < before) => {
                remedy.gains.push(Gain { fault, before, after });
            }
            Some(_) => {}
            None => remedy.still_unsteady.push(fault),
        }
    }
    Ok((!remedy.gains.is_empty()).then_some(remedy))
}
