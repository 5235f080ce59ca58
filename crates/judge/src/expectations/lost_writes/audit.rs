//! Asking the members for the writes, for an engine that reports nothing of its storage.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, EventKind};
use quorumlab_model::request::{Answer, Request, RequestId};

use super::ledger::Ledger;
use crate::engine::{ReadBack, StoredWrite};
use crate::expectations::fold::Probe;
use crate::observed::{News, Observed, Operation};

/// The key and value of every acknowledged write.
#[derive(Default)]
pub struct Writes {
    in_flight: BTreeMap<RequestId, (String, String)>,
    acknowledged: Vec<(ClusterId, StoredWrite)>,
}

impl Writes {
    pub fn observe(&mut self, event: &EventKind) {
        match event {
            EventKind::Asked {
                id,
                request:
                    Request::Put { key, value }
                    | Request::ApiPut { key, value, .. }
                    | Request::CompareAndSwap { key, value, .. },
                ..
            } => drop(self.in_flight.insert(*id, (key.clone(), value.clone()))),
            EventKind::Answered { id, answer } => {
                if let (Some((key, value)), &Answer::Written { cluster, position, changed: true }) =
                    (self.in_flight.remove(id), answer)
                {
                    self.acknowledged.push((cluster, StoredWrite { position, key, value }));
                }
            }
            _ => {}
        }
    }
}

/// One line's look at the writes acknowledged before it. It begins with a linearizable read in
/// each cluster: a member that answers has applied all that its cluster has committed.
pub struct Audit {
    pub ledger: Ledger,
    writes: Vec<(ClusterId, StoredWrite)>,
    first_request: RequestId,
    pub gives_up: Duration,
    /// The clusters that have answered that read, and so are serving.
    pub serving: BTreeSet<ClusterId>,
    pub found: Option<Vec<ReadBack>>,
}

impl Audit {
    pub fn begin(ledger: &Ledger, writes: &Writes, seen: &Observed) -> Self {
        Self {
            ledger: ledger.clone(),
            writes: writes.acknowledged.clone(),
            first_request: seen.requests.next_id(),
            gives_up: seen.now + seen.plan.settings.request_timeout(),
            serving: BTreeSet::new(),
            found: None,
        }
    }

    pub fn observe(&mut self, news: &News) {
        if let Some((sent, Answer::Read { cluster, .. })) = news.answered()
            && sent.id >= self.first_request
            && sent.operation == Some(Operation::Read)
        {
            self.serving.insert(*cluster);
        }
    }

    /// Empty once every cluster that might be serving has answered, or time is up.
    pub fn reads(&self, seen: &Observed) -> Vec<Probe> {
        let mut silent = seen.cluster.serving();
        silent.retain(|cluster, _| !self.serving.contains(cluster) && seen.now < self.gives_up);
        silent.into_values().flatten().map(|voter: Name| (Operation::Read, voter)).collect()
    }

    pub fn writes(&self) -> Vec<StoredWrite> {
        self.writes.iter().map(|(_, write)| write.clone()).collect()
    }

    /// The position before the first of this cluster's writes that a member did not return.
    pub fn unbroken_prefix(&self, origin: ClusterId, returned: &[bool]) -> Option<u64> {
        let writes = self.writes.iter().enumerate().filter(|(_, (cluster, _))| *cluster == origin);
        let missing = writes.filter(|(place, _)| returned.get(*place) != Some(&true));
        missing
            .map(|(_, (_, write))| write.position)
            .min()
            .map_or(Some(u64::MAX), |it| it.checked_sub(1))
    }
}
