//! A member's flags, and the openraft configuration that they amount to.

use std::collections::BTreeMap;
use std::time::Duration;

use openraft::{Config, ConfigError, SnapshotPolicy, StepDownPolicy};
use quorumlab_model::Settings;
use quorumlab_model::settings::{Behaviour, Defect, EtcdRules, Tuning};

use crate::IS_ALPHA;

/// An idle peer is pinged at most once a heartbeat. A member with less patience than a few pings
/// would take live peers for dead, and greet each of their greetings as a new connection.
fn shortest_detection(heartbeat: Duration) -> Duration {
    (3 * heartbeat).min(Duration::from_secs(5))
}

#[derive(Clone, Debug)]
pub struct Rules {
    /// Whether etcd's rules are layered on openraft.
    pub(crate) as_etcd: bool,
    pub(crate) heartbeat: Duration,
    pub(crate) election: Duration,
    pub(crate) request_timeout: Duration,
    /// After how long a silence a peer is taken for dead. `None` leaves that to TCP.
    pub(crate) detect_dead: Option<Duration>,
    start_up: Duration,
    pub(crate) log_index: u64,
    pub(crate) pre_vote: bool,
    pub(crate) strict_reconfig: bool,
    pub(crate) version: EtcdRules,
    pub(crate) initial_data: u64,
    pub(crate) quota: u64,
    snapshot_every: u64,
    snapshot_every_given: bool,
    pub(crate) lease_reads: bool,
    tuning: BTreeMap<Tuning, u64>,
    /// A bug of openraft's own that the member does not guard against, as it otherwise would.
    pub unguarded: Option<Defect>,
    /// A user's own. The settings change only what they name.
    pub own_config: Option<Config>,
}

impl Rules {
    pub fn new(settings: &Settings) -> Self {
        Self {
            as_etcd: settings.behaviour == Behaviour::Etcd,
            heartbeat: settings.heartbeat,
            election: settings.election,
            request_timeout: settings.request_timeout(),
            detect_dead: settings
                .silence_limit()
                .map(|it| it.max(shortest_detection(settings.heartbeat))),
            pre_vote: settings.pre_vote,
            strict_reconfig: settings.strict_reconfig,
            version: EtcdRules::of(settings.etcd_version),
            start_up: settings.start_up(),
            log_index: settings.log_index,
            initial_data: settings.data.bytes,
            quota: settings.quota.bytes,
            snapshot_every: settings.snapshot_every,
            snapshot_every_given: settings.snapshot_every_given,
            lease_reads: settings.lease_reads,
            tuning: settings.tuning.clone(),
            unguarded: None,
            own_config: None,
        }
    }

    pub(crate) fn guards_against(&self, defect: Defect) -> bool {
        self.unguarded != Some(defect) && (IS_ALPHA || !defect.is_mended())
    }

    /// How long a restarted member stays silent. openraft forgets the lease that it had granted,
    /// and could help to elect a leader while the old one still serves reads.
    pub(crate) fn restart_pause(&self) -> Duration {
        let waits_out_lease = self.lease_reads && self.guards_against(Defect::LeaseForgotten);
        self.start_up.max(if waits_out_lease { 2 * self.election } else { Duration::ZERO })
    }

    /// How long etcd waits for a peer to take a connection.
    pub(crate) fn dial_timeout(&self) -> Duration {
        Duration::from_secs(1) + self.election
    }

    pub(crate) fn election_ticks(&self) -> u32 {
        (self.election.as_nanos() / self.heartbeat.as_nanos()) as u32
    }

    pub(crate) fn openraft_config(&self) -> Result<Config, ConfigError> {
        let millis = |duration: Duration| (duration.as_millis() as u64).max(1);
        let mut shared = self.own_config.clone().unwrap_or_else(|| Config {
            max_in_snapshot_log_to_keep: EtcdRules::CATCH_UP_ENTRIES,
            // In etcd, a restarted leader is a follower.
            enable_leader_restore: Some(!self.guards_against(Defect::LeaderRestore)),
            ..Config::default()
        });
        if self.own_config.is_none() || self.snapshot_every_given {
            shared.snapshot_policy = SnapshotPolicy::LogsSinceLast(self.snapshot_every);
            shared.max_in_snapshot_log_to_keep =
                shared.max_in_snapshot_log_to_keep.min(self.snapshot_every / 2);
        }
        for (tuning, &count) in &self.tuning {
            match tuning {
                Tuning::MaxPayloadEntries => shared.max_payload_entries = count,
                Tuning::MaxAppendEntries => shared.max_append_entries = Some(count),
                Tuning::MaxInSnapshotLogToKeep => shared.max_in_snapshot_log_to_keep = count,
                Tuning::PurgeBatchSize => shared.purge_batch_size = count,
            }
        }
        if !self.as_etcd {
            let spread = self.own_config.as_ref().map_or(millis(self.election), |own| {
                own.election_timeout_max.saturating_sub(own.election_timeout_min)
            });
            return Config {
                heartbeat_interval: millis(self.heartbeat),
                election_timeout_min: millis(self.election),
                election_timeout_max: millis(self.election) + spread,
                enable_pre_vote: Some(self.pre_vote),
                ..shared
            }
            .validate();
        }
        // The layer keeps time itself. What is left to these three is the lease, which must be
        // over by the earliest campaign, and the deadlines of votes and heartbeats.
        let lease = millis(self.heartbeat * (self.election_ticks() - 1)).max(3);
        Config {
            enable_tick: false,
            enable_elect: false,
            enable_heartbeat: false,
            election_timeout_max: lease,
            election_timeout_min: lease - 1,
            heartbeat_interval: lease - 2,
            removed_leader_step_down: StepDownPolicy::Never,
            ..shared
        }
        .validate()
    }
}

#[cfg(test)]
mod tests {
    use quorumlab_model::Setting;

    use super::*;

    fn config_with(more: &[&str]) -> Config {
        let base = ["behaviour=openraft", "heartbeat=50ms", "election=150ms"];
        let given =
            Vec::from_iter(base.iter().chain(more).map(|it| it.parse::<Setting>().unwrap()));
        let mut rules = Rules::new(&Settings::resolve(&[], &given, &[]).unwrap());
        rules.own_config = Some(own());
        rules.openraft_config().unwrap()
    }

    fn own() -> Config {
        let (enable_pre_vote, snapshot_policy) = (Some(false), SnapshotPolicy::Never);
        Config {
            election_timeout_max: 700,
            purge_batch_size: 9,
            enable_pre_vote,
            snapshot_policy,
            ..Config::default()
        }
    }

    #[test]
    fn a_users_config_is_changed_only_where_a_setting_says_so() {
        assert_eq!(format!("{:?}", config_with(&[])), format!("{:?}", own()));
        let changed = config_with(&["snapshot-every=10", "election=1s"]);
        assert_eq!(changed.snapshot_policy, SnapshotPolicy::LogsSinceLast(10));
        assert_eq!((changed.max_in_snapshot_log_to_keep, changed.purge_batch_size), (5, 9));
        assert_eq!((changed.election_timeout_min, changed.election_timeout_max), (1000, 1550));
    }
}
