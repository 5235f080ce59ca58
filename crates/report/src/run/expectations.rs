//! Each expectation's verdict over all the seeds, with what was measured.

use quorumlab_judge::Summary;
use quorumlab_judge::outcome::Measure;
use quorumlab_judge::summary::StepSummary;
use quorumlab_model::Scenario;
use quorumlab_model::scenario::{Expectation, Step};
use serde_json::{Value, json};

use crate::json::{millis, spread};
use crate::text::{BAD, GOOD, WARNING, duration, paint, paragraph};

fn each<'a>(
    scenario: &'a Scenario,
    summary: &'a Summary,
) -> impl Iterator<Item = (&'a Expectation, &'a StepSummary)> {
    scenario.steps.iter().zip(&summary.steps).filter_map(|(step, total)| match &step.value {
        Step::Expect(expectation) => Some((expectation, total)),
        _ => None,
    })
}

pub fn lines(scenario: &Scenario, summary: &Summary) -> String {
    let line = |(expectation, total): (&Expectation, &StepSummary)| {
        let mut notes = Vec::new();
        let (style, verdict) = if total.passed(summary.seeds) {
            (GOOD, "ok")
        } else if total.held < total.ran {
            let failed = total.ran - total.held;
            notes.extend((summary.seeds > 1).then(|| format!("on {failed} of {}", summary.seeds)));
            (BAD, "FAILED")
        } else {
            let missed = summary.seeds - total.ran;
            notes.extend((total.ran > 0).then(|| format!("on {missed} of {}", summary.seeds)));
            (WARNING, "not run")
        };
        notes.extend(measured(&total.measures));
        let lead = format!("  {} line {:<3} ", paint(style, &format!("{verdict:<7}")), total.line);
        paragraph(&lead, &format!("{:<40}  {}", expectation.to_string(), notes.join("; ")))
    };
    each(scenario, summary).map(line).collect()
}

pub fn json(scenario: &Scenario, summary: &Summary) -> Vec<Value> {
    let entry = |(expectation, total): (&Expectation, &StepSummary)| {
        let mut entry = result(total, summary.seeds);
        entry["line"] = total.line.into();
        entry["text"] = expectation.to_string().into();
        entry
    };
    each(scenario, summary).map(entry).collect()
}

pub fn result(total: &StepSummary, seeds: u64) -> Value {
    let mut entry = json!({
        "passed": total.passed(seeds),
        "ran": total.ran,
        "held": total.held,
        "elapsed_ms": total.elapsed().map(spread),
    });
    if let Some(ranks) = ranks(&total.measures).filter(|_| total.elapsed().is_none()) {
        let [min, median, p99, max] = ranks.map(number);
        entry["measured"] = json!({ "min": min, "median": median, "p99": p99, "max": max });
    }
    entry
}

fn measured(measures: &[Measure]) -> Option<String> {
    let [min, median, _, max] = ranks(measures)?.map(shown);
    Some(if min == max { median } else { format!("median {median} ({min} to {max})") })
}

pub fn shown(measure: Measure) -> String {
    match measure {
        Measure::Elapsed(time) | Measure::Latency(time) => duration(time),
        Measure::Count(count) => count.to_string(),
        Measure::Share(_) => format!("{:.1}%", number(measure)),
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
