//! Earlier cases steer later ones, and the number of threads still changes nothing.

use std::collections::BTreeSet;
use std::ops::Range;

use quorumlab_model::Setting;
use quorumlab_model::scenario::Cluster;
use quorumlab_model::settings::Behaviour;
use quorumlab_model::units::Rate;
use quorumlab_search::{Search, Space};
use quorumlab_sim::Simulator;

fn states(seeds: Range<u64>, threads: usize) -> BTreeSet<u64> {
    let idle = Rate { per_thousand_seconds: 0 };
    let settings = vec![
        Setting::Behaviour(Behaviour::Openraft),
        Setting::Writes(idle),
        Setting::SharedRequests(idle),
    ];
    let space = Space {
        undrawn: Vec::new(),
        cluster: Some(Cluster::Shorthand(vec![3])),
        settings,
        beyond_raft: false,
    };
    let search = Search { space, seeds, ..Search::default() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let found = pool.install(|| search.run(&Simulator::default())).unwrap();
    assert!(found.finding.is_none(), "{:#?}", found.finding);
    found.shapes
}

#[test]
fn steering_reaches_more_states_and_the_same_ones_on_any_number_of_threads() {
    let steered = states(0..256, 2);
    // A search this short is not steered at all.
    let blind = &states(0..128, 2) | &states(128..256, 2);
    assert!(steered.len() > blind.len(), "{} against {}", steered.len(), blind.len());
    assert_eq!(steered, states(0..256, 5));
}
