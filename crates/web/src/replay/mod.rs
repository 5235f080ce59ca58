//! A recorded run, as the replay page reads it. `browser/data.js` describes the same shapes.

mod clock;
mod log;
mod member_track;
mod messages;
mod steps;
mod tracks;

use std::path::Path;

use quorumlab_judge::{Outcome, Summary};
use quorumlab_model::change::Change;
use quorumlab_model::event::EventKind;
use quorumlab_model::request::Request;
use quorumlab_model::settings::EtcdVersion;
use quorumlab_model::topology::{Node, NodeRole};
use quorumlab_model::{Plan, Topology};
use quorumlab_report::document::Series;
use quorumlab_report::text::count;
use serde::Serialize;

use self::clock::Time;
use self::steps::Step;
use self::tracks::Tracks;
use crate::Lesson;
use crate::layout::Layout;
use crate::page::{self, Heading};

/// The page that replays `recorded`, with the spread of each time that `summary` measured.
/// `etcd` is the version that ran, if it was not the simulator.
pub fn replay_page(
    plan: &Plan,
    recorded: &Outcome,
    summary: &Summary,
    etcd: Option<EtcdVersion>,
) -> String {
    let mut replay = Replay::new(plan, recorded);
    if let Some(version) = etcd {
        replay.heading.facts[1] =
            format!("real etcd {version}, whose logs and messages are not seen");
    }
    if summary.seeds > 1 {
        let Heading { verdict, facts, .. } = &mut replay.heading;
        let seeds = count(summary.seeds, "seed");
        *verdict = match summary.failed_seeds.len() {
            0 => format!("passed on {seeds}"),
            failed => format!("{verdict}, on {failed} of {seeds}"),
        };
        facts[0].insert_str(0, "showing ");
        replay.spreads = spreads(plan, summary);
    }
    page::render("replay", &replay.heading.title, &replay)
}

#[derive(Serialize)]
pub struct Replay {
    #[serde(flatten)]
    heading: Heading,
    end: Time,
    script: String,
    layout: Layout,
    #[serde(flatten)]
    tracks: Tracks,
    steps: Vec<Step>,
    violations: Vec<Violation>,
    spreads: Vec<Series>,
}

#[derive(Serialize)]
struct Violation {
    at: Time,
    text: String,
}

impl Replay {
    pub fn new(plan: &Plan, outcome: &Outcome) -> Self {
        let time = |at| Time::since(outcome.script_start, at);
        let source = &plan.scenario.source;
        let layout = Layout::new(&with_newcomers(plan, outcome), &plan.settings);
        let violations = outcome.violations.iter().map(|violation| Violation {
            at: time(violation.at),
            text: format!("{} broke: {}", violation.invariant, violation.detail),
        });
        let file = Path::new(&*source.name).file_stem().unwrap_or_default().to_string_lossy();
        let title = Lesson::parse(&file, &source.text).map_or(file.to_string(), |it| it.title);
        let mut heading =
            Heading::new(title, outcome.passed(), verdict(plan, outcome), Some(&plan.settings));
        heading.facts.insert(0, format!("seed {}", outcome.seed));
        Self {
            heading,
            end: time(outcome.simulated),
            script: source.text.to_string(),
            tracks: Tracks::new(plan, outcome, &layout),
            layout,
            steps: steps::steps(plan, outcome),
            violations: violations.collect(),
            spreads: Vec::new(),
        }
    }
}

fn verdict(plan: &Plan, outcome: &Outcome) -> String {
    let failed = outcome.steps.iter().find(|step| !step.verdict.passed());
    match (outcome.violations.first(), failed) {
        (Some(violation), _) => format!("{} broke", violation.invariant),
        (None, Some(step)) => format!("line {} failed", step.line),
        (None, None) if !plan.scenario.has_expectation() => "no invariant broke".into(),
        (None, None) => "passed".into(),
    }
}

/// Members that join have their place on the map from the start, so that nothing moves.
fn with_newcomers(plan: &Plan, outcome: &Outcome) -> Topology {
    let mut topology = plan.topology.clone();
    for event in &outcome.events {
        if let EventKind::Changed(Change::Install(machine)) = &event.kind {
            let node = Node { site: machine.site.clone(), ..Node::default() };
            topology.nodes.insert(machine.name.clone(), node);
        }
        if let EventKind::Asked { request: Request::AddMember { node, .. }, .. } = &event.kind {
            topology.nodes.entry(node.clone()).or_default().roles.insert(NodeRole::Voter);
        }
    }
    topology
}

fn spreads(plan: &Plan, summary: &Summary) -> Vec<Series> {
    let series = plan.scenario.steps.iter().zip(&summary.steps).map(|(step, total)| {
        let missed = match summary.seeds - total.held {
            0 => String::new(),
            missed => format!(" (did not hold on {})", count(missed, "seed")),
        };
        Series::of_step(format!("{}: {}{missed}", step.line, step.value), total)
    });
    series.filter(|series| !series.is_empty()).collect()
}
