use super::words::{cell, engines, method, outcome, tally};
use super::{Comparison, Pair};
use crate::sheet::{Body, Row, Section, Series, Sheet};

pub fn sheet(comparison: &Comparison) -> Sheet {
    Sheet {
        title: format!("The simulator against etcd {}", comparison.etcd_version),
        passed: comparison.agrees(),
        verdict: tally(comparison),
        summary: method(comparison),
        settings: None,
        layout: None,
        sections: comparison.scenarios.iter().flat_map(scenario).collect(),
    }
}

/// Its verdicts side by side, then both distributions of each measured time.
fn scenario(pair: &Pair) -> Vec<Section> {
    let Pair { sim, etcd } = pair;
    if let Some(why) = &etcd.skipped {
        return vec![Section::notes(sim.file(), [format!("Skipped: {why}")])];
    }
    let [simulated, real] = engines(pair);
    let rows = pair.rows().map(|row| {
        let verdicts = [cell(row.sim, sim.summary.seeds), cell(row.etcd, etcd.summary.seeds)];
        let cells = [[row.sim.line.to_string(), row.step.to_string()], verdicts].concat();
        Row { cells, good: Some(row.agrees), damage: None }
    });
    let title =
        format!("{}: {} in the simulator, {} on etcd", sim.file(), outcome(sim), outcome(etcd));
    let overlays = pair.rows().map(|row| {
        let series = vec![Series::of_step(&simulated, row.sim), Series::of_step(&real, row.etcd)];
        Section { title: format!("{}: {}", row.sim.line, row.step), body: Body::Overlay { series } }
    });
    [Section::table(&title, &["line", "step", &simulated, &real], rows)]
        .into_iter()
        .chain(overlays)
        .collect()
}
