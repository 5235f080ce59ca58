//! Each expectation's verdict over all the seeds, with what was measured.

use quorumlab_judge::Summary;
use quorumlab_judge::outcome::Measure;
use quorumlab_judge::summary::{Evidence, StepSummary};
use quorumlab_model::Scenario;
use quorumlab_model::scenario::{Expectation, Step};
use serde::Serialize;

use crate::document::{Block, ExpectationRow, Span};
use crate::json::{SpreadJson, millis, spread};
use crate::text::duration;

fn each<'a>(
    scenario: &'a Scenario,
    summary: &'a Summary,
) -> impl Iterator<Item = (&'a Expectation, &'a StepSummary)> {
    scenario.steps.iter().zip(&summary.steps).filter_map(|(step, total)| match &step.value {
        Step::Expect(expectation) => Some((expectation, total)),
        _ => None,
    })
}

pub fn block(scenario: &Scenario, summary: &Summary) -> Block {
    let row = |(expectation, total): (&Expectation, &StepSummary)| {
        let (verdict, extent) = verdict(total, summary.seeds);
        let findings: Vec<_> = [extent, measured(&total.measures)].into_iter().flatten().collect();
        let (line, text) = (total.line, expectation.to_string());
        let evidence = total.evidence.as_ref().map(|Evidence { seed, text }| match summary.seeds {
            1 => text.clone(),
            _ => format!("seed {seed}: {text}"),
        });
        ExpectationRow { verdict, line, text, findings: findings.join("; "), evidence }
    };
    Block::Expectations(each(scenario, summary).map(row).collect())
}

/// A word, and the seeds of which it is true, where that needs saying.
fn verdict(total: &StepSummary, seeds: u64) -> (Span, Option<String>) {
    let on = |some: u64| format!("on {some} of {seeds}");
    if total.passed(seeds) {
        (Span::good("ok"), None)
    } else if total.held < total.ran {
        (Span::bad("FAILED"), (seeds > 1).then(|| on(total.ran - total.held)))
    } else {
        (Span::warning("not run"), (total.ran > 0).then(|| on(seeds - total.ran)))
    }
}

#[derive(Serialize)]
pub struct ExpectationJson {
    line: usize,
    text: String,
    #[serde(flatten)]
    result: StepResultJson,
}

#[derive(Serialize)]
pub struct StepResultJson {
    passed: bool,
    ran: u64,
    held: u64,
    elapsed_ms: Option<SpreadJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    measured: Option<SpreadJson>,
    evidence: Option<EvidenceJson>,
}

#[derive(Serialize)]
struct EvidenceJson {
    seed: u64,
    text: String,
}

pub fn json(scenario: &Scenario, summary: &Summary) -> Vec<ExpectationJson> {
    let entry = |(expectation, total): (&Expectation, &StepSummary)| ExpectationJson {
        line: total.line,
        text: expectation.to_string(),
        result: result(total, summary.seeds),
    };
    each(scenario, summary).map(entry).collect()
}

pub fn result(total: &StepSummary, seeds: u64) -> StepResultJson {
    let metric = ranks(&total.measures).filter(|_| total.elapsed().is_none());
    StepResultJson {
        passed: total.passed(seeds),
        ran: total.ran,
        held: total.held,
        elapsed_ms: total.elapsed().map(spread),
        measured: metric.map(|ranks| ranks.map(number).into()),
        evidence: total.evidence.clone().map(|Evidence { seed, text }| EvidenceJson { seed, text }),
    }
}

fn measured(measures: &[Measure]) -> Option<String> {
    let [min, median, _, max] = ranks(measures)?.map(shown);
    Some(if min == max { median } else { format!("median {median} ({min} to {max})") })
}

pub fn shown(measure: Measure) -> String {
    match measure {
        Measure::Elapsed(time) | Measure::Latency(time) => duration(time),
        Measure::Count(count) => count.to_string(),
        // Rounded down, so that a failed write never shows as 100%.
        Measure::Share(share) => format!("{:.1}%", f64::from(share.per_million / 1000) / 10.0),
    }
}

/// The minimum, median, 99th percentile and maximum of measures of one kind.
pub fn ranks(measures: &[Measure]) -> Option<[Measure; 4]> {
    let mut sorted = measures.to_vec();
    sorted.sort_by(|a, b| number(*a).total_cmp(&number(*b)));
    let rank = |percent: usize| sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1];
    (!sorted.is_empty()).then(|| [0, 50, 99, 100].map(rank))
}

/// Milliseconds, a count or a percentage.
fn number(measure: Measure) -> f64 {
    match measure {
        Measure::Elapsed(time) | Measure::Latency(time) => millis(time),
        Measure::Count(count) => count as f64,
        Measure::Share(share) => f64::from(share.per_million) / 1e4,
    }
}
