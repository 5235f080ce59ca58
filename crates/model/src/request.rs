//! What clients and operators ask of a member, and what they are told.

use serde::{Deserialize, Serialize};

use crate::Name;
use crate::change::Seat;
use crate::event::ClusterId;
use crate::keyword::keywords;
use crate::kubernetes::ApiClient;

/// Counts up from 0 in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RequestId(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Request {
    Put {
        key: String,
        value: String,
    },
    /// Writes `value` if the key holds `expected`, where `None` is no key.
    CompareAndSwap {
        key: String,
        expected: Option<String>,
        value: String,
    },
    Get {
        key: String,
        stale: bool,
    },
    /// A put by a worker, through the balancer and an API server.
    ApiPut {
        key: String,
        value: String,
        #[serde(default, skip_serializing_if = "ApiClient::is_fresh")]
        client: ApiClient,
    },
    /// Gives the client a connection to this API server, through the balancer. It is `Refused` if
    /// the balancer would not use that server with nothing failing.
    ApiConnect {
        client: ApiClient,
        server: Name,
    },
    /// Registers an installed machine under a new id. Once that is `Done`, its disk is empty and
    /// `Change::Start` makes it join.
    AddMember {
        node: Name,
        seat: Seat,
    },
    Promote {
        node: Name,
    },
    RemoveMember {
        node: Name,
    },
    ChangeMembership {
        voters: Vec<Name>,
        retain: bool,
    },
    /// A transfer goes to the leader, and any other to `node` itself.
    Trigger {
        trigger: Trigger,
        node: Name,
    },
    /// Asks the leader to hand over.
    Transfer {
        to: Name,
    },
    /// Saves the member's state for `Change::Restore`.
    Backup {
        name: Name,
    },
}

/// What openraft's `Raft::trigger` can begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    Snapshot,
    /// Drops every entry that the last snapshot covers.
    Purge,
    /// With no pre-vote, whatever the settings say.
    Election,
    PreVote,
    /// The leader hands over at once, whether or not its heir has caught up.
    Transfer,
}

keywords!(Trigger, "trigger", {
    Snapshot => "snapshot",
    Purge => "purge",
    Election => "election",
    PreVote => "pre-vote",
    Transfer => "transfer",
});

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// Committed at `position` of that cluster's history. `changed` is false for a
    /// compare-and-swap whose comparison failed.
    Written {
        cluster: ClusterId,
        position: u64,
        changed: bool,
    },
    Read {
        cluster: ClusterId,
        value: Option<String>,
    },
    Done,
    /// It had no effect and never will.
    Refused(String),
    /// It timed out or the connection broke. It may take effect at any later time, or never.
    Unknown(String),
}

/// Why a request was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// A step of the scenario.
    Step,
    Background,
    /// The `shared-requests` load.
    Shared,
    /// An expectation's own request.
    Probe,
    /// From one of the standing clients of the Kubernetes API.
    Client,
}
