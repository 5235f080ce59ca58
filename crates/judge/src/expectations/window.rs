//! The probes of a `for`, which counts from its own line.

use std::time::Duration;

use quorumlab_model::request::{Purpose, RequestId};

use super::fold::Ruling;
use crate::observed::{Observed, Operation, Sent};

pub struct Window {
    pub operation: Operation,
    pub start: Duration,
    pub end: Duration,
    /// By now a healthy cluster would have answered every probe.
    pub answers_due: Duration,
    first_request: RequestId,
}

impl Window {
    pub fn open(operation: Operation, length: Duration, seen: &Observed) -> Result<Self, Ruling> {
        let (start, end) = (seen.now, end_of(length, seen)?);
        let answers_due = end + seen.healthy_answer_time(operation);
        Ok(Self { operation, start, end, answers_due, first_request: seen.requests.next_id() })
    }

    pub fn is_open(&self, seen: &Observed) -> bool {
        seen.now < self.end
    }

    pub fn holds(&self, sent: &Sent) -> bool {
        (sent.purpose, sent.operation) == (Purpose::Probe, Some(self.operation))
            && sent.id >= self.first_request
            && sent.at < self.end
    }
}

/// Of a window that opens now. An empty one can show nothing.
pub fn end_of(length: Duration, seen: &Observed) -> Result<Duration, Ruling> {
    if length.is_zero() {
        Err(Ruling::unobserved("the window is empty"))
    } else {
        Ok(seen.now + length)
    }
}
