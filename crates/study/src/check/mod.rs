//! Fails every member, domain, site and link in turn, and says what survives.

mod advice;
mod api_trial;
mod fault;
mod remedy;
mod require;
mod result;
mod suggest;
mod survey;
mod trial;

use std::sync::Arc;

use quorumlab_judge::outcome::RunError;
use quorumlab_model::quorum::quorum;
use quorumlab_model::topology::{Domain, Node, NodeRole};
use quorumlab_model::units::Rate;
use quorumlab_model::{InputError, Setting, Topology};

pub(crate) use self::fault::failures;
pub use self::fault::{Effect, Fault, Kind, LeaderPlace, describe};
pub use self::remedy::{Gain, Remedy};
pub use self::require::{Requirement, Shortfall};
pub use self::result::*;
pub use self::suggest::{Edit, Suggestion};
pub(crate) use self::survey::FileNames;
use self::survey::{ServiceSeeds, Survey};
pub(crate) use self::trial::at_rest;
use crate::bench::Bench;
use crate::subject::Subject;

/// The rows that `depth` may ask for. This many take minutes.
const MAX_COMBINATIONS: usize = 2_000;

/// `depth` is how many things fail at once, at most.
pub fn check(
    bench: &Bench<'_>,
    topology: &Topology,
    flags: &[Setting],
    depth: usize,
    requirements: &[Requirement],
) -> Result<Check, RunError> {
    let subject = Subject::new(topology, flags)?;
    // The probes are load enough, and an idle cluster is several times cheaper to simulate.
    let idle = subject.by_default(Setting::Writes(Rate::default()))?;
    let mut staged = with_somewhere_for_workers(idle.clone());
    let singles = Fault::all_with_api_servers(&subject);
    let bystanders = bystanders(topology, &subject);
    let mut list = combinations(&subject.topology, &singles, depth)?;
    if let Some(fault) = bystanders.first() {
        let domain = Domain { kind: topology.domains[&fault.name].kind, within: Vec::new() };
        staged.topology.domains.insert(fault.name.clone(), domain);
        list.push(vec![fault.clone()]);
    }

    let seeds = bench.seeds.clone();
    let is_gated = requirements.contains(&Requirement::Api);
    let client_seeds = if is_gated { bench.few_seeds() } else { bench.first_seed() };
    // The runs with standing clients spare the controllers, so at least one other must not.
    let without = client_seeds.end.min(bench.few_seeds().end - 1)..bench.few_seeds().end;
    let survey = Survey {
        bench,
        subject: &staged,
        seeds: seeds.clone(),
        service: Some(ServiceSeeds { with_clients: client_seeds.clone(), without }),
        prefix: "",
    };
    let mut rows = survey.rows(list)?;
    if let Some(shared) = rows.pop_if(|_| !bystanders.is_empty()) {
        // The runs have no machine for each worker, and so cannot cut some of them off.
        let unjudged = shared.cases.iter().cloned().map(|mut case| {
            case.service.iter_mut().for_each(|service| service.api = None);
            Case { sites: None, ..case }
        });
        let unjudged: Arc<[Case]> = unjudged.collect();
        let row = |fault: Fault| {
            let cases = if fault.kind.cuts_off() { &unjudged } else { &shared.cases }.clone();
            Row { faults: vec![fault], is_bystander: true, cases, ..shared.clone() }
        };
        rows.splice(singles.len()..singles.len(), bystanders.into_iter().map(row));
    }

    let quorum = quorum(subject.topology.voters().len());
    let at_rest = at_rest(bench, &idle)?;
    let is_fatal_member =
        |row: &Row| !row.survives() && row.lone_fault().is_some_and(|it| it.kind == Kind::Member);
    let spare = if rows.iter().any(is_fatal_member) {
        0
    } else {
        at_rest.always.len().saturating_sub(quorum)
    };
    Ok(Check {
        quorum,
        tolerated_failures: spare,
        assumptions: advice::assumptions(topology, &subject),
        warnings: advice::warnings(&subject, &at_rest, &rows),
        suggestions: suggest::suggestions(bench, &idle, &rows)?,
        remedy: remedy::remedy(bench, &staged, &rows)?,
        at_rest,
        health: None,
        rows,
        seeds,
        few_seeds: bench.few_seeds(),
        client_seeds,
        subject,
    })
}

/// Whether writes go on after each of these, with no look at reads or the API.
pub(crate) fn try_each(
    bench: &Bench<'_>,
    subject: &Subject,
    list: Vec<Vec<Fault>>,
) -> Result<Vec<Row>, RunError> {
    Survey { bench, subject, seeds: bench.seeds.clone(), service: None, prefix: "" }.rows(list)
}

/// Each single failure, with its outage and the API's. `prefix` begins the scenarios' names.
pub(crate) fn time_each(
    bench: &Bench<'_>,
    idle: &Subject,
    prefix: &str,
) -> Result<Vec<Row>, RunError> {
    let (subject, seeds) = (&with_somewhere_for_workers(idle.clone()), bench.seeds.clone());
    let list = Fault::all_with_api_servers(idle).into_iter().map(|fault| vec![fault]).collect();
    Survey { bench, subject, seeds, service: ServiceSeeds::only(bench.first_seed()), prefix }
        .rows(list)
}

/// As [`try_each`], on one seed.
pub(crate) fn try_each_once(
    bench: &Bench<'_>,
    subject: &Subject,
    list: Vec<Vec<Fault>>,
    prefix: &str,
) -> Result<Vec<Row>, RunError> {
    Survey { bench, subject, seeds: bench.first_seed(), service: None, prefix }.rows(list)
}

/// The smallest changes that survive more single failures.
pub(crate) fn smallest_changes(
    bench: &Bench<'_>,
    subject: &Subject,
) -> Result<Vec<Suggestion>, RunError> {
    let idle = subject.by_default(Setting::Writes(Rate::default()))?;
    let singles = Fault::all(&idle).into_iter().map(|fault| vec![fault]).collect();
    suggest::suggestions(bench, &idle, &try_each(bench, &idle, singles)?)
}

/// A scenario asks about the API from a site, so a topology with none needs one to stand in.
fn with_somewhere_for_workers(mut subject: Subject) -> Subject {
    if subject.topology.sites().is_empty() {
        let site = Some(subject.unused_name("elsewhere"));
        let worker = Node { site, roles: [NodeRole::Worker].into(), ..Node::default() };
        subject.topology.nodes.insert(subject.unused_name("worker"), worker);
    }
    subject
}

/// The domains that hold no member, API server or link. There may be one for each worker.
fn bystanders(whole: &Topology, subject: &Subject) -> Vec<Fault> {
    let is_placed = subject.unplaced_voters().is_empty();
    let left_out =
        whole.domains.iter().filter(|(name, _)| !subject.topology.domains.contains_key(*name));
    let faults =
        left_out.map(|(name, it)| Fault { kind: Kind::Domain(it.kind), name: name.clone() });
    faults.filter(|fault| is_placed || !fault.kind.needs_sites()).collect()
}

/// Each fault alone, then each set of up to `depth` in which every fault adds some harm.
fn combinations(
    topology: &Topology,
    singles: &[Fault],
    depth: usize,
) -> Result<Vec<Vec<Fault>>, InputError> {
    let mut all: Vec<_> = singles.iter().map(|fault| vec![fault.clone()]).collect();
    let mut latest = 0..all.len();
    for _ in 1..depth {
        for index in latest.clone() {
            let smaller = all[index].clone();
            for fault in singles.iter().skip_while(|it| Some(*it) != smaller.last()).skip(1) {
                let faults = [&smaller[..], std::slice::from_ref(fault)].concat();
                let effect = Effect::of(topology, &faults);
                let without =
                    |at: usize| Effect::of(topology, &[&faults[..at], &faults[at + 1..]].concat());
                if (0..faults.len()).all(|at| without(at) != effect) {
                    all.push(faults);
                }
                if all.len() > singles.len() + MAX_COMBINATIONS {
                    let cause =
                        format!("--depth {depth} gives over {MAX_COMBINATIONS} combinations");
                    return Err(InputError::new(cause).with_help("lower --depth"));
                }
            }
        }
        latest = latest.end..all.len();
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_leave_out_a_member_of_a_site_that_fails_anyway() {
        let subject = Subject::new(&Topology::shorthand(&[2, 1]), &[]).unwrap();
        let all = combinations(&subject.topology, &Fault::all(&subject), 2).unwrap();
        let names: Vec<_> = all.iter().map(|faults| describe(faults)).collect();
        assert!(names.contains(&"member a1 + site b".into()), "{names:?}");
        assert!(!names.contains(&"member a1 + site a".into()), "{names:?}");
        assert_eq!(names.len(), 6 + 15 - 3);
    }
}
