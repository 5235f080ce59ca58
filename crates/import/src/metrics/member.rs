//! What one scrape says of its member.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use quorumlab_model::settings::EtcdVersion;
use quorumlab_model::units::Size;
use quorumlab_model::{InputError, limits};

use super::disk::Disk;
use super::histogram::Histogram;
use super::text::{Sample, Scrape, cut_short};
use crate::etcd::{hex_id, version};

const FSYNCS: &str = "etcd_disk_wal_fsync_duration_seconds";
const ROUND_TRIPS: &str = "etcd_network_peer_round_trip_time_seconds";
const STARTED: &str = "process_start_time_seconds";
/// A start before 2001 is a number that lost its last characters.
const EARLIEST_START: f64 = 1e9;
/// Stands in for a member's age where the scrape does not show it.
pub const FSYNCS_A_SECOND: f64 = 10.0;

pub struct Measured {
    pub file: String,
    /// Its file's name up to the extension, if the file holds no other member.
    pub file_stem: Option<String>,
    pub id: u64,
    pub is_learner: bool,
    pub version: EtcdVersion,
    /// In seconds.
    pub age: Option<f64>,
    pub disk: Option<Disk>,
    pub data: Option<Size>,
    pub quota: Option<Size>,
    /// Before etcd 3.6 these include any that were removed since it started.
    pub peers: BTreeSet<u64>,
    pub round_trips: BTreeMap<u64, Duration>,
}

impl Measured {
    pub fn of(scrape: &Scrape, alone_in_file: bool) -> Result<Self, InputError> {
        let missing = |name: &str| cut_short(scrape.last_line, &format!("{name} is missing"));
        let label = |name, key| scrape.all(name).find_map(|sample| sample.label(key));
        let id = label("etcd_server_id", "server_id").and_then(hex_id);
        let id = id.ok_or_else(|| missing("etcd_server_id"))?;
        let version = label("etcd_server_version", "server_version").and_then(version);
        let version = version.ok_or_else(|| missing("etcd_server_version"))?;
        let started = scrape.value(STARTED).filter(|&time| time >= EARLIEST_START);
        if started.is_none() && scrape.shows_the_runtime() {
            return Err(missing(STARTED));
        }
        // A scrape does not say when it was taken, but Go collects garbage every two minutes.
        let collected = scrape.value("go_memstats_last_gc_time_seconds");
        let age = collected.zip(started).map(|(now, started)| now - started).filter(|&it| it > 0.0);

        let fsyncs = Histogram::read(scrape, FSYNCS, |_| true)?;
        let size = |name| {
            let bytes = scrape.value(name).filter(|&bytes| bytes >= 1.0)? as u64;
            Some(Size { bytes }.min(limits::DATA))
        };
        let (file, peers) = (scrape.last_line.file, peers(scrape, id));
        scrape.last_line.within("peers", peers.len(), limits::MEMBERS)?;
        let file_stem = Path::new(file).file_stem().filter(|_| alone_in_file);
        Ok(Self {
            file: file.to_owned(),
            file_stem: file_stem.map(|stem| stem.to_string_lossy().into_owned()),
            id,
            is_learner: scrape.value("etcd_server_is_learner") == Some(1.0),
            version,
            age,
            disk: Disk::of(&fsyncs, age.unwrap_or(fsyncs.count / FSYNCS_A_SECOND)),
            data: size("etcd_mvcc_db_total_size_in_bytes"),
            quota: size("etcd_server_quota_backend_bytes"),
            round_trips: round_trips(scrape, &peers)?,
            peers,
        })
    }
}

fn peer(sample: &Sample) -> Option<u64> {
    sample.label("To").or(sample.label("Remote")).and_then(hex_id)
}

fn peers(scrape: &Scrape, own_id: u64) -> BTreeSet<u64> {
    let known = scrape.all("etcd_network_known_peers").filter(|sample| sample.value > 0.0);
    let mut peers: BTreeSet<_> = known.filter_map(peer).collect();
    if peers.is_empty() {
        peers.extend(scrape.all("etcd_network_active_peers").filter_map(peer));
        peers.extend(scrape.all(&format!("{ROUND_TRIPS}_bucket")).filter_map(peer));
    }
    peers.remove(&own_id);
    peers
}

/// etcd records a moving average of its probes, which stays at zero for a peer that never answered.
fn round_trips(
    scrape: &Scrape,
    peers: &BTreeSet<u64>,
) -> Result<BTreeMap<u64, Duration>, InputError> {
    let buckets = format!("{ROUND_TRIPS}_bucket");
    let probed: BTreeSet<_> = scrape.all(&buckets).filter_map(peer).collect();
    let mut times = BTreeMap::new();
    for &id in peers.intersection(&probed) {
        let histogram = Histogram::read(scrape, ROUND_TRIPS, |sample| peer(sample) == Some(id))?;
        times.extend(histogram.typical().filter(|time| !time.is_zero()).map(|time| (id, time)));
    }
    Ok(times)
}
