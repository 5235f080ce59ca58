//! The steps that ran, each with what came of it.

use std::collections::BTreeMap;

use quorumlab_judge::Outcome;
use quorumlab_judge::explain::Explanations;
use quorumlab_judge::outcome::{Measure, StepOutcome, Verdict};
use quorumlab_model::request::RequestId;
use quorumlab_model::{Plan, scenario};
use quorumlab_report::text::duration;
use serde::Serialize;

use super::clock::{Clock, Time};
use super::requests::Exchange;
use super::stories::{Stories, StoryId};

#[derive(Serialize)]
pub struct Step {
    line: usize,
    kind: &'static str,
    text: String,
    started: Time,
    finished: Time,
    decided: Time,
    ok: bool,
    result: Option<String>,
    story: StoryId,
}

pub fn steps(
    plan: &Plan,
    outcome: &Outcome,
    exchanges: &BTreeMap<RequestId, Exchange>,
    why: &Explanations,
    stories: &mut Stories,
) -> Vec<Step> {
    let clock = Clock::of(outcome);
    let ran = Vec::from_iter(outcome.steps.iter().chain(&outcome.interrupted));
    let each = plan.scenario.steps.iter().zip(&ran).enumerate().map(|(index, (step, done))| {
        let (kind, text) = match &step.value {
            scenario::Step::Say(words) => ("say", words.clone()),
            other @ scenario::Step::Let { .. } => ("let", other.to_string()),
            scenario::Step::Act(action) | scenario::Step::Try(action) => {
                ("action", action.to_string())
            }
            other @ scenario::Step::Expect(_) => ("expect", other.to_string()),
            other => ("wait", other.to_string()),
        };
        let request = why.step_requests.get(&index);
        let is_interrupted = index == outcome.steps.len();
        // After a `try`, the answer comes while later steps run.
        let (decided, result) = match (result(done), request.map(|id| &exchanges[id])) {
            _ if is_interrupted => {
                let at = outcome.failed_at().unwrap_or(done.ended).max(done.started);
                (at, Some("an invariant broke during this step".into()))
            }
            (None, Some(exchange)) => {
                (exchange.answer.map_or(outcome.simulated, |(at, _)| at), Some(exchange.result()))
            }
            (result, _) => (done.ended, result),
        };
        let story = match why.late_probes.get(&index) {
            Some(late) => stories.add_changes(std::slice::from_ref(late)),
            None => stories.add(request.and_then(|id| why.requests.get(id))),
        };
        Step {
            line: step.line,
            kind,
            text,
            started: clock.time(done.started),
            finished: clock.time(ran.get(index + 1).map_or(outcome.simulated, |it| it.started)),
            decided: clock.time(decided),
            ok: done.verdict.passed() && !is_interrupted,
            result,
            story,
        }
    });
    each.collect()
}

fn result(step: &StepOutcome) -> Option<String> {
    match (&step.verdict, step.measured) {
        (Verdict::Held { evidence }, Some(Measure::Elapsed(time))) => {
            Some(format!("after {}: {evidence}", duration(time)))
        }
        (Verdict::Refused { error, .. }, _) => Some(format!("refused: {error}")),
        (verdict, _) => verdict.evidence().map(String::from),
    }
}
