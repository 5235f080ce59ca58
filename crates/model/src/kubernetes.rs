//! The clients of the Kubernetes API, and what is seen of the processes that serve them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Name, Settings};

/// How long any client waits for an answer.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
/// The API is steady once no write has failed for this long.
pub const STEADY_FOR: Duration = Duration::from_secs(60);
/// A kubelet renews its lease after a quarter of the lease's 40 s.
pub const RENEW_EVERY: Duration = Duration::from_secs(10);
/// How long a pod stays on a node that is NotReady, unless it says otherwise.
pub const POD_TOLERATION: Duration = Duration::from_secs(300);

/// How often a client writes, unless its last write is still unanswered.
pub fn write_every(settings: &Settings) -> Duration {
    settings.probe_every.max(Duration::from_secs(1))
}

/// One of a site's clients. The number tells those of one kind apart.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum ApiClient {
    /// Connects for each write, as `kubectl` does.
    #[default]
    Fresh,
    /// Keeps its connection for as long as it lasts, as a controller does.
    Kept(u16),
    /// Keeps its connection too, and writes only its node's lease.
    Kubelet(u16),
}

impl ApiClient {
    pub fn is_fresh(&self) -> bool {
        *self == Self::Fresh
    }

    pub fn is_kubelet(self) -> bool {
        matches!(self, Self::Kubelet(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ApiReport {
    /// The API server on this machine has begun to serve.
    Serving,
    /// The controllers on this machine have won their lease.
    ControllersElected,
    /// A client on this machine has a new connection, to this API server.
    Connected { client: ApiClient, server: Name },
    /// The controllers have marked the node of a kubelet on this machine.
    NodeMarked { kubelet: ApiClient, ready: bool },
}
