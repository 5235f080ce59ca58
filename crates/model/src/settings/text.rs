//! Reading and printing one setting.

use std::fmt;
use std::str::FromStr;

use super::{EtcdVersion, Setting, Tuning};
use crate::input_error::excerpt;
use crate::keyword::keyword;
use crate::units::{format_duration, parse_count, parse_duration};
use crate::{InputError, limits};

impl Setting {
    pub(crate) const KEYS: [&'static str; 31] = [
        "preset",
        "heartbeat",
        "election",
        "pre-vote",
        "strict-reconfig",
        "etcd-version",
        "behaviour",
        "writes",
        "shared-requests",
        "value-size",
        "rtt",
        "local-rtt",
        "fsync",
        "spikes",
        "data",
        "quota",
        "snapshot-every",
        "detect-dead",
        "longest-retry",
        "log-index",
        "start-up",
        "node-grace",
        "probe-every",
        "lease-reads",
        "max-payload-entries",
        "max-append-entries",
        "max-in-snapshot-log-to-keep",
        "purge-batch-size",
        "defect",
        "application",
        "seed",
    ];

    pub fn parse(key: &str, value: &str) -> Result<Self, InputError> {
        let setting = match keyword("setting", key.trim(), &Self::KEYS)? {
            "preset" => Self::Preset(value.parse()?),
            "heartbeat" => Self::Heartbeat(parse_duration(value)?),
            "election" => Self::Election(parse_duration(value)?),
            "pre-vote" => Self::PreVote(parse_switch(value)?),
            "strict-reconfig" => Self::StrictReconfig(parse_switch(value)?),
            "etcd-version" => Self::EtcdVersion(value.parse()?),
            "behaviour" => Self::Behaviour(value.parse()?),
            "writes" => Self::Writes(value.parse()?),
            "shared-requests" => Self::SharedRequests(value.parse()?),
            "rtt" => Self::Rtt(parse_duration(value)?),
            "fsync" => Self::Fsync(parse_duration(value)?),
            "spikes" => Self::Spikes(value.parse()?),
            "local-rtt" => Self::LocalRtt(parse_duration(value)?),
            "value-size" => Self::ValueSize(value.parse()?),
            "data" => Self::Data(value.parse()?),
            "quota" => Self::Quota(value.parse()?),
            "snapshot-every" => Self::SnapshotEvery(parse_count(value)?),
            "detect-dead" => Self::DetectDead(parse_duration(value)?),
            "longest-retry" => Self::LongestRetry(parse_duration(value)?),
            "probe-every" => Self::ProbeEvery(parse_duration(value)?),
            "log-index" => Self::LogIndex(parse_count(value)?),
            "node-grace" => Self::NodeGrace(parse_duration(value)?),
            "start-up" => Self::StartUp(parse_duration(value)?),
            "defect" => Self::Defect(value.parse()?),
            "application" => Self::Application(value.trim().into()),
            "seed" => Self::Seed(parse_count(value)?),
            "lease-reads" => Self::LeaseReads(parse_switch(value)?),
            key => Self::Tuning(key.parse()?, parse_count(value)?),
        };
        setting.check()?;
        Ok(setting)
    }

    /// The key, and the value as [`Setting::parse`] reads it.
    pub(crate) fn key_and_value(&self) -> (&'static str, String) {
        let switch = |on: bool| if on { "on" } else { "off" }.to_owned();
        match *self {
            Self::Preset(preset) => ("preset", preset.to_string()),
            Self::Heartbeat(time) => ("heartbeat", format_duration(time)),
            Self::Election(time) => ("election", format_duration(time)),
            Self::PreVote(on) => ("pre-vote", switch(on)),
            Self::StrictReconfig(on) => ("strict-reconfig", switch(on)),
            Self::EtcdVersion(version) => ("etcd-version", version.to_string()),
            Self::Behaviour(behaviour) => ("behaviour", behaviour.to_string()),
            Self::Writes(rate) => ("writes", rate.to_string()),
            Self::SharedRequests(rate) => ("shared-requests", rate.to_string()),
            Self::Rtt(time) => ("rtt", format_duration(time)),
            Self::Fsync(time) => ("fsync", format_duration(time)),
            Self::Spikes(spikes) => ("spikes", spikes.to_string()),
            Self::LocalRtt(time) => ("local-rtt", format_duration(time)),
            Self::ValueSize(size) => ("value-size", size.to_string()),
            Self::Data(size) => ("data", size.to_string()),
            Self::Quota(size) => ("quota", size.to_string()),
            Self::SnapshotEvery(entries) => ("snapshot-every", entries.to_string()),
            Self::DetectDead(time) => ("detect-dead", format_duration(time)),
            Self::LongestRetry(time) => ("longest-retry", format_duration(time)),
            Self::ProbeEvery(time) => ("probe-every", format_duration(time)),
            Self::LogIndex(index) => ("log-index", index.to_string()),
            Self::NodeGrace(time) => ("node-grace", format_duration(time)),
            Self::StartUp(time) => ("start-up", format_duration(time)),
            Self::LeaseReads(on) => ("lease-reads", switch(on)),
            Self::Tuning(tuning, count) => (tuning.as_str(), count.to_string()),
            Self::Defect(defect) => ("defect", defect.to_string()),
            Self::Application(ref name) => ("application", name.clone()),
            Self::Seed(seed) => ("seed", seed.to_string()),
        }
    }

    /// The text, made fit for a `set application` line and for the name of a folder.
    pub fn application_name(text: &str) -> String {
        let fit = |it: char| if it.is_ascii_alphanumeric() || "_:".contains(it) { it } else { '-' };
        if text.is_empty() { "unnamed".into() } else { text.chars().map(fit).take(100).collect() }
    }

    pub fn key(&self) -> &'static str {
        self.key_and_value().0
    }

    /// The limits that hold whatever the other settings are.
    pub(crate) fn check(&self) -> Result<(), InputError> {
        let key = self.key();
        match *self {
            Self::Heartbeat(time) | Self::Election(time) => {
                limits::no_longer(key, limits::interval(key, time)?, limits::ELECTION).map(drop)
            }
            Self::Rtt(time) | Self::LocalRtt(time) | Self::Fsync(time) | Self::StartUp(time) => {
                limits::no_longer(key, time, limits::DELAY).map(drop)
            }
            Self::LongestRetry(time) | Self::NodeGrace(time) => {
                limits::no_longer(key, limits::interval(key, time)?, limits::DELAY).map(drop)
            }
            Self::ProbeEvery(time) if time < *limits::PROBE_EVERY.start() => {
                let least = format_duration(*limits::PROBE_EVERY.start());
                Err(InputError::new(format!("{key} must be at least {least}")))
            }
            Self::ProbeEvery(time) => {
                limits::no_longer(key, time, *limits::PROBE_EVERY.end()).map(drop)
            }
            Self::DetectDead(time) => {
                limits::no_longer(key, time, limits::SIMULATED_TIME).map(drop)
            }
            Self::Writes(rate) | Self::SharedRequests(rate) => {
                limits::at_most(key, rate, limits::WRITE_RATE).map(drop)
            }
            Self::Data(size) | Self::Quota(size) => {
                limits::at_most(key, size, limits::DATA).map(drop)
            }
            Self::Application(ref name) if *name != Self::application_name(name) => {
                Err(InputError::new(format!("{} is not an application's name", excerpt(name)))
                    .with_help("use up to 100 letters, digits and the signs `_`, `:` and `-`"))
            }
            Self::Spikes(spikes) => spikes.check(None),
            Self::ValueSize(size) => limits::at_most(key, size, limits::VALUE)
                .map(drop)
                .map_err(|error| error.with_help("etcd refuses a request above 1.5MiB")),
            Self::Tuning(Tuning::MaxInSnapshotLogToKeep, 0) => Ok(()),
            Self::SnapshotEvery(0) | Self::Tuning(_, 0) => {
                Err(InputError::new(format!("{key} must be at least 1")))
            }
            Self::SnapshotEvery(entries) | Self::Tuning(_, entries) => {
                limits::at_most(key, entries, u32::MAX.into()).map(drop)
            }
            _ => Ok(()),
        }
    }
}

fn parse_switch(value: &str) -> Result<bool, InputError> {
    let word = keyword("switch", value.trim(), &["on", "off", "true", "false"])?;
    Ok(matches!(word, "on" | "true"))
}

impl FromStr for Setting {
    type Err = InputError;

    /// Reads a flag's `KEY=VALUE`, or the `KEY VALUE` that is printed.
    fn from_str(text: &str) -> Result<Self, InputError> {
        let (key, value) =
            text.split_once('=').or(text.trim().split_once(' ')).ok_or_else(|| {
                InputError::new(format!("{} has no value", excerpt(text)))
                    .with_help("write KEY=VALUE, as in `election=2s`")
            })?;
        Self::parse(key, value)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, value) = self.key_and_value();
        write!(f, "{key} {value}")
    }
}

impl FromStr for EtcdVersion {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let parts = text.trim().trim_start_matches(['v', 'V']).split('.');
        match parts.map(str::parse).collect::<Result<Vec<u16>, _>>().as_deref() {
            Ok(&[major @ 3, minor]) => Ok(Self(major, minor, 0)),
            Ok(&[major @ 3, minor, patch]) => Ok(Self(major, minor, patch)),
            _ => Err(InputError::new(format!("{} is not a version of etcd 3", excerpt(text)))
                .with_help("write it like `3.5.16`")),
        }
    }
}

impl fmt::Display for EtcdVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
