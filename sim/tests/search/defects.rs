//! Planted defects are found and shrunk, and each has a scenario that keeps catching it.

use std::path::Path;

use quorumlab_judge::outcome::RunOptions;
use quorumlab_model::settings::Defect;
use quorumlab_model::{Plan, Setting, Source};
use quorumlab_search::{Search, Space};
use quorumlab_sim::Simulator;

fn passes(plan: &Plan, seed: u64) -> bool {
    quorumlab_judge::run(&Simulator::default(), plan, seed, RunOptions::default()).unwrap().passed()
}

#[test]
fn the_general_search_finds_each_defect_and_shrinks_it_to_a_file_that_fails_alone() {
    // This one is openraft's, and far rarer than any that was planted.
    let rare = Defect::SnapshotOverNewerLog;
    for defect in Defect::ALL.into_iter().filter(|it| *it != rare && !it.is_mended()) {
        let space = Space { settings: vec![Setting::Defect(defect)], ..Space::default() };
        let found = Search { space, ..Search::default() }.run(&Simulator::default()).unwrap();
        let finding = found.finding.unwrap_or_else(|| panic!("{defect} was not found"));
        let text = finding.scenario.to_string();
        assert!(finding.steps <= 8, "{text}");
        let plan = Plan::self_contained(&text, &[]).unwrap();
        assert!(plan.scenario.has_expectation(), "{text}");
        assert!(!passes(&plan, plan.settings.seed.unwrap()), "{text}");
    }
}

/// Any change to the simulator moves a timing bug, so seeds after the file's own count too.
#[test]
fn each_regression_passes_as_it_stands_and_fails_with_its_defect() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios/regressions");
    for defect in Defect::ALL.into_iter().filter(|it| !it.is_mended()) {
        let source = Source::read(&folder.join(format!("{defect}.scenario"))).unwrap();
        let honest = Plan::self_contained(&source.text, &[]).unwrap();
        let flawed = Plan::self_contained(&source.text, &[Setting::Defect(defect)]).unwrap();
        let own = honest.settings.seed.unwrap();
        let seed = (own..own + 100).find(|seed| !passes(&flawed, *seed));
        let seed = seed.unwrap_or_else(|| panic!("{} no longer catches {defect}", source.name));
        assert!(passes(&honest, own) && passes(&honest, seed), "{} fails", source.name);
    }
}
