use quorumlab_study::check::{Case, Fault, Row, Suggestion};
use serde_json::{Value, json};

use super::answers::answers;
use super::{Checked, words};
use crate::breaches;
use crate::json::{millis, spread};

pub fn json(checked: &Checked) -> String {
    let check = &checked.check;
    let subject = &check.subject;
    let has_sites = !subject.topology.sites().is_empty();
    let warnings =
        check.warnings.iter().map(|it| json!({ "code": it.code, "message": it.message }));
    let answers =
        answers(check).map(|it| json!({ "question": it.question, "answer": it.lines.join(" ") }));
    let requirements = checked.requirements.iter().map(|&requirement| {
        let why = words::shortfall(check, requirement);
        json!({ "kind": requirement.to_string(), "met": why.is_none(), "reason": why })
    });
    let fields = json!({
        "voters": subject.topology.voters(),
        "learners": subject.topology.learners(),
        "workers": subject.workers.values().sum::<usize>(),
        "quorum": check.quorum,
        "tolerated_failures": check.tolerated_failures,
        "behaviour": subject.settings.behaviour.as_str(),
        "assumptions": check.assumptions,
        "not_modelled": words::NOT_MODELLED,
        "warnings": Value::from_iter(warnings),
        "failures": Value::from_iter(check.rows.iter().map(|row| failure(row, has_sites))),
        "answers": answers,
        "suggestions": Value::from_iter(check.suggestions.iter().map(suggestion)),
        "requirements": Value::from_iter(requirements),
        "first_seed": check.seeds.start,
        "seeds": check.seeds.end - check.seeds.start,
        "patience_ms": millis(subject.patience()),
    });
    breaches::document(fields, &checked.effort)
}

fn joined(faults: &[Fault], part: fn(&Fault) -> &str) -> String {
    faults.iter().map(part).collect::<Vec<_>>().join("+")
}

fn faults(faults: &[Fault]) -> Value {
    faults.iter().map(|fault| json!({ "kind": fault.kind.as_str(), "name": fault.name })).collect()
}

/// Without sites, the one that stands in for the workers is not named.
fn failure(row: &Row, has_sites: bool) -> Value {
    let is_up: Option<Vec<_>> =
        row.cases.iter().map(|it| Some(!it.api()?.from.always.is_empty())).collect();
    json!({
        "kind": joined(&row.faults, |fault| fault.kind.as_str()),
        "name": joined(&row.faults, |fault| &fault.name),
        "parts": faults(&row.faults),
        "voters_left": row.voters_left,
        "survives": row.survives(),
        "disagrees": row.disagrees(),
        "writable": row.writable(),
        "outage_ms": row.outage().map(spread),
        "api_up": is_up.map(|cases| cases.into_iter().all(|is_up| is_up)),
        "api_from": row.api_from().filter(|_| has_sites),
        "sides": Value::from_iter(row.cases.iter().map(|case| side(case, has_sites))),
    })
}

fn side(case: &Case, has_sites: bool) -> Value {
    let service = case.service.as_ref();
    json!({
        "leader_side": case.leader.side,
        "leader_among": case.leader.among,
        "leader_placed": case.leader_placed,
        "resumed_seeds": case.outages.len(),
        "writable": case.writes.always,
        "outage_ms": case.outage().map(spread),
        "step_down_ms": case.step_down.map(spread),
        "readable": service.map(|it| &it.reads.always),
        "stale_readable": service.map(|it| &it.stale_reads.always),
        "api_from": case.api().filter(|_| has_sites).map(|it| &it.from.always),
        "controller_restarts": case.api().map(|it| it.controller_restarts),
        "scenario": &*case.scenario.source.name,
    })
}

fn suggestion(suggestion: &Suggestion) -> Value {
    json!({
        "changes": Value::from_iter(suggestion.edits.iter().map(words::edit)),
        "survives": faults(&suggestion.survives),
        "still_fatal": faults(&suggestion.still_fatal),
    })
}
