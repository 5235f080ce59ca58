//! The steps that ran, each with what came of it.

use std::collections::BTreeMap;

use quorumlab_judge::Outcome;
use quorumlab_judge::outcome::{Measure, StepOutcome, Verdict};
use quorumlab_model::Plan;
use quorumlab_model::event::EventKind;
use quorumlab_model::request::{Answer, Purpose, Request};
use quorumlab_model::scenario;
use quorumlab_report::text::duration;
use serde::Serialize;

use super::clock::Time;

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
}

pub fn steps(plan: &Plan, outcome: &Outcome) -> Vec<Step> {
    let time = |at| Time::since(outcome.script_start, at);
    let mut answers = answers(outcome);
    let ran = plan.scenario.steps.iter().zip(&outcome.steps).enumerate();
    ran.map(|(index, (step, done))| {
        let (kind, text) = match &step.value {
            scenario::Step::Say(words) => ("say", words.clone()),
            other @ scenario::Step::Let { .. } => ("let", other.to_string()),
            scenario::Step::Act(action) | scenario::Step::Try(action) => {
                ("action", action.to_string())
            }
            other @ scenario::Step::Expect(_) => ("expect", other.to_string()),
            other => ("wait", other.to_string()),
        };
        let (decided, result) = match (result(done), answers.remove(&index)) {
            (None, Some((at, answer))) => (at, Some(answer)),
            (result, _) => (time(done.ended), result),
        };
        Step {
            line: step.line,
            kind,
            text,
            started: time(done.started),
            finished: time(outcome.steps.get(index + 1).map_or(outcome.simulated, |it| it.started)),
            decided,
            ok: done.verdict.passed(),
            result,
        }
    })
    .collect()
}

fn result(step: &StepOutcome) -> Option<String> {
    match (&step.verdict, step.measured) {
        (Verdict::Held { evidence }, Some(Measure::Elapsed(time))) => {
            Some(format!("after {}: {evidence}", duration(time)))
        }
        (verdict, _) => verdict.evidence().or(verdict.refusal()).map(String::from),
    }
}

/// The answer to each step's own request. After a `try`, it comes while later steps run.
fn answers(outcome: &Outcome) -> BTreeMap<usize, (Time, String)> {
    let (mut step, mut asked_by, mut answers) = (0, BTreeMap::new(), BTreeMap::new());
    for event in &outcome.events {
        match &event.kind {
            EventKind::Step { index } => step = *index,
            // The driver promotes a learner on its own time, in the midst of any step.
            EventKind::Asked { request: Request::Promote { .. }, .. }
                if outcome.steps.get(step).is_none_or(|it| it.started != event.at) => {}
            EventKind::Asked { id, purpose: Purpose::Step, .. } => _ = asked_by.insert(id, step),
            EventKind::Answered { id, answer } => {
                let Some(step) = asked_by.remove(id) else { continue };
                let text = match answer {
                    Answer::Written { .. } => "committed".into(),
                    Answer::Read { value: Some(value), .. } => format!("read {value:?}"),
                    Answer::Read { value: None, .. } => "no such key".into(),
                    Answer::Done => "done".into(),
                    Answer::Refused(why) => format!("refused: {why}"),
                    Answer::Unknown(why) => format!("unknown: {why}"),
                };
                answers.insert(step, (Time::since(outcome.script_start, event.at), text));
            }
            _ => {}
        }
    }
    answers
}
