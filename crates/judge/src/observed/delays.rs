//! How slow the paths and disks are, and so how long even a healthy cluster may take to answer.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::change::{Change, Machine};
use quorumlab_model::kubernetes::WRITE_TIMEOUT;
use quorumlab_model::topology::Path;
use quorumlab_model::trouble::Trouble;
use quorumlab_model::units::Spikes;
use quorumlab_model::{Name, Settings};

use super::requests::Operation;
use crate::traffic;

/// A write through a follower takes up to three round trips and four fsyncs. These allow twice that.
const ROUND_TRIPS: u32 = 6;
const FSYNCS: u32 = 8;
/// A worker and a balancer each take two to connect, and then the write makes three hops.
const ROUND_TRIPS_TO_A_MEMBER: u32 = 7;
/// What may be queued ahead of a request on a path.
const QUEUED_BITS: f64 = 64.0 * 1024.0 * 8.0;
const ALL_LOST: u32 = 1_000_000;

/// A path that is cut, or a disk that is stalled, keeps the speed that it had.
pub struct Delays {
    paths: BTreeMap<(Name, Name), Path>,
    /// The slowest of each disk. Every fsync of a write may meet a spike.
    fsyncs: BTreeMap<Name, Duration>,
    /// Those in force, each with its machine.
    troubles: Vec<(Name, Trouble)>,
}

impl Delays {
    pub fn new(machines: &[Machine]) -> Self {
        let fsyncs = machines.iter().map(|machine| {
            (machine.name.clone(), Spikes::slowest_fsync(machine.spikes, machine.fsync))
        });
        Self { paths: BTreeMap::new(), fsyncs: fsyncs.collect(), troubles: Vec::new() }
    }

    pub fn changed(&mut self, change: &Change) {
        match change {
            Change::Route { from, to, path: Some(path) } => {
                self.paths.insert((from.clone(), to.clone()), *path);
            }
            Change::Disk { node, fsync: Some(fsync), spikes }
            | Change::Install(Machine { name: node, fsync, spikes, .. }) => {
                self.fsyncs.insert(node.clone(), Spikes::slowest_fsync(*spikes, *fsync));
            }
            Change::Trouble { node, trouble } => {
                self.troubles.retain(|(on, old)| (on, old.ended()) != (node, trouble.ended()));
                self.troubles
                    .extend((*trouble != trouble.ended()).then(|| (node.clone(), *trouble)));
            }
            _ => {}
        }
    }

    pub fn healthy_answer_time(&self, operation: Operation, settings: &Settings) -> Duration {
        let is_api = operation == Operation::ApiWrite;
        let timeout = if is_api { WRITE_TIMEOUT } else { settings.request_timeout() };
        // Any number of retransmissions may be needed.
        let is_lossy = self.paths.values().any(|it| (1..ALL_LOST).contains(&it.loss.per_million));
        if is_lossy || !self.troubles.is_empty() {
            return timeout;
        }
        let machines = self.fsyncs.len();
        if self.paths.values().any(|path| traffic::may_congest(settings, machines, path.bandwidth))
        {
            return timeout;
        }
        // Each machine's probe, and a background write, may be ahead in the queue.
        let value_bits = 8.0 * settings.value_size.bytes as f64 * (machines + 1) as f64;
        let round_trip = self.paths.values().map(|path| {
            let queued = (QUEUED_BITS + value_bits) / path.bandwidth.bits_per_second.max(1) as f64;
            path.rtt + path.jitter + Duration::from_secs_f64(queued)
        });
        let to_a_member = if is_api { ROUND_TRIPS_TO_A_MEMBER } else { 0 };
        let network = round_trip.max().unwrap_or_default() * (ROUND_TRIPS + to_a_member);
        let disks = self.fsyncs.values().max().copied().unwrap_or_default() * FSYNCS;
        // A follower may learn of a commit only with a heartbeat.
        (network + disks + 2 * settings.heartbeat).min(timeout)
    }
}
