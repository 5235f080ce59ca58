//! What the engine and its sandbox say to each other, as JSON Lines.

use std::io::{self, Write};
use std::time::Duration;

use quorumlab_judge::engine::{ReadBack, StoredWrite};
use quorumlab_model::change::{Change, Machine};
use quorumlab_model::event::EventKind;
use quorumlab_model::request::{Request, RequestId};
use quorumlab_model::{Name, Settings};
use serde::{Deserialize, Serialize};

use crate::kubernetes::ApiBrief;
use crate::programs::Programs;

/// The first line that a sandbox reads.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    pub programs: Programs,
    pub machines: Vec<Machine>,
    /// Decides which packets are lost or late.
    pub seed: u64,
    /// What every member is started with.
    pub flags: Vec<String>,
    pub request_timeout: Duration,
    pub api: Option<ApiBrief>,
}

pub fn flags(settings: &Settings) -> Vec<String> {
    vec![
        format!("--heartbeat-interval={}", settings.heartbeat.as_millis()),
        format!("--election-timeout={}", settings.election.as_millis()),
        format!("--pre-vote={}", settings.pre_vote),
        format!("--strict-reconfig-check={}", settings.strict_reconfig),
        format!("--quota-backend-bytes={}", settings.quota.bytes),
        format!("--snapshot-count={}", settings.snapshot_every),
    ]
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Change(Change),
    Submit {
        id: RequestId,
        via: Name,
        request: Request,
    },
    /// Answered with `Settled`, once all earlier orders are carried out.
    Settle,
    /// Has the members' progress sampled now, and not at the next interval.
    Sample,
    /// Answered with `Notice::ReadBack`.
    ReadBack(Vec<StoredWrite>),
}

#[derive(Serialize, Deserialize)]
pub enum Notice {
    Event(EventKind),
    Settled,
    ReadBack(Vec<ReadBack>),
}

pub fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, message)?;
    out.write_all(b"\n")
}
