use quorumlab_judge::Spread;
use quorumlab_model::kubernetes::POD_TOLERATION;
use quorumlab_model::{Name, Settings};
use quorumlab_study::check::{Case, Fault, Gain, Remedy, Row, SiteService, Suggestion};
use serde::Serialize;

use super::answers::answers;
use super::suggestion::{assumptions, changes};
use super::{Checked, service, words};
use crate::breaches::EffortJson;
use crate::json::{self, SpreadJson, millis, spread};
use crate::version::VersionJson;

#[derive(Serialize)]
struct CheckJson<'a> {
    state: Option<&'static str>,
    down: &'a [Name],
    voters: Vec<Name>,
    learners: Vec<Name>,
    workers: usize,
    quorum: usize,
    tolerated_failures: usize,
    behaviour: &'static str,
    #[serde(flatten)]
    version: VersionJson,
    assumptions: &'a [String],
    not_modelled: &'static str,
    warnings: Vec<WarningJson<'a>>,
    failures: Vec<FailureJson<'a>>,
    answers: [AnswerJson; 4],
    suggestions: Vec<SuggestionJson<'a>>,
    api_suggestion: Option<RemedyJson<'a>>,
    requirements: Vec<RequirementJson>,
    first_seed: u64,
    seeds: u64,
    patience_ms: f64,
    #[serde(flatten)]
    effort: EffortJson<'a>,
}

#[derive(Serialize)]
struct WarningJson<'a> {
    code: &'static str,
    message: &'a str,
}

#[derive(Serialize)]
struct AnswerJson {
    question: &'static str,
    answer: String,
}

#[derive(Serialize)]
struct RequirementJson {
    kind: String,
    met: bool,
    reason: Option<String>,
}

pub fn json(checked: &Checked) -> String {
    let check = &checked.check;
    let subject = &check.subject;
    let has_sites = !subject.topology.sites().is_empty();
    let warnings =
        check.warnings.iter().map(|it| WarningJson { code: it.code, message: &it.message });
    let answers =
        answers(check).map(|it| AnswerJson { question: it.question, answer: it.lines.join(" ") });
    let requirements = checked.requirements.iter().map(|requirement| {
        let reason = words::shortfall(check, requirement);
        RequirementJson { kind: requirement.to_string(), met: reason.is_none(), reason }
    });
    json::text(CheckJson {
        state: check.health.as_ref().map(|health| health.state.as_str()),
        down: check.health.as_ref().map_or(&[], |health| &health.down),
        voters: subject.topology.voters(),
        learners: subject.topology.learners(),
        workers: subject.workers.values().sum(),
        quorum: check.quorum,
        tolerated_failures: check.tolerated_failures,
        behaviour: subject.settings.behaviour.as_str(),
        version: VersionJson::of(&subject.settings),
        assumptions: &check.assumptions,
        not_modelled: words::NOT_MODELLED,
        warnings: warnings.collect(),
        failures: check.rows.iter().map(|row| failure(row, has_sites)).collect(),
        answers,
        suggestions: check.suggestions.iter().map(|it| suggestion(it, &subject.settings)).collect(),
        api_suggestion: check.remedy.as_ref().map(remedy),
        requirements: requirements.collect(),
        first_seed: check.seeds.start,
        seeds: check.seeds.end - check.seeds.start,
        patience_ms: millis(subject.patience()),
        effort: EffortJson::new(&checked.effort),
    })
}

#[derive(Serialize)]
struct FaultJson<'a> {
    kind: &'static str,
    name: &'a Name,
}

fn faults(faults: &[Fault]) -> Vec<FaultJson<'_>> {
    faults.iter().map(|fault| FaultJson { kind: fault.kind.as_str(), name: &fault.name }).collect()
}

fn joined(faults: &[Fault], part: fn(&Fault) -> &str) -> String {
    faults.iter().map(part).collect::<Vec<_>>().join("+")
}

#[derive(Serialize)]
struct FailureJson<'a> {
    kind: String,
    name: String,
    parts: Vec<FaultJson<'a>>,
    voters_left: usize,
    survives: bool,
    disagrees: bool,
    writable: Vec<Name>,
    outage_ms: Option<SpreadJson>,
    api_up: Option<bool>,
    api_from: Option<Vec<Name>>,
    api_outage_ms: Option<SpreadJson>,
    sides: Vec<SideJson<'a>>,
}

/// Without sites, the one that stands in for the workers is not named.
fn failure(row: &Row, has_sites: bool) -> FailureJson<'_> {
    let is_up: Option<Vec<_>> =
        row.cases.iter().map(|it| Some(!it.api()?.from.always.is_empty())).collect();
    FailureJson {
        kind: joined(&row.faults, |fault| fault.kind.as_str()),
        name: joined(&row.faults, |fault| &fault.name),
        parts: faults(&row.faults),
        voters_left: row.voters_left,
        survives: row.survives(),
        disagrees: row.disagrees(),
        writable: row.writable(),
        outage_ms: row.outage().map(spread),
        api_up: is_up.map(|cases| cases.into_iter().all(|is_up| is_up)),
        api_from: row.api_from().filter(|_| has_sites),
        api_outage_ms: row.api_outage().map(spread),
        sides: row.cases.iter().map(|case| side(case, has_sites)).collect(),
    }
}

#[derive(Serialize)]
struct SideJson<'a> {
    leader_side: Option<&'a Name>,
    leader_among: &'a [Name],
    leader_placed: bool,
    resumed_seeds: usize,
    writable: &'a [Name],
    outage_ms: Option<SpreadJson>,
    step_down_ms: Option<SpreadJson>,
    readable: Option<&'a [Name]>,
    stale_readable: Option<&'a [Name]>,
    api_from: Option<&'a [Name]>,
    controller_restarts: Option<u64>,
    sites: Option<Vec<SiteJson<'a>>>,
    scenario: &'a str,
}

#[derive(Serialize)]
struct SiteJson<'a> {
    name: Option<&'a Name>,
    reaches_quorum: bool,
    api_outage_ms: Option<SpreadJson>,
    not_ready_ms: Option<f64>,
    evicted_ms: Option<f64>,
}

fn site(found: &SiteService, has_sites: bool) -> SiteJson<'_> {
    SiteJson {
        name: has_sites.then_some(&found.site),
        reaches_quorum: found.reaches_quorum,
        api_outage_ms: found.outages.clone().and_then(Spread::of).map(spread),
        not_ready_ms: found.not_ready.map(|it| millis(it.after)),
        evicted_ms: found
            .not_ready
            .filter(|it| it.lasts)
            .map(|it| millis(it.after + POD_TOLERATION)),
    }
}

fn side(case: &Case, has_sites: bool) -> SideJson<'_> {
    let service = case.service.as_ref();
    SideJson {
        leader_side: case.leader.side.as_ref(),
        leader_among: &case.leader.among,
        leader_placed: case.leader_placed,
        resumed_seeds: case.outages.len(),
        writable: &case.writes.always,
        outage_ms: case.outage().map(spread),
        step_down_ms: case.step_down.map(spread),
        readable: service.map(|it| &*it.reads.always),
        stale_readable: service.map(|it| &*it.stale_reads.always),
        api_from: case.api().filter(|_| has_sites).map(|it| &*it.from.always),
        controller_restarts: case.api().map(|it| it.controller_restarts),
        sites: case.sites.as_ref().map(|all| all.iter().map(|it| site(it, has_sites)).collect()),
        scenario: &case.scenario.source.name,
    }
}

#[derive(Serialize)]
pub(crate) struct SuggestionJson<'a> {
    changes: Vec<String>,
    assumptions: Vec<String>,
    survives: Vec<FaultJson<'a>>,
    still_fatal: Vec<FaultJson<'a>>,
}

pub(crate) fn suggestion<'a>(
    suggestion: &'a Suggestion,
    settings: &Settings,
) -> SuggestionJson<'a> {
    SuggestionJson {
        changes: changes(suggestion),
        assumptions: assumptions(suggestion, settings),
        survives: faults(&suggestion.survives),
        still_fatal: faults(&suggestion.still_fatal),
    }
}

#[derive(Serialize)]
struct RemedyJson<'a> {
    change: String,
    gains: Vec<GainJson<'a>>,
    still_unsteady: Vec<FaultJson<'a>>,
}

#[derive(Serialize)]
struct GainJson<'a> {
    kind: &'static str,
    name: &'a Name,
    before_ms: Option<f64>,
    after_ms: f64,
}

fn remedy(remedy: &Remedy) -> RemedyJson<'_> {
    let gains = remedy.gains.iter().map(|Gain { fault, before, after }| GainJson {
        kind: fault.kind.as_str(),
        name: &fault.name,
        before_ms: before.map(millis),
        after_ms: millis(*after),
    });
    RemedyJson {
        change: service::remedy_change(remedy),
        gains: gains.collect(),
        still_unsteady: faults(&remedy.still_unsteady),
    }
}
