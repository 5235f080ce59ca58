//! Gives background and probe writes the size of `value-size`. Only the engine sees the padding, so
//! events, traces and the clients' history keep the short value that makes each write unique.

use std::time::Duration;

use quorumlab_model::change::Change;
use quorumlab_model::event::{Event, EventKind};
use quorumlab_model::request::{Answer, Request, RequestId};
use quorumlab_model::{Name, limits};
use rustc_hash::FxHashSet;

use super::load::is_load_key;
use crate::engine::{Capabilities, ReadBack, StoredWrite, Until};
use crate::{Engine, EngineError, Setup};

/// One byte even in JSON, and not a character that a user's own value would end in.
const FILLER: &str = "\x7f";

struct PaddedEngine {
    engine: Box<dyn Engine>,
    value_size: usize,
    members: usize,
    /// Padded writes that were not refused, and so may be stored.
    stored: usize,
    /// The unanswered requests on padded keys.
    writes: FxHashSet<RequestId>,
    reads: FxHashSet<RequestId>,
}

pub fn wrap(engine: Box<dyn Engine>, setup: &Setup) -> Box<dyn Engine> {
    let value_size = setup.settings.value_size.bytes as usize;
    if value_size == 0 {
        return engine;
    }
    let members = setup.machines.iter().filter(|machine| machine.seat.is_some()).count();
    let (stored, writes, reads) = Default::default();
    Box::new(PaddedEngine { engine, value_size, members, stored, writes, reads })
}

impl PaddedEngine {
    fn pad(&self, value: &mut String) {
        value.push_str(&FILLER.repeat(self.value_size.saturating_sub(value.len())));
    }

    fn count_write(&mut self, id: RequestId) -> Result<(), EngineError> {
        self.writes.insert(id);
        self.stored += 1;
        let limit = limits::STORED_VALUES;
        if (self.stored * self.value_size * self.members) as u64 <= limit.bytes {
            return Ok(());
        }
        Err(EngineError::Failed(format!(
            "after {} writes, the members' values are over the limit of {limit} in all; \
             lower `value-size` or `writes`, or run for less time",
            self.stored
        )))
    }

    fn take_answer(&mut self, id: RequestId, answer: &mut Answer) {
        let (is_write, is_read) = (self.writes.remove(&id), self.reads.remove(&id));
        match answer {
            Answer::Refused(_) if is_write => self.stored -= 1,
            Answer::Read { value: Some(value), .. } if is_read => {
                *value = value.trim_end_matches(FILLER).to_owned();
            }
            _ => {}
        }
    }
}

impl Engine for PaddedEngine {
    fn submit(&mut self, id: RequestId, via: &Name, request: &Request) -> Result<(), EngineError> {
        let mut request = request.clone();
        match &mut request {
            Request::Put { key, value } | Request::ApiPut { key, value, .. }
                if is_load_key(key) =>
            {
                self.count_write(id)?;
                self.pad(value);
            }
            Request::Get { key, .. } if is_load_key(key) => drop(self.reads.insert(id)),
            _ => {}
        }
        self.engine.submit(id, via, &request)
    }

    fn advance(&mut self, until: Until, events: &mut Vec<Event>) -> Result<(), EngineError> {
        let before = events.len();
        self.engine.advance(until, events)?;
        for event in &mut events[before..] {
            if let EventKind::Answered { id, answer } = &mut event.kind {
                self.take_answer(*id, answer);
            }
        }
        Ok(())
    }

    fn read_back(&mut self, writes: &[StoredWrite]) -> Result<Vec<ReadBack>, EngineError> {
        let mut writes = writes.to_vec();
        for write in writes.iter_mut().filter(|write| is_load_key(&write.key)) {
            self.pad(&mut write.value);
        }
        self.engine.read_back(&writes)
    }

    fn change(&mut self, change: &Change) -> Result<(), EngineError> {
        self.members += usize::from(matches!(change, Change::Install(_)));
        self.engine.change(change)
    }

    fn now(&self) -> Duration {
        self.engine.now()
    }

    fn start_timeline(&mut self) {
        self.engine.start_timeline();
    }

    fn capabilities(&self) -> Capabilities {
        self.engine.capabilities()
    }

    fn traffic_hash(&self) -> u64 {
        self.engine.traffic_hash()
    }
}
