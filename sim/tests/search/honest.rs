//! With no defect, the search reaches the hard places and finds nothing.

use quorumlab_search::{Search, Space};
use quorumlab_sim::Simulator;

#[test]
fn a_slice_of_the_search_finds_nothing() {
    let found = Search { seeds: 0..100, ..Search::default() }.run(&Simulator::default()).unwrap();
    assert!(found.finding.is_none(), "{:#?}", found.finding);
    assert_eq!(found.cases, 100);
    let reached = found.coverage.reached;
    let places = [
        reached.step_downs,
        reached.truncations,
        reached.snapshots_installed,
        reached.membership_changes,
    ];
    assert!(places.iter().all(|times| *times > 0), "{reached:?}");
    assert!(found.coverage.hard_states.len() >= 12, "{:?}", found.coverage.hard_states);
}

#[test]
fn steps_beyond_raft_raise_no_false_alarm() {
    let space = Space { beyond_raft: true, ..Space::default() };
    let found = Search { space, seeds: 0..40, ..Search::default() }.run(&Simulator::default());
    let finding = found.unwrap().finding;
    assert!(finding.is_none(), "{finding:#?}");
}
