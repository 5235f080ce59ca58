//! Settings, and how flags, scenarios, topologies and presets combine.

mod etcd_rules;
mod resolve;
mod text;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

pub use self::etcd_rules::EtcdRules;
use crate::InputError;
use crate::keyword::keywords;
use crate::topology::Path;
use crate::units::{Rate, Size, Spikes};

/// A log index that ten writes a second reach in under two weeks.
const LONG_IN_USE: u64 = 10_000_000;

/// One `KEY VALUE` from a flag, a `set` line or a topology's `[settings]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    Preset(Preset),
    Heartbeat(Duration),
    Election(Duration),
    PreVote(bool),
    StrictReconfig(bool),
    EtcdVersion(EtcdVersion),
    Behaviour(Behaviour),
    Writes(Rate),
    SharedRequests(Rate),
    ValueSize(Size),
    Rtt(Duration),
    LocalRtt(Duration),
    Fsync(Duration),
    Spikes(Spikes),
    Data(Size),
    Quota(Size),
    SnapshotEvery(u64),
    DetectDead(Duration),
    LongestRetry(Duration),
    LogIndex(u64),
    StartUp(Duration),
    NodeGrace(Duration),
    ProbeEvery(Duration),
    LeaseReads(bool),
    Tuning(Tuning, u64),
    Defect(Defect),
    Application(String),
    Seed(u64),
}

/// Every setting with its final value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub preset: Preset,
    pub heartbeat: Duration,
    pub election: Duration,
    pub pre_vote: bool,
    pub strict_reconfig: bool,
    pub etcd_version: EtcdVersion,
    /// False while the version is only the default.
    pub etcd_version_given: bool,
    pub behaviour: Behaviour,
    /// Background writes, on keys of their own.
    pub writes: Rate,
    /// Concurrent puts, gets and compare-and-swaps on a few shared keys.
    pub shared_requests: Rate,
    /// Background and probe writes are padded to this size.
    pub value_size: Size,
    /// The round trip of a link between sites that names none.
    pub rtt: Duration,
    /// The round trip inside a site, and among the nodes whose site is unknown.
    pub local_rtt: Duration,
    pub fsync: Duration,
    /// For the nodes that give none.
    pub spikes: Option<Spikes>,
    pub data: Size,
    pub quota: Size,
    pub snapshot_every: u64,
    /// False while that is only the default.
    pub snapshot_every_given: bool,
    /// This and the next two are `None` where they follow the version, or the size of the store.
    pub detect_dead: Option<Duration>,
    pub longest_retry: Option<Duration>,
    pub start_up: Option<Duration>,
    /// `None` follows the preset.
    pub node_grace: Option<Duration>,
    /// How often an expectation sends a request through each member.
    pub probe_every: Duration,
    /// How many entries the cluster wrote before the run.
    pub log_index: u64,
    /// A leader serves reads on its lease, without asking a quorum.
    pub lease_reads: bool,
    pub tuning: BTreeMap<Tuning, u64>,
    pub defect: Option<Defect>,
    /// The user's application that the scenario is about, in place of the built-in store.
    pub application: Option<String>,
    pub seed: Option<u64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            preset: Preset::Kubeadm,
            heartbeat: Duration::from_millis(100),
            election: Duration::from_secs(1),
            pre_vote: true,
            strict_reconfig: true,
            etcd_version: EtcdVersion(3, 6, 11),
            etcd_version_given: false,
            behaviour: Behaviour::Etcd,
            writes: Rate { per_thousand_seconds: 10_000 },
            shared_requests: Rate::default(),
            value_size: Size::default(),
            rtt: Duration::from_millis(20),
            local_rtt: Path::LOCAL.rtt,
            fsync: Duration::from_millis(2),
            spikes: None,
            data: Size::default(),
            quota: Size { bytes: 2 << 30 },
            snapshot_every: 10_000,
            snapshot_every_given: false,
            detect_dead: None,
            longest_retry: None,
            start_up: None,
            node_grace: None,
            probe_every: *crate::limits::PROBE_EVERY.start(),
            log_index: LONG_IN_USE,
            lease_reads: false,
            tuning: BTreeMap::new(),
            defect: None,
            application: None,
            seed: None,
        }
    }
}

impl Settings {
    /// The seeds to run: the one that is set, or else these.
    pub fn seeds(&self, otherwise: Range<u64>) -> impl Iterator<Item = u64> + use<> {
        self.seed.into_iter().chain(if self.seed.is_some() { 0..0 } else { otherwise })
    }

    /// The built-in store or etcd would pass a scenario that fails on a user's stores.
    pub fn refuse_application(&self) -> Result<(), InputError> {
        let Some(name) = &self.application else { return Ok(()) };
        let message =
            format!("this scenario is for the application {name}, whose stores are not here");
        Err(InputError::new(message).with_help(
            "run it with `cargo test` in that application's project, or take out `set application` \
             to see what the built-in store does",
        ))
    }

    /// The controllers' `node-monitor-grace-period`. kubespray keeps the default from before 1.32.
    pub fn node_grace(&self) -> Duration {
        let usual = if self.preset == Preset::Kubespray { 40 } else { 50 };
        self.node_grace.unwrap_or(Duration::from_secs(usual))
    }

    /// How long a member works on a request before it gives up, as etcd computes it.
    pub fn request_timeout(&self) -> Duration {
        Duration::from_secs(5) + 2 * self.election
    }

    /// Plain openraft has no version, and is given a network that notices and mends faults quickly.
    fn read_timeout(&self) -> Option<Duration> {
        let version = if self.behaviour == Behaviour::Etcd {
            self.etcd_version
        } else {
            EtcdVersion(3, 4, 0)
        };
        EtcdRules::of(version).read_timeout
    }

    /// After how long a silence a member takes a peer for dead. `None` if it is left to TCP.
    pub fn silence_limit(&self) -> Option<Duration> {
        self.detect_dead.or(self.read_timeout())
    }

    /// The longest that any member can go on believing in a peer that has died.
    pub fn blind_window(&self) -> Duration {
        self.silence_limit().unwrap_or(EtcdRules::KEEP_ALIVE_TIMEOUT)
    }

    /// How long a restarted member takes to open its store.
    pub fn start_up(&self) -> Duration {
        let usual = EtcdRules::OPENING_A_GIB.mul_f64(self.data.bytes as f64 / f64::from(1 << 30));
        self.start_up.unwrap_or(if self.behaviour == Behaviour::Etcd {
            EtcdRules::OPENING + usual
        } else {
            Duration::ZERO
        })
    }

    /// The longest pause between two retransmissions, and so the longest that a member can take
    /// to be heard again after a cut.
    pub fn longest_retry(&self) -> Duration {
        let usual = self.read_timeout().map_or(EtcdRules::LONGEST_TCP_RETRY, |_| EtcdRules::REDIAL);
        self.longest_retry.unwrap_or(usual)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    Kubeadm,
    Talos,
    Kubespray,
    K3s,
    Rke2,
}

keywords!(Preset, "preset", {
    Kubeadm => "kubeadm",
    Talos => "talos",
    Kubespray => "kubespray",
    K3s => "k3s",
    Rke2 => "rke2",
});

impl Preset {
    /// Whether a new member starts as a learner, to be promoted once it has caught up.
    pub fn joins_as_learner(self) -> bool {
        self != Self::Kubespray
    }

    /// Whether an API server uses only the member on its own machine, where there is one.
    pub fn uses_own_member(self) -> bool {
        self != Self::Kubespray
    }

    /// The heartbeat interval and the election timeout that it installs etcd with.
    pub fn timeouts(self) -> (Duration, Duration) {
        let (heartbeat, election) = match self {
            Self::Kubeadm | Self::Talos => (100, 1000),
            Self::Kubespray => (250, 5000),
            Self::K3s | Self::Rke2 => (500, 5000),
        };
        (Duration::from_millis(heartbeat), Duration::from_millis(election))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Etcd,
    Openraft,
}

keywords!(Behaviour, "behaviour", { Etcd => "etcd", Openraft => "openraft" });

/// A count in openraft's `Config`, under the name that it has there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tuning {
    MaxPayloadEntries,
    MaxAppendEntries,
    MaxInSnapshotLogToKeep,
    PurgeBatchSize,
}

keywords!(Tuning, "setting", {
    MaxPayloadEntries => "max-payload-entries",
    MaxAppendEntries => "max-append-entries",
    MaxInSnapshotLogToKeep => "max-in-snapshot-log-to-keep",
    PurgeBatchSize => "purge-batch-size",
});

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EtcdVersion(pub u16, pub u16, pub u16);

/// A bug planted on purpose, to prove that the checkers catch it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    LeaderRestore,
    EarlyFlush,
    VoteNotPersisted,
    TruncationNotDurable,
    TimeoutAsSuccess,
    RefusalAsGrant,
    ReadWithoutQuorum,
    WriteAppliedTwice,
    SnapshotMislabelled,
    NoStepDown,
    ChangeAfterRemoval,
    LeaseForgotten,
    LeaseIgnored,
    PurgeOvertaken,
    SnapshotBehindLog,
    SnapshotOverNewerLog,
}

keywords!(Defect, "defect", {
    LeaderRestore => "leader-restore",
    EarlyFlush => "early-flush",
    VoteNotPersisted => "vote-not-persisted",
    TruncationNotDurable => "truncation-not-durable",
    TimeoutAsSuccess => "timeout-as-success",
    RefusalAsGrant => "refusal-as-grant",
    ReadWithoutQuorum => "read-without-quorum",
    WriteAppliedTwice => "write-applied-twice",
    SnapshotMislabelled => "snapshot-mislabelled",
    NoStepDown => "no-step-down",
    ChangeAfterRemoval => "change-after-removal",
    LeaseForgotten => "lease-forgotten",
    LeaseIgnored => "lease-ignored",
    PurgeOvertaken => "purge-overtaken",
    SnapshotBehindLog => "snapshot-behind-log",
    SnapshotOverNewerLog => "snapshot-over-newer-log",
});

impl Defect {
    /// A fault of openraft's alpha that later versions have mended, so that only the alpha needs a
    /// guard. examples/bank is built on that.
    pub fn is_mended(self) -> bool {
        matches!(
            self,
            Self::ChangeAfterRemoval
                | Self::LeaseForgotten
                | Self::LeaseIgnored
                | Self::PurgeOvertaken
                | Self::SnapshotBehindLog
        )
    }
}
