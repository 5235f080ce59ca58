//! From layers of settings to their final values.

use super::{Behaviour, EtcdRules, Setting, Settings};
use crate::InputError;
use crate::units::format_duration;

impl Settings {
    /// A flag beats the scenario, which beats the topology, which beats the preset.
    pub fn resolve(
        topology: &[Setting],
        scenario: &[Setting],
        flags: &[Setting],
    ) -> Result<Self, InputError> {
        let mut settings = Self::default();
        let (mut heartbeat, mut election, mut pre_vote) = (None, None, None);
        for setting in topology.iter().chain(scenario).chain(flags) {
            setting.check()?;
            match *setting {
                Setting::Preset(preset) => settings.preset = preset,
                Setting::Heartbeat(time) => heartbeat = Some(time),
                Setting::Election(time) => election = Some(time),
                Setting::PreVote(on) => pre_vote = Some(on),
                Setting::StrictReconfig(on) => settings.strict_reconfig = on,
                Setting::EtcdVersion(version) => {
                    (settings.etcd_version, settings.etcd_version_given) = (version, true)
                }
                Setting::Behaviour(behaviour) => settings.behaviour = behaviour,
                Setting::Writes(rate) => settings.writes = rate,
                Setting::SharedRequests(rate) => settings.shared_requests = rate,
                Setting::Rtt(time) => settings.rtt = time,
                Setting::Fsync(time) => settings.fsync = time,
                Setting::Spikes(spikes) => settings.spikes = Some(spikes),
                Setting::LocalRtt(time) => settings.local_rtt = time,
                Setting::ValueSize(size) => settings.value_size = size,
                Setting::Data(size) => settings.data = size,
                Setting::Quota(size) => settings.quota = size,
                Setting::SnapshotEvery(entries) => {
                    (settings.snapshot_every, settings.snapshot_every_given) = (entries, true)
                }
                Setting::DetectDead(time) => settings.detect_dead = Some(time),
                Setting::LongestRetry(time) => settings.longest_retry = Some(time),
                Setting::ProbeEvery(time) => settings.probe_every = time,
                Setting::LogIndex(index) => settings.log_index = index,
                Setting::NodeGrace(time) => settings.node_grace = Some(time),
                Setting::StartUp(time) => settings.start_up = Some(time),
                Setting::LeaseReads(on) => settings.lease_reads = on,
                Setting::Tuning(tuning, count) => _ = settings.tuning.insert(tuning, count),
                Setting::Defect(defect) => settings.defect = Some(defect),
                Setting::Application(ref name) => settings.application = Some(name.clone()),
                Setting::Seed(seed) => settings.seed = Some(seed),
            }
        }
        let (preset_heartbeat, preset_election) = settings.preset.timeouts();
        settings.heartbeat = heartbeat.unwrap_or(preset_heartbeat);
        settings.election = election.unwrap_or(preset_election);
        settings.pre_vote = pre_vote.unwrap_or(
            settings.behaviour == Behaviour::Etcd && EtcdRules::of(settings.etcd_version).pre_vote,
        );
        settings.check_timeouts()?;
        Ok(settings)
    }

    fn check_timeouts(&self) -> Result<(), InputError> {
        let is_plain = self.behaviour == Behaviour::Openraft;
        if self.election >= 5 * self.heartbeat || (is_plain && self.election > self.heartbeat) {
            return Ok(());
        }
        let [election, heartbeat, longer, shorter] =
            [self.election, self.heartbeat, 5 * self.heartbeat, self.election / 5]
                .map(format_duration);
        if is_plain {
            return Err(InputError::new(format!(
                "the election timeout of {election} is no longer than the heartbeat of {heartbeat}"
            )));
        }
        Err(InputError::new(format!(
            "the election timeout of {election} is under five heartbeats of {heartbeat}"
        ))
        .with_help(format!(
            "etcd needs `election` at {longer} or more, or `heartbeat` at {shorter} or less"
        )))
    }
}

impl Setting {
    /// Whether it may be the reason why the two timeouts don't fit each other.
    pub(crate) fn is_timeout(&self) -> bool {
        matches!(self, Self::Heartbeat(_) | Self::Election(_))
    }
}
