//! The clients: those that keep working whatever the script does, and the expectations' probes.

use std::time::Duration;

use quorumlab_model::request::{Answer, Purpose, Request, RequestId};
use quorumlab_model::units::Rate;
use quorumlab_model::{Name, Settings};
use rand::{Rng, RngExt};
use rustc_hash::FxHashMap;

use super::testbed::Testbed;
use super::ticker::Ticker;
use crate::EngineError;
use crate::observed::Operation;
use crate::traffic::probe_interval;

const BACKGROUND_FOLDER: &str = "/quorumlab/load/";
const PROBE_FOLDER: &str = "/quorumlab/probe/";
/// Few enough that the store stays small however long the run.
const KEYS: u64 = 16;
/// Each of these probes is a new TLS connection, which is dear on real Kubernetes.
const API_PROBE_INTERVAL: Duration = Duration::from_millis(200);
const SHARED_KEYS: usize = 3;

#[derive(Default)]
pub struct Load {
    background: Option<Ticker>,
    shared: Option<Ticker>,
    /// `None` while no expectation is probing.
    probes: Option<Ticker>,
    next_api_probe: Duration,
    last_via: Option<Name>,
    /// What each shared key probably holds, so that some comparisons succeed.
    guesses: [Option<String>; SHARED_KEYS],
    /// The key of each shared request in flight, and the value that it may write.
    shared_in_flight: FxHashMap<RequestId, (usize, String)>,
}

fn is_due(ticker: &mut Option<Ticker>, now: Duration) -> bool {
    ticker.as_mut().is_some_and(|ticker| ticker.tick(now))
}

/// Whether background or probe writes go to this key.
pub fn is_load_key(key: &str) -> bool {
    key.starts_with(BACKGROUND_FOLDER) || key.starts_with(PROBE_FOLDER)
}

fn request(operation: Operation, folder: &str, testbed: &Testbed) -> Request {
    let id = testbed.seen().requests.next_id();
    operation.request(format!("{folder}{}", id.0 % KEYS), id)
}

/// Sends one background write.
pub fn write_through(via: &Name, testbed: &mut Testbed) -> Result<(), EngineError> {
    let write = request(Operation::Write, BACKGROUND_FOLDER, testbed);
    testbed.send(via, write, Purpose::Background).map(drop)
}

impl Load {
    pub fn start(&mut self, settings: &Settings, now: Duration) {
        let ticker = |rate: Rate| {
            let every = rate.interval()?.max(Duration::from_micros(1));
            Some(Ticker { next: now, every })
        };
        self.background = ticker(settings.writes);
        self.shared = ticker(settings.shared_requests);
    }

    pub fn next_due(&self) -> Option<Duration> {
        [&self.background, &self.shared, &self.probes].into_iter().flatten().map(|it| it.next).min()
    }

    pub fn learn(&mut self, id: RequestId, answer: &Answer) {
        match (self.shared_in_flight.remove(&id), answer) {
            (Some((slot, value)), Answer::Written { changed: true, .. }) => {
                self.guesses[slot] = Some(value)
            }
            (Some((slot, _)), Answer::Read { value, .. }) => self.guesses[slot].clone_from(value),
            _ => {}
        }
    }

    pub fn send_due(
        &mut self,
        testbed: &mut Testbed,
        rng: &mut impl Rng,
    ) -> Result<(), EngineError> {
        let now = testbed.now();
        if is_due(&mut self.background, now) {
            self.send_background_write(testbed)?;
        }
        if is_due(&mut self.shared, now) {
            self.send_shared_request(testbed, rng)?;
        }
        if is_due(&mut self.probes, now) {
            self.send_probes(testbed)?;
        }
        Ok(())
    }

    /// The expectations may want something new, which must not wait for the next tick.
    pub fn probe_now(&mut self, testbed: &mut Testbed) -> Result<(), EngineError> {
        let every = probe_interval(&testbed.seen().plan.settings);
        self.probes = Some(Ticker { next: testbed.now() + every, every });
        self.next_api_probe = testbed.now();
        self.send_probes(testbed)
    }

    fn send_probes(&mut self, testbed: &mut Testbed) -> Result<(), EngineError> {
        let wanted = testbed.journal.agenda.probes(testbed.seen());
        self.probes.take_if(|_| wanted.is_none());
        let now = testbed.now();
        let is_api_due = self.next_api_probe <= now;
        for (operation, via) in wanted.into_iter().flatten() {
            if operation == Operation::ApiWrite {
                if !is_api_due {
                    continue;
                }
                self.next_api_probe = now + API_PROBE_INTERVAL;
            }
            testbed.send(&via, request(operation, PROBE_FOLDER, testbed), Purpose::Probe)?;
        }
        Ok(())
    }

    fn send_background_write(&mut self, testbed: &mut Testbed) -> Result<(), EngineError> {
        let (view, last) = (&testbed.seen().cluster, self.last_via.as_ref());
        let next = view.voters_up().find(|&voter| Some(voter) > last);
        let Some(via) = next.or_else(|| view.voters_up().next()).cloned() else { return Ok(()) };
        write_through(&via, testbed)?;
        self.last_via = Some(via);
        Ok(())
    }

    fn send_shared_request(
        &mut self,
        testbed: &mut Testbed,
        rng: &mut impl Rng,
    ) -> Result<(), EngineError> {
        let voters: Vec<_> = testbed.seen().cluster.voters_up().collect();
        if voters.is_empty() {
            return Ok(());
        }
        let via = voters[rng.random_range(0..voters.len())].clone();
        let slot = rng.random_range(0..SHARED_KEYS);
        let key = format!("/quorumlab/shared/{slot}");
        let id = testbed.seen().requests.next_id();
        let value = id.0.to_string();
        self.shared_in_flight.insert(id, (slot, value.clone()));
        let request = match rng.random_range(0..4) {
            1 if testbed.seen().capabilities.compare_and_swap => {
                Request::CompareAndSwap { key, expected: self.guesses[slot].clone(), value }
            }
            0 | 1 => Request::Put { key, value },
            _ => Request::Get { key, stale: false },
        };
        testbed.send(&via, request, Purpose::Shared).map(drop)
    }
}
