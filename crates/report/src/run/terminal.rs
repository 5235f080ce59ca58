use std::collections::BTreeSet;

use quorumlab_model::{Settings, Topology};

use super::{Run, Status, expectations, failure};
use crate::conditions::{Conditions, assumed};
use crate::text::{BAD, GOOD, HEADING, WARNING, count, duration, paint, paragraph};
use crate::timeline;

/// A longer timeline keeps its two ends.
const TIMELINE_LINES: usize = 400;

/// One scenario in full, or several in brief with the failures last.
pub fn terminal(runs: &[Run]) -> String {
    match runs {
        [run] => alone(run),
        _ => together(runs),
    }
}

fn alone(run: &Run) -> String {
    let one_seed = run.summary.seeds == 1;
    let mut text = verdicts(run, "");
    if one_seed {
        text += &format!("\n{}\n{}", paint(HEADING, "Timeline"), whole_timeline(run));
    }
    text + &failure::explain(run, !one_seed) + "\n" + &Conditions::of(&run.plan).terminal()
}

fn together(runs: &[Run]) -> String {
    let defaults = Topology::shorthand(&[2, 1]).assumptions(&Settings::default());
    let mut defaults_used = BTreeSet::new();
    let mut text = String::new();
    for run in runs {
        let assumptions = run.plan.topology.assumptions(&run.plan.settings).into_iter();
        let (usual, own): (Vec<_>, Vec<_>) = assumptions.partition(|it| defaults.contains(it));
        defaults_used.extend(usual);
        text += &verdicts(run, &format!(", behaviour {}", run.plan.settings.behaviour));
        text += &assumed("  assumed ", &own);
        text += "\n";
    }
    for run in runs.iter().filter(|run| run.summary.first_failure.is_some()) {
        text += &format!("{}{}\n", headline(run, ""), failure::explain(run, true));
    }
    text += &assumed("Assumed unless stated: ", &Vec::from_iter(defaults_used));
    text + &tally(runs)
}

pub fn verdicts(run: &Run, aside: &str) -> String {
    let mut text = headline(run, aside);
    if run.skipped.is_none() {
        text += &expectations::lines(&run.plan.scenario, &run.summary);
    }
    if run.summary.unjudged_keys > 0 {
        let keys = count(run.summary.unjudged_keys, "key");
        text += &paragraph("  note: ", &format!("{keys} had a history too tangled to judge"));
    }
    text
}

fn headline(run: &Run, aside: &str) -> String {
    let (style, word) = match run.status() {
        Status::Passed => (GOOD, "PASS"),
        Status::Failed => (BAD, "FAIL"),
        Status::Broken => (BAD, "BROKEN"),
        Status::Skipped => (WARNING, "SKIPPED"),
    };
    let engine = run.etcd.map(|version| format!(", on real etcd {version}"));
    let aside = engine.as_deref().unwrap_or(aside);
    let extent = match (&run.skipped, run.summary.seeds, run.summary.failed_seeds.len()) {
        (Some(why), ..) => why.clone(),
        (None, 1, _) => format!("seed {}{aside}", run.first_seed),
        (None, seeds, 0) => format!("{seeds} seeds{aside}"),
        (None, seeds, failed) => format!("{failed} of {seeds} seeds failed{aside}"),
    };
    paragraph(&format!("{}  ", paint(style, word)), &format!("{} ({extent})", run.file()))
}

fn whole_timeline(run: &Run) -> String {
    let Some(recorded) = &run.recorded else {
        let length = duration(run.summary.simulated);
        return format!(
            "  left out: {length} is too long to hold in memory, unless --trace asks\n"
        );
    };
    let happenings = timeline::happenings(&run.plan.scenario, recorded);
    let left_out = happenings.len().saturating_sub(TIMELINE_LINES);
    if left_out == 0 {
        return timeline::lines(&happenings);
    }
    let (head, rest) = happenings.split_at(TIMELINE_LINES / 2);
    let (head, tail) = (timeline::lines(head), timeline::lines(&rest[left_out..]));
    format!("{head}  ({left_out} more)\n{tail}")
}

fn tally(runs: &[Run]) -> String {
    let with = |status| runs.iter().filter(|run| run.status() == status).count();
    let mut parts = vec![format!("{} passed", with(Status::Passed))];
    for (status, word) in [
        (Status::Failed, "failed"),
        (Status::Broken, "broke an invariant"),
        (Status::Skipped, "skipped"),
    ] {
        parts.extend((with(status) > 0).then(|| format!("{} {word}", with(status))));
    }
    let style = if with(Status::Failed) + with(Status::Broken) > 0 { BAD } else { GOOD };
    format!("{}: {}\n", count(runs.len(), "scenario"), paint(style, &parts.join(", ")))
}
