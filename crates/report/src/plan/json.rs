use quorumlab_model::Name;
use quorumlab_study::plan::Planned;
use serde::Serialize;

use super::words;
use crate::check::json::{SuggestionJson, suggestion};
use crate::procedure::{self, RunbookJson};
use crate::rehearse::json::{HazardJson, RehearsalJson, fields};
use crate::rehearse::words::kind_and_name;

#[derive(Serialize)]
struct PlanJson<'a> {
    possible: bool,
    summary: String,
    exposure: Vec<&'a Name>,
    together: Vec<TogetherJson<'a>>,
    suggestions: Vec<SuggestionJson<'a>>,
    remedy: Option<String>,
    scenario: Option<String>,
    runbook: Option<RunbookJson<'a>>,
    #[serde(flatten)]
    rehearsal: RehearsalJson<'a>,
}

#[derive(Serialize)]
struct TogetherJson<'a> {
    name: &'a Name,
    with_any_one_of: Vec<&'a Name>,
}

pub fn json(planned: &Planned) -> String {
    let (possible, settings) = (planned.is_possible(), &planned.subject.settings);
    let mut rehearsal = fields(&planned.plan, &planned.rehearsal);
    rehearsal.assumptions.extend(planned.assumptions.iter().cloned());
    let own = planned.warnings.iter().map(|it| HazardJson {
        line: 0,
        code: it.code,
        message: it.message.clone(),
    });
    rehearsal.warnings.splice(..0, own);
    let together = planned.together.iter().map(|(fault, others)| TogetherJson {
        name: &fault.name,
        with_any_one_of: others.iter().map(|it| &it.name).collect(),
    });
    crate::json::text(PlanJson {
        possible,
        summary: words::summary(planned),
        exposure: words::exposure(planned).into_iter().map(|it| kind_and_name(it).1).collect(),
        together: together.collect(),
        suggestions: planned.suggestions.iter().map(|it| suggestion(it, settings)).collect(),
        remedy: words::remedy(planned),
        scenario: possible.then(|| planned.plan.scenario.to_string()),
        runbook: possible.then(|| procedure::json(&planned.runbook)),
        rehearsal,
    })
}
