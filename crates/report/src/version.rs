//! Which etcd a result speaks of, since the versions answer some questions differently.

use quorumlab_model::Settings;
use quorumlab_model::settings::{Behaviour, EtcdVersion};
use serde::Serialize;

/// No version applies to plain openraft.
fn modelled(settings: &Settings) -> Option<EtcdVersion> {
    (settings.behaviour == Behaviour::Etcd).then_some(settings.etcd_version)
}

/// The version, and whether it is only the default.
pub(crate) fn value(settings: &Settings) -> Option<String> {
    let note = if settings.etcd_version_given { "" } else { " (the default)" };
    modelled(settings).map(|version| format!("{version}{note}"))
}

/// The behaviour with its version, in the words that set them.
pub fn behaviour_and_version(settings: &Settings) -> String {
    let version = value(settings).map(|it| format!(", etcd-version {it}"));
    format!("behaviour {}{}", settings.behaviour, version.unwrap_or_default())
}

/// Keys to flatten into a report. Both are null where no version applies.
#[derive(Serialize)]
pub(crate) struct VersionJson {
    etcd_version: Option<String>,
    pub etcd_version_given: Option<bool>,
}

impl VersionJson {
    pub fn of(settings: &Settings) -> Self {
        Self {
            etcd_version: modelled(settings).map(|it| it.to_string()),
            etcd_version_given: modelled(settings).map(|_| settings.etcd_version_given),
        }
    }
}
