//! Settings under which a cluster without faults is healthy.

use std::time::Duration;

use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use quorumlab_model::settings::Behaviour;
use quorumlab_model::units::{Rate, Size};
use quorumlab_model::{Setting, Topology};

/// These must suit each other, so once the user has fixed any of the timing, none is drawn.
const TIMING: [&str; 6] = ["preset", "heartbeat", "election", "rtt", "local-rtt", "fsync"];

pub(super) fn any(topology: &Topology, given: &[Setting]) -> BoxedStrategy<Vec<Setting>> {
    let mut fixed: Vec<_> = topology.settings.iter().chain(given).map(Setting::key).collect();
    if fixed.iter().any(|key| TIMING.contains(key))
        || !topology.links.is_empty()
        || topology.nodes.values().any(|node| node.fsync.is_some())
    {
        fixed.extend(TIMING);
        fixed.push("behaviour");
    }
    let ms = Duration::from_millis;
    let rate = |per_second: u64| Rate { per_thousand_seconds: 1000 * per_second };
    let sometimes = |chance, choices: &[Setting]| weighted(chance, select(choices.to_vec()));
    let drawn = vec![
        sometimes(0.2, &[Setting::Behaviour(Behaviour::Openraft)]),
        sometimes(0.7, &[Setting::Election(ms(500))]),
        sometimes(0.4, &[true, false].map(Setting::PreVote)),
        sometimes(0.5, &[Setting::StrictReconfig(false)]),
        sometimes(0.4, &[2, 40].map(ms).map(Setting::Rtt)),
        sometimes(0.5, &[8, 20].map(ms).map(Setting::Fsync)),
        sometimes(0.4, &[0, 4, 4, 30].map(rate).map(Setting::Writes)),
        sometimes(0.35, &[10, 10, 40].map(rate).map(Setting::SharedRequests)),
        // Waiting for TCP takes simulated time and reaches nothing new, so most cases do not.
        sometimes(0.8, &[Setting::LongestRetry(ms(1000))]),
        sometimes(0.5, &[Setting::DetectDead(ms(5000))]),
        sometimes(0.5, &[Setting::StartUp(ms(0))]),
        sometimes(0.5, &[2, 5, 20].map(Setting::SnapshotEvery)),
        // More than a packet, so that an MTU lets heartbeats through and stops entries.
        sometimes(0.15, &[Setting::ValueSize(Size { bytes: 2000 })]),
    ];
    let free = move |setting: &Setting| !fixed.contains(&setting.key());
    drawn.prop_map(move |drawn| drawn.into_iter().flatten().filter(&free).collect()).boxed()
}
