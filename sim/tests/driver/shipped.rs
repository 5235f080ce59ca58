//! No expectation under `scenarios/` is there for show: for each, some change to the steps before
//! it makes it fail, and on evidence rather than for the lack of it.

use std::fs;
use std::path::Path;

use quorumlab_judge::outcome::Verdict;
use quorumlab_judge::{RunOptions, run};
use quorumlab_model::scenario::{Counter, Expectation, Step};
use quorumlab_model::{Plan, Scenario};
use quorumlab_sim::Simulator;

const OUTAGE: &str = "isolate all\nwait 3E";
const REPAIR: &str = "heal\npower-on all\nstart all\nthaw all\nwait 10E";
const SPLIT: &str =
    "backup split from leader\nadd learner apart in a\nrestore split onto apart\nwait 3E";

/// Steps to put in just before the line, the likeliest first.
fn sabotage(expectation: &Expectation) -> Vec<String> {
    let any_of = |choices: &[&str]| choices.iter().map(|steps| steps.to_string()).collect();
    match expectation {
        Expectation::Leader { .. }
        | Expectation::StepsDown { .. }
        | Expectation::CaughtUp { .. }
        | Expectation::Replicated { .. }
        | Expectation::Converged { .. } => any_of(&["freeze all"]),
        Expectation::SucceedWithin { .. }
        | Expectation::SucceedFor { .. }
        | Expectation::ApiUp { .. }
        | Expectation::ApiSteady { .. }
        | Expectation::WriteSuccess { .. }
        | Expectation::WriteGap { .. } => {
            any_of(&[OUTAGE, "disk all stall\nwait 1E", "freeze all"])
        }
        Expectation::ApiSuccess { .. } => {
            vec![OUTAGE.into(), format!("{REPAIR}\nwait 2m\nheal\nwait 5s")]
        }
        Expectation::NodesNotReady { .. } => vec![format!("{REPAIR}\nwait 2m\nheal")],
        Expectation::Answered { .. } => any_of(&["disk all stall\nburst 1 via leader"]),
        Expectation::NoLeader { among, .. } => vec![format!("{REPAIR}\nelect {among}")],
        Expectation::FailFor { .. } | Expectation::ApiDown { .. } => any_of(&[REPAIR]),
        Expectation::Voters(_) => any_of(&["remove follower"]),
        Expectation::Learners(names) => match names.first() {
            Some(learner) => vec![format!("remove {learner}")],
            None => any_of(&["wait 6s\nadd learner extra in a broken"]),
        },
        Expectation::Value(_) => any_of(&["put other 1 via leader\nget other via leader"]),
        Expectation::NodesReady { .. } => any_of(&["cut a1 a2,a3\nwait 2m"]),
        Expectation::Refused(_) => Vec::new(),
        Expectation::WriteLatency { .. } => any_of(&[
            "disk all fsync 300ms\nwait 3s",
            "disk all fsync 0s\nlink all all rtt 1ms\nwait 3s",
        ]),
        Expectation::Count { counter, .. } => match counter {
            Counter::Leaders => {
                any_of(&["let old = leader\nfreeze old\nisolate old\nwait 5E\nthaw old\nwait 1ms"])
            }
            Counter::LostWrites => any_of(&["wipe all"]),
            Counter::WritableClusters => vec![format!("{REPAIR}\n{SPLIT}")],
            Counter::Elections => {
                any_of(&["power-off all\npower-on all\nwait 10E", "heal\nwait 1ms"])
            }
            Counter::ControllerRestarts => any_of(&["disk all stall\nwait 20s"]),
        },
    }
}

/// The scenario up to the expectation at `index`: with steps put in, with one earlier action made a
/// `heal`, with none of its settings, and with one line of its head left out. Earlier expectations
/// stay, since they let time pass.
fn mutants(scenario: &Scenario, index: usize) -> Vec<String> {
    let Step::Expect(expectation) = &scenario.steps[index].value else { return Vec::new() };
    let text = &scenario.source.text;
    let head = &text[..scenario.steps[0].bytes.start];
    let bare = scenario.settings.first().map_or(head, |setting| &text[..setting.bytes.start]);
    let lines: Vec<_> =
        scenario.steps[..index].iter().map(|step| format!("{}\n", step.value)).collect();
    let before = lines.concat();
    let inserted =
        sabotage(expectation).into_iter().map(|steps| format!("{head}{before}{steps}\n"));
    let actions = (0..index).rev().filter(|&place| scenario.steps[place].value.is_action());
    let healed = actions
        .map(|at| format!("{head}{}heal\n{}", lines[..at].concat(), lines[at + 1..].concat()));
    let all = inserted.chain(healed).chain([format!("{bare}{before}"), head.to_owned()]);
    let all = all.chain(head.lines().map(|line| head.replacen(line, "", 1) + &before));
    all.map(|start| format!("{start}expect {expectation}\n")).collect()
}

fn fails_on_evidence(text: &str) -> bool {
    let Ok(plan) = Plan::self_contained(text, &[]) else { return false };
    let options = RunOptions { keep_going: true, record: false };
    let Ok(outcome) = run(&Simulator::default(), &plan, plan.settings.seed.unwrap_or(0), options)
    else {
        return false;
    };
    let last = outcome.steps.get(plan.scenario.steps.len() - 1).map(|step| &step.verdict);
    matches!(last, Some(Verdict::Failed { seen }) if !seen.contains("nothing was observed"))
}

#[track_caller]
fn each_can_fail(folder: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios").join(folder);
    let (mut tried, mut infallible) = (0, Vec::new());
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let scenario =
            Plan::self_contained(&fs::read_to_string(&file).unwrap(), &[]).unwrap().scenario;
        for (index, step) in scenario.steps.iter().enumerate() {
            let mutants = mutants(&scenario, index);
            tried += usize::from(!mutants.is_empty());
            if !mutants.is_empty() && !mutants.iter().any(|text| fails_on_evidence(text)) {
                infallible.push(format!("{}:{}: {}", file.display(), step.line, step.value));
            }
        }
    }
    assert!(tried > 0 && infallible.is_empty(), "{infallible:#?}");
}

macro_rules! folders {
    ($($folder:ident),*) => {$(
        #[test]
        fn $folder() {
            each_can_fail(stringify!($folder));
        }
    )*};
}

folders!(basics, challenges, claims, etcd, incidents, kubernetes, lessons, regressions, runbooks);
