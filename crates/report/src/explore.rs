//! What a search found, and how far it got.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus};
use quorumlab_judge::Coverage;
use quorumlab_judge::outcome::Reached;
use quorumlab_model::{Setting, Settings};
use quorumlab_search::{Exploration, Finding};
use serde::Serialize;

use crate::Replay;
use crate::document::{self, Block, Prose, Section, Span, Table};
use crate::json::{self, millis};
use crate::text::{WIDTH, count, duration, plain, plain_lines, wrap};
use crate::version::{self, VersionJson};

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
        let Exploration { finding, coverage: Coverage { reached, .. }, .. } = self.exploration;
        finding.is_none() && !self.interrupted && reached.writes_acknowledged > 0
    }

    /// As in a case that draws nothing else. Timeouts that only fit a case's own are left aside.
    fn common_settings(&self) -> Settings {
        let about_etcd =
            |it: &&Setting| matches!(it, Setting::Behaviour(_) | Setting::EtcdVersion(_));
        let given: Vec<_> = self.settings.iter().filter(about_etcd).cloned().collect();
        Settings::resolve(&[], &[], &given).unwrap_or_default()
    }
}

/// The text of a finding's file.
pub fn scenario_file(finding: &Finding) -> String {
    let Finding { failure, scenario, .. } = finding;
    let why = plain(&format!("Breaks {}: {}", failure.property, failure.detail));
    wrap("# ", "# ", &why, WIDTH) + "\n" + &scenario.to_string()
}

pub fn terminal(conclusion: Conclusion) -> String {
    let Exploration { coverage: Coverage { reached, .. }, finding, .. } = conclusion.exploration;
    let detail = Block::list(finding.iter().map(|it| &it.failure.detail));
    let shrunk =
        finding.iter().flat_map(|Finding { scenario, steps, steps_found, case, .. }| {
            let found = count(steps_found, "step");
            let cut_short = if conclusion.interrupted { ", until interrupted" } else { "" };
            [
                Block::paragraph(format!(
                    "Case {case}, shrunk from {found} to {steps}{cut_short}:"
                )),
                Block::Code(scenario.to_string()),
            ]
        });
    let rows = places(reached).map(|(key, times)| vec![key.replace('_', " "), times.to_string()]);
    document::terminal(&[
        Section::new([Block::Paragraph(headline(conclusion)), detail]),
        Section::new(shrunk),
        Section::new([Block::Table(Table::new(&["reached", "times"], rows))]),
        states(conclusion.exploration),
        conditions(conclusion),
    ])
}

fn headline(conclusion: Conclusion) -> Prose {
    let Exploration { cases, simulated, finding, .. } = conclusion.exploration;
    let (word, link) = match finding {
        Some(finding) => (Span::bad("BROKEN"), format!(" {}, after", finding.failure.property)),
        None if conclusion.is_clean() => (Span::good("NOTHING FOUND"), " in".into()),
        None if conclusion.interrupted => {
            (Span::warning("INTERRUPTED"), " with nothing found in".into())
        }
        None => (Span::warning("NOTHING TESTED"), ": no write committed in".into()),
    };
    let effort = format!("{}, {} simulated", count(cases, "case"), duration(*simulated));
    Prose::from(word).then(format!("{link} {effort}"))
}

fn states(exploration: &Exploration) -> Section {
    let (met, missed): (Vec<_>, Vec<_>) =
        exploration.coverage.runs_by_hard_state().partition(|(_, cases)| *cases > 0);
    let rows = met.iter().map(|(name, cases)| vec![name.to_string(), cases.to_string()]);
    let table = (!met.is_empty()).then(|| Block::Table(Table::new(&["hard state", "cases"], rows)));
    let missed: Vec<_> = missed.into_iter().map(|(name, _)| name).collect();
    let mut fields = vec![("Distinct states", exploration.shapes.len().to_string().into())];
    fields.extend((!missed.is_empty()).then(|| ("Never reached", missed.join(", ").into())));
    Section::new(table.into_iter().chain([Block::Fields(fields)]))
}

fn conditions(conclusion: Conclusion) -> Section {
    let unjudged_keys = conclusion.exploration.coverage.unjudged_keys;
    let unjudged = (unjudged_keys > 0).then(|| {
        let keys = count(unjudged_keys, "key");
        let note = format!("the requests on {keys} were too tangled to judge for linearizability");
        Block::Paragraph(Prose::labelled("Note:", note))
    });
    let mut settings: Vec<_> = conclusion.settings.iter().map(Setting::to_string).collect();
    if conclusion.settings.iter().all(|setting| setting.key() != "behaviour") {
        settings.push("behaviour etcd, or openraft where a case drew it".into());
    }
    let common = conclusion.common_settings();
    let default = version::value(&common).filter(|_| !common.etcd_version_given);
    settings.extend(default.map(|version| format!("etcd-version {version}")));
    let mut fields = vec![("Settings", settings.join(", ").into())];
    let replay = conclusion.file.map(|file| Replay::new("run", file, []));
    fields.extend(replay.map(|replay| ("Replay", Span::code(replay.to_string()))));
    Section::new(unjudged.into_iter().chain([Block::Fields(fields)]))
}

#[derive(Serialize)]
struct ExplorationJson<'a> {
    cases: u64,
    simulated_ms: f64,
    finding: Option<FindingJson<'a>>,
    reached: BTreeMap<&'static str, u64>,
    hard_states: BTreeMap<&'static str, u64>,
    distinct_states: usize,
    unjudged_keys: usize,
    interrupted: bool,
    #[serde(flatten)]
    version: VersionJson,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    invariant: &'static str,
    detail: &'a str,
    case: u64,
    file: Option<&'a str>,
    steps: usize,
}

pub fn json(conclusion: Conclusion) -> String {
    let Exploration {
        cases,
        simulated,
        coverage: Coverage { reached, unjudged_keys, .. },
        finding,
        shapes,
        ..
    } = conclusion.exploration;
    json::text(ExplorationJson {
        cases: *cases,
        simulated_ms: millis(*simulated),
        finding: finding.as_ref().map(|finding| FindingJson {
            invariant: finding.failure.property,
            detail: &finding.failure.detail,
            case: finding.case,
            file: conclusion.file,
            steps: finding.steps,
        }),
        reached: places(reached).collect(),
        hard_states: conclusion.exploration.coverage.runs_by_hard_state().collect(),
        distinct_states: shapes.len(),
        unjudged_keys: *unjudged_keys,
        interrupted: conclusion.interrupted,
        version: VersionJson::of(&conclusion.common_settings()),
    })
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
    crate::junit::document("quorumlab explore", Some(&conclusion.common_settings()), [case])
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
