use std::collections::BTreeSet;

use quorumlab_judge::explain::Explanations;
use quorumlab_model::{Settings, Topology};

use super::{Run, Status, expectations, failure};
use crate::conditions::Conditions;
use crate::document::{self, Block, Prose, Section, Span};
use crate::text::{count, duration};
use crate::timeline;
use crate::version::behaviour_and_version;

/// A longer timeline keeps its two ends.
const TIMELINE_LINES: usize = 400;
const YOUNG_LOG: &str = "Real etcd ran as a new cluster, so its log was young. A cluster long in use \
                         would also promote a learner that has died.";

/// One scenario in full, or several in brief with the failures last.
pub fn terminal(runs: &[Run]) -> String {
    document::terminal(&match runs {
        [run] => alone(run),
        _ => together(runs),
    })
}

fn alone(run: &Run) -> Vec<Section> {
    let one_seed = run.summary.seeds == 1;
    let mut sections = vec![Section::new(verdicts(run, ""))];
    if one_seed {
        let heading = Block::Heading("Timeline".into());
        sections.push(Section::new([heading].into_iter().chain(whole_timeline(run))));
    }
    sections.extend(failure::explain(run, !one_seed));
    sections.push(conditions(run).section());
    sections
}

pub(super) fn conditions(run: &Run) -> Conditions<'_> {
    Conditions { method: ran_on_etcd(run).then(|| YOUNG_LOG.into()), ..Conditions::of(&run.plan) }
}

fn ran_on_etcd(run: &Run) -> bool {
    run.etcd.is_some() && run.skipped.is_none()
}

fn together(runs: &[Run]) -> Vec<Section> {
    let assumed = |label, assumptions: Vec<String>| {
        (!assumptions.is_empty()).then(|| Prose::labelled(label, assumptions.join("; ")))
    };
    let defaults = Topology::shorthand(&[2, 1]).assumptions(&Settings::default());
    let mut defaults_used = BTreeSet::new();
    let mut sections = Vec::new();
    for run in runs {
        let assumptions = run.plan.topology.assumptions(&run.plan.settings).into_iter();
        let (usual, own): (Vec<_>, Vec<_>) = assumptions.partition(|it| defaults.contains(it));
        defaults_used.extend(usual);
        let mut blocks = verdicts(run, &format!(", {}", behaviour_and_version(&run.plan.settings)));
        blocks.push(Block::list(assumed("assumed", own)));
        sections.push(Section::new(blocks));
    }
    for run in runs.iter().filter(|run| run.summary.first_failure.is_some()) {
        sections.push(Section::new([headline(run, "")]));
        sections.extend(failure::explain(run, true));
    }
    let usual = assumed("Assumed unless stated:", Vec::from_iter(defaults_used));
    let young = runs.iter().any(ran_on_etcd).then(|| Prose::from(YOUNG_LOG.to_owned()));
    let closing = young.into_iter().chain(usual).chain([tally(runs)]);
    sections.push(Section::new(closing.map(Block::Paragraph)));
    sections
}

pub(super) fn verdicts(run: &Run, aside: &str) -> Vec<Block> {
    let mut blocks = vec![headline(run, aside)];
    if run.skipped.is_none() {
        blocks.push(expectations::block(&run.plan.scenario, &run.summary));
    }
    if run.summary.coverage.unjudged_keys > 0 {
        let keys = count(run.summary.coverage.unjudged_keys, "key");
        let note = format!("{keys} had a history too tangled to judge");
        blocks.push(Block::list([Prose::labelled("note:", note)]));
    }
    blocks
}

fn headline(run: &Run, aside: &str) -> Block {
    let word = match run.status() {
        Status::Passed => Span::good("PASS"),
        Status::Failed => Span::bad("FAIL"),
        Status::Broken => Span::bad("BROKEN"),
        Status::Skipped => Span::warning("SKIPPED"),
    };
    let engine = run.etcd.map(|version| format!(", on real etcd {version}"));
    let aside = engine.as_deref().unwrap_or(aside);
    let extent = match (&run.skipped, run.summary.seeds, run.summary.failed_seeds.len()) {
        (Some(why), ..) => why.clone(),
        (None, 1, _) => format!("seed {}{aside}", run.first_seed),
        (None, seeds, 0) => format!("{seeds} seeds{aside}"),
        (None, seeds, failed) => format!("{failed} of {seeds} seeds failed{aside}"),
    };
    Block::Verdict(word, format!("{} ({extent})", run.file()))
}

fn whole_timeline(run: &Run) -> Vec<Block> {
    let Some(recorded) = &run.recorded else {
        let length = duration(run.summary.simulated);
        let why = format!("left out: {length} is too long to hold in memory, unless --trace asks");
        return vec![Block::list([why])];
    };
    let happenings =
        timeline::happenings(&run.plan, recorded, &Explanations::of(&run.plan, recorded));
    let left_out = happenings.len().saturating_sub(TIMELINE_LINES);
    if left_out == 0 {
        return vec![timeline::lines(&happenings)];
    }
    let (head, rest) = happenings.split_at(TIMELINE_LINES / 2);
    let gap = Block::list([format!("({left_out} more)")]);
    vec![timeline::lines(head), gap, timeline::lines(&rest[left_out..])]
}

fn tally(runs: &[Run]) -> Prose {
    let with = |status| runs.iter().filter(|run| run.status() == status).count();
    let mut parts = vec![format!("{} passed", with(Status::Passed))];
    for (status, word) in [
        (Status::Failed, "failed"),
        (Status::Broken, "broke an invariant"),
        (Status::Skipped, "skipped"),
    ] {
        parts.extend((with(status) > 0).then(|| format!("{} {word}", with(status))));
    }
    let none_failed = with(Status::Failed) + with(Status::Broken) == 0;
    Prose::from(format!("{}: ", count(runs.len(), "scenario")))
        .then(Span::good_if(none_failed, parts.join(", ")))
}
