//! Everything that went wrong in a run, each with its line and what shows it.

use std::collections::BTreeMap;

use quorumlab_judge::Outcome;
use quorumlab_judge::explain::Explanations;
use quorumlab_judge::outcome::{Exhibit, Violation};
use quorumlab_model::Plan;
use quorumlab_model::request::{Answer, RequestId};
use serde::Serialize;

use super::clock::{Clock, Time};
use super::requests::Exchange;
use crate::layout::Layout;

#[derive(Default, Serialize)]
pub struct Failure {
    at: Time,
    /// `None` for a line that failed.
    invariant: Option<&'static str>,
    /// `None` before the first step.
    line: Option<usize>,
    reason: String,
    members: Vec<usize>,
    /// A member, and an index of its log.
    entries: Vec<(usize, u64)>,
    requests: Vec<MarkedRequest>,
}

#[derive(Serialize)]
struct MarkedRequest {
    member: Option<usize>,
    asked: Time,
    answered: Option<Time>,
    question: String,
    result: String,
}

pub struct Evidence<'a> {
    pub plan: &'a Plan,
    pub outcome: &'a Outcome,
    pub layout: &'a Layout,
    pub exchanges: &'a BTreeMap<RequestId, Exchange<'a>>,
    pub why: &'a Explanations,
}

impl Evidence<'_> {
    /// The invariants come first, the gravest leading.
    pub fn failures(&self) -> Vec<Failure> {
        let clock = Clock::of(self.outcome);
        let failed = self.outcome.steps.iter().filter(|step| !step.verdict.passed());
        let lines = failed.map(|step| Failure {
            at: clock.time(step.ended),
            line: Some(step.line),
            reason: step.verdict.evidence().or(step.verdict.refusal()).unwrap_or_default().into(),
            ..Failure::default()
        });
        self.outcome.violations.iter().map(|it| self.broken(it, clock)).chain(lines).collect()
    }

    fn broken(&self, violation: &Violation, clock: Clock) -> Failure {
        let Violation { invariant, at, detail, exhibits } = violation;
        let (mut members, mut entries, mut requests) = (Vec::new(), Vec::new(), Vec::new());
        for exhibit in exhibits {
            match exhibit {
                Exhibit::Member(name) => members.extend(self.layout.number(name)),
                Exhibit::Entry(name, index) => {
                    entries.extend(self.layout.number(name).map(|member| (member, *index)));
                }
                Exhibit::Index(index) => {
                    entries.extend((0..self.layout.members.len()).map(|member| (member, *index)));
                    requests.extend(self.acknowledged_at(*index));
                }
                Exhibit::Request(id) => requests.push(*id),
            }
        }
        let line = self.line_of(violation, &requests);
        requests.sort();
        requests.dedup();
        let requests =
            requests.iter().filter_map(|id| self.exchanges.get(id)).map(|it| MarkedRequest {
                member: self.layout.number(it.via),
                asked: clock.time(it.asked),
                answered: it.answer.map(|(at, _)| clock.time(at)),
                question: it.question(),
                result: it.result(),
            });
        let (at, reason) = (clock.time(*at), detail.clone());
        Failure {
            at,
            invariant: Some(invariant),
            line,
            reason,
            members,
            entries,
            requests: requests.collect(),
        }
    }

    fn acknowledged_at(&self, index: u64) -> Option<RequestId> {
        let is_there = |exchange: &Exchange| matches!(exchange.answer, Some((_, Answer::Written { position, .. })) if *position == index);
        self.exchanges.iter().find(|(_, exchange)| is_there(exchange)).map(|(id, _)| *id)
    }

    /// The step whose own request broke it, or else the one under way.
    fn line_of(&self, violation: &Violation, requests: &[RequestId]) -> Option<usize> {
        let ends_here =
            |id: &RequestId| self.exchanges[id].answer.is_some_and(|(at, _)| at == violation.at);
        let mut own =
            self.why.step_requests.iter().filter(|(_, id)| requests.contains(id) && ends_here(id));
        let sender = own.next().map(|(index, _)| self.plan.scenario.steps[*index].line);
        let mut ran = self.outcome.steps.iter().chain(&self.outcome.interrupted);
        sender.or_else(|| ran.rfind(|step| step.started <= violation.at).map(|step| step.line))
    }
}
