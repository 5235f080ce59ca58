//! A recorded run, as the replay page reads it. `browser/data.js` describes the same shapes.

mod clock;
mod failures;
mod log;
mod member_track;
mod messages;
mod requests;
mod steps;
mod stories;
mod tracks;

use std::collections::BTreeMap;
use std::path::Path;

use quorumlab_judge::explain::Explanations;
use quorumlab_judge::outcome::Measure;
use quorumlab_judge::{Outcome, Summary};
use quorumlab_model::change::Change;
use quorumlab_model::event::EventKind;
use quorumlab_model::scenario::{self, Counter, Expectation};
use quorumlab_model::settings::EtcdVersion;
use quorumlab_model::topology::NodeRole;
use quorumlab_model::{Name, Plan, Topology};
use quorumlab_report::document::Series;
use quorumlab_report::names::ShortNames;
use quorumlab_report::text::count;
use serde::Serialize;

use self::clock::{Clock, Time};
use self::failures::{Evidence, Failure};
use self::steps::Step;
use self::stories::{Stories, StoryId};
use self::tracks::Tracks;
use crate::Lesson;
use crate::layout::Layout;
use crate::page::{self, Heading};

#[derive(Serialize)]
struct Page {
    replay: Replay,
    /// The question of a lesson's handout.
    lesson: Option<Lesson>,
    spreads: Vec<Series>,
}

/// The page that replays `recorded`, with the spread of each time that `summary` measured.
/// `etcd` is the version that ran, if it was not the simulator.
pub fn replay_page(
    plan: &Plan,
    recorded: &Outcome,
    summary: &Summary,
    etcd: Option<EtcdVersion>,
) -> String {
    let mut replay = Replay::new(plan, recorded);
    let Heading { title, verdict, facts, .. } = &mut replay.heading;
    if let Some(version) = etcd {
        facts[1] = format!("real etcd {version}, whose logs and messages are not seen");
    }
    if summary.seeds > 1 {
        let seeds = count(summary.seeds, "seed");
        *verdict = match summary.failed_seeds.len() {
            0 => verdict.replacen("passed", &format!("passed on {seeds}"), 1),
            failed => format!("{verdict}, on {failed} of {seeds}"),
        };
        facts[0].insert_str(0, "showing ");
    }
    let lesson = Lesson::parse(title, &plan.scenario.source).ok().flatten();
    if let Some(lesson) = &lesson {
        (*title, replay.script) = (lesson.title.clone(), lesson.script.clone());
    }
    replay.broken_elsewhere = broken_elsewhere(recorded, summary);
    let spreads = if summary.seeds > 1 { spreads(plan, summary) } else { Vec::new() };
    let title = replay.heading.title.clone();
    page::render("replay", &title, &Page { replay, lesson, spreads })
}

#[derive(Serialize)]
pub struct Replay {
    #[serde(flatten)]
    heading: Heading,
    /// As text, since a browser's numbers stop short of the largest.
    seed: String,
    start: Time,
    end: Time,
    script: String,
    layout: Layout,
    /// The sites that the topology has. Any other exists once a member has been placed there.
    first_sites: Vec<Name>,
    #[serde(flatten)]
    tracks: Tracks,
    steps: Vec<Step>,
    failures: Vec<Failure>,
    broken_elsewhere: Vec<String>,
    leadership: StoryId,
    membership: StoryId,
    #[serde(flatten)]
    stories: Stories,
}

impl Replay {
    pub fn new(plan: &Plan, outcome: &Outcome) -> Self {
        let (clock, why) = (Clock::of(outcome), &Explanations::of(plan, outcome));
        let topology = with_newcomers(plan, outcome, why);
        let layout = Layout::new(&topology, &plan.settings);
        let names = ShortNames::of(topology.members());
        let source = &plan.scenario.source;
        let file = Path::new(&*source.name).file_stem().unwrap_or_default().to_string_lossy();
        let mut heading =
            Heading::new(file, outcome.passed(), verdict(plan, outcome), Some(&plan.settings));
        heading.facts.insert(0, format!("seed {}", outcome.seed));
        let (mut stories, exchanges) = (Stories::new(clock, names), &requests::exchanges(outcome));
        Self {
            heading,
            seed: outcome.seed.to_string(),
            start: clock.start(),
            end: clock.time(outcome.simulated),
            script: source.text.to_string(),
            first_sites: plan.topology.sites(),
            tracks: Tracks::new(outcome, &layout, why, &mut stories),
            steps: steps::steps(plan, outcome, exchanges, why, &mut stories),
            failures: Evidence { plan, outcome, layout: &layout, exchanges, why }.failures(),
            broken_elsewhere: Vec::new(),
            leadership: stories.add(Some(&why.cluster)),
            membership: stories.add(Some(&why.membership)),
            stories,
            layout,
        }
    }
}

fn verdict(plan: &Plan, outcome: &Outcome) -> String {
    let failed = outcome.steps.iter().find(|step| !step.verdict.passed());
    let lost = plan.scenario.steps.iter().zip(&outcome.steps).filter_map(|(step, done)| {
        match (&step.value, done.measured?) {
            (
                scenario::Step::Expect(Expectation::Count { counter: Counter::LostWrites, .. }),
                Measure::Count(lost @ 1..),
            ) => Some(lost),
            _ => None,
        }
    });
    match (outcome.violations.first(), failed, lost.max()) {
        (Some(violation), ..) => format!("{} broke", violation.invariant),
        (None, Some(step), _) => format!("line {} failed", step.line),
        (None, None, Some(lost)) => {
            format!("passed, with {} lost", count(lost, "acknowledged write"))
        }
        (None, None, None) => "passed".into(),
    }
}

/// Members that join have their place on the map from the start, so that nothing moves. A machine
/// whose every add was refused has none.
fn with_newcomers(plan: &Plan, outcome: &Outcome, why: &Explanations) -> Topology {
    let mut topology = plan.topology.clone();
    for event in &outcome.events {
        if let EventKind::Changed(Change::Install(machine)) = &event.kind
            && why.members.contains_key(&machine.name)
        {
            topology.nodes.entry(machine.name.clone()).or_default().site.clone_from(&machine.site);
        }
    }
    let joined = topology.nodes.iter_mut().filter(|(name, _)| why.members.contains_key(*name));
    joined
        .filter(|(_, node)| !node.is_member())
        .for_each(|(_, node)| _ = node.roles.insert(NodeRole::Voter));
    topology
}

/// The invariants that only other seeds broke, each with the first of those.
fn broken_elsewhere(shown: &Outcome, summary: &Summary) -> Vec<String> {
    let mut firsts = BTreeMap::new();
    for (seed, violation) in &summary.violations {
        if shown.violations.iter().all(|it| it.invariant != violation.invariant) {
            let (name, detail) = (violation.invariant, &violation.detail);
            firsts.entry(name).or_insert_with(|| format!("{name} broke on seed {seed}: {detail}"));
        }
    }
    firsts.into_values().collect()
}

fn spreads(plan: &Plan, summary: &Summary) -> Vec<Series> {
    let series = plan.scenario.steps.iter().zip(&summary.steps).map(|(step, total)| {
        Series::of_step(format!("{}: {}", step.line, step.value), total, summary.seeds)
    });
    series.filter(|series| !series.is_empty()).collect()
}
