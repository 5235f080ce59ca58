//! Settings under which a cluster without faults is healthy.

use std::time::Duration;

use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use quorumlab_model::settings::{Behaviour, Tuning};
use quorumlab_model::units::{Rate, Size};
use quorumlab_model::{Setting, Topology};

/// These must suit each other, so once the user has fixed any of the timing, none is drawn.
const TIMING: [&str; 6] = ["preset", "heartbeat", "election", "rtt", "local-rtt", "fsync"];

type Sometimes = BoxedStrategy<Option<Setting>>;

enum Reads {
    Confirmed,
    Leased,
}

pub(super) fn any(
    topology: &Topology,
    given: &[Setting],
    undrawn: &[&'static str],
) -> BoxedStrategy<Vec<Setting>> {
    let stated = || topology.settings.iter().chain(given);
    let mut fixed: Vec<_> = stated().map(Setting::key).chain(undrawn.iter().copied()).collect();
    if fixed.iter().any(|key| TIMING.contains(key))
        || !topology.links.is_empty()
        || topology.nodes.values().any(|node| node.fsync.is_some())
    {
        fixed.extend(TIMING);
        fixed.push("behaviour");
    }
    let behaviour = stated().rfind(|setting| setting.key() == "behaviour");
    let drawn = match behaviour {
        Some(Setting::Behaviour(Behaviour::Openraft)) => of_plain(),
        _ if fixed.contains(&"behaviour") => of_etcd().boxed(),
        _ => prop_oneof![2 => of_plain(), 1 => of_etcd()].boxed(),
    };
    let free = move |setting: &Setting| !fixed.contains(&setting.key());
    drawn.prop_map(move |drawn| drawn.into_iter().flatten().filter(&free).collect()).boxed()
}

fn sometimes(chance: f64, choices: &[Setting]) -> Sometimes {
    weighted(chance, select(choices.to_vec())).boxed()
}

fn always(choices: &[Setting]) -> Sometimes {
    select(choices.to_vec()).prop_map(Some).boxed()
}

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn rate(per_second: u64) -> Rate {
    Rate { per_thousand_seconds: 1000 * per_second }
}

fn of_either() -> Vec<Sometimes> {
    vec![
        sometimes(0.7, &[Setting::Election(ms(500))]),
        sometimes(0.5, &[true, false].map(Setting::PreVote)),
        sometimes(0.4, &[2, 40].map(ms).map(Setting::Rtt)),
        sometimes(0.5, &[8, 20].map(ms).map(Setting::Fsync)),
        sometimes(0.5, &[2, 5, 20].map(Setting::SnapshotEvery)),
        // More than a packet, so that an MTU lets heartbeats through and stops entries.
        sometimes(0.1, &[Setting::ValueSize(Size { bytes: 2000 })]),
    ]
}

fn of_etcd() -> Vec<Sometimes> {
    let own = [
        sometimes(0.4, &[0, 4, 4, 30].map(rate).map(Setting::Writes)),
        sometimes(0.35, &[10, 10, 40].map(rate).map(Setting::SharedRequests)),
        sometimes(0.5, &[Setting::StrictReconfig(false)]),
        // Waiting for TCP takes simulated time and reaches nothing new, so most cases do not.
        sometimes(0.8, &[Setting::LongestRetry(ms(1000))]),
        sometimes(0.5, &[Setting::DetectDead(ms(5000))]),
        sometimes(0.5, &[Setting::StartUp(ms(0))]),
    ];
    of_either().into_iter().chain(own).collect()
}

fn of_openraft(reads: Reads) -> Vec<Sometimes> {
    let tuned = |chance, tuning, counts: &[u64]| {
        sometimes(chance, &Vec::from_iter(counts.iter().map(|it| Setting::Tuning(tuning, *it))))
    };
    let own = [
        always(&[Setting::Behaviour(Behaviour::Openraft)]),
        // With few writes, a log stays as a fault left it.
        sometimes(0.8, &[0, 0, 0, 0, 1, 4, 4, 30].map(rate).map(Setting::Writes)),
        // Small batches let a follower hold some of what a leader sends, and not the rest.
        tuned(0.4, Tuning::MaxPayloadEntries, &[1, 1, 2, 8]),
        tuned(0.2, Tuning::MaxAppendEntries, &[1, 3]),
        tuned(0.5, Tuning::MaxInSnapshotLogToKeep, &[0, 0, 1, 5]),
        tuned(0.1, Tuning::PurgeBatchSize, &[3, 50]),
    ];
    let clients = &[10, 10, 40].map(rate).map(Setting::SharedRequests);
    let reads = match reads {
        Reads::Confirmed => vec![sometimes(0.2, clients)],
        Reads::Leased => vec![always(&[Setting::LeaseReads(true)]), sometimes(0.6, clients)],
    };
    own.into_iter().chain(reads).chain(of_either()).collect()
}

fn of_plain() -> BoxedStrategy<Vec<Option<Setting>>> {
    prop_oneof![6 => of_openraft(Reads::Confirmed), 1 => of_openraft(Reads::Leased)].boxed()
}
