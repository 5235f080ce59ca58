//! What a search found, and how far it got.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus};
use quorumlab_judge::outcome::Reached;
use quorumlab_model::Setting;
use quorumlab_search::{Exploration, Finding};
use serde_json::{Map, json};

use crate::Replay;
use crate::json::{document, millis};
use crate::text::{
    BAD, GOOD, WARNING, WIDTH, count, duration, paint, paragraph, plain, plain_lines, table, wrap,
};

/// How a search ended.
#[derive(Clone, Copy)]
pub struct Conclusion<'a> {
    pub exploration: &'a Exploration,
    /// Where the finding was written.
    pub file: Option<&'a str>,
    /// The user's settings, which held in every case.
    pub settings: &'a [Setting],
    pub interrupted: bool,
}

impl Conclusion<'_> {
    /// A search that was cut short, or never saw a write commit, has shown nothing.
    pub fn is_clean(&self) -> bool {
        let Exploration { finding, reached, .. } = self.exploration;
        finding.is_none() && !self.interrupted && reached.writes_acknowledged > 0
    }
}

/// The text of a finding's file.
pub fn scenario_file(finding: &Finding) -> String {
    let Finding { failure, scenario, .. } = finding;
    let why = plain(&format!("Breaks {}: {}", failure.property, failure.detail));
    wrap("# ", "# ", &why, WIDTH) + "\n" + &scenario.to_string()
}

pub fn terminal(conclusion: Conclusion) -> String {
    let Exploration { cases, simulated, reached, unjudged_keys, finding } = conclusion.exploration;
    let effort = format!("{}, {} simulated", count(cases, "case"), duration(*simulated));
    let mut text = match finding {
        Some(finding) => {
            format!("{} {}, after {effort}\n", paint(BAD, "BROKEN"), finding.failure.property)
        }
        None if conclusion.is_clean() => format!("{} in {effort}\n", paint(GOOD, "NOTHING FOUND")),
        None if conclusion.interrupted => {
            format!("{} with nothing found in {effort}\n", paint(WARNING, "INTERRUPTED"))
        }
        None => format!("{}: no write committed in {effort}\n", paint(WARNING, "NOTHING TESTED")),
    };
    if let Some(Finding { failure, scenario, steps, steps_found, case }) = finding {
        text += &paragraph("  ", &failure.detail);
        let cut_short = if conclusion.interrupted { ", until interrupted" } else { "" };
        text += &format!(
            "\nCase {case}, shrunk from {} to {steps}{cut_short}:\n",
            count(steps_found, "step")
        );
        text.extend(
            plain_lines(&scenario.to_string())
                .lines()
                .map(|line| format!("  {line}").trim_end().to_owned() + "\n"),
        );
    }
    let rows = places(reached).map(|(key, times)| vec![key.replace('_', " "), times.to_string()]);
    text += &format!("\n{}\n", table(&["reached", "times"], rows));
    if *unjudged_keys > 0 {
        let keys = count(unjudged_keys, "key");
        text += &paragraph(
            "Note: ",
            &format!("the requests on {keys} were too tangled to judge for linearizability"),
        );
    }
    let mut settings: Vec<_> = conclusion.settings.iter().map(Setting::to_string).collect();
    if conclusion.settings.iter().all(|setting| setting.key() != "behaviour") {
        settings.push("behaviour etcd, or openraft where a case drew it".into());
    }
    text += &paragraph("Settings: ", &settings.join(", "));
    if let Some(file) = conclusion.file {
        text += &format!("Replay:   {}\n", Replay::new("run", file, []));
    }
    text
}

pub fn json(conclusion: Conclusion) -> String {
    let Exploration { cases, simulated, reached, unjudged_keys, finding } = conclusion.exploration;
    let finding = finding.as_ref().map(|finding| {
        json!({
            "invariant": finding.failure.property,
            "detail": finding.failure.detail,
            "case": finding.case,
            "file": conclusion.file,
            "steps": finding.steps,
        })
    });
    let reached: Map<_, _> =
        places(reached).map(|(key, times)| (key.into(), times.into())).collect();
    document(json!({
        "cases": cases,
        "simulated_ms": millis(*simulated),
        "finding": finding,
        "reached": reached,
        "unjudged_keys": unjudged_keys,
        "interrupted": conclusion.interrupted,
    }))
}

/// One test case. A search that has shown nothing is an error, not a pass.
pub fn junit(conclusion: Conclusion) -> String {
    let Exploration { cases, finding, .. } = conclusion.exploration;
    let cases = count(cases, "case");
    let trouble = match finding {
        Some(Finding { failure, case, .. }) => Some((
            NonSuccessKind::Failure,
            format!("case {case} breaks {}: {}", failure.property, failure.detail),
        )),
        None if conclusion.is_clean() => None,
        None if conclusion.interrupted => {
            Some((NonSuccessKind::Error, format!("interrupted with nothing found in {cases}")))
        }
        None => Some((NonSuccessKind::Error, format!("no write committed in {cases}"))),
    };
    let mut status = TestCaseStatus::success();
    if let Some((kind, message)) = trouble {
        status = TestCaseStatus::non_success(kind);
        status.set_message(plain(&message));
    }
    if let Some(finding) = finding {
        status.set_description(plain_lines(&scenario_file(finding)));
    }
    let mut case = TestCase::new("no random case breaks a property", status);
    case.set_system_out(terminal(conclusion));
    crate::junit::document("quorumlab explore", [case])
}

fn places(reached: &Reached) -> impl Iterator<Item = (&'static str, u64)> {
    [
        ("elections", reached.elections),
        ("step_downs", reached.step_downs),
        ("truncations", reached.truncations),
        ("snapshots_built", reached.snapshots_built),
        ("snapshots_installed", reached.snapshots_installed),
        ("membership_changes", reached.membership_changes),
        ("restarts", reached.restarts),
        ("writes_acknowledged", reached.writes_acknowledged),
    ]
    .into_iter()
}
