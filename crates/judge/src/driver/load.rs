//! The clients that keep working whatever the script does.

use std::time::Duration;

use quorumlab_model::request::{Answer, Request};
use quorumlab_model::units::Rate;
use quorumlab_model::{Name, Settings};
use rand::RngExt;

use super::clock::keep_appointment;
use super::requests::Errand;
use super::session::Session;
use crate::EngineError;

/// Few enough that the store stays small however long the run.
const BACKGROUND_KEYS: u64 = 16;
const SHARED_KEYS: usize = 3;

#[derive(Default)]
pub struct Load {
    background: Option<Pace>,
    shared: Option<Pace>,
    last_via: Option<Name>,
    /// What each shared key probably holds, so that some comparisons succeed.
    guesses: [Option<String>; SHARED_KEYS],
}

struct Pace {
    next: Duration,
    every: Duration,
}

fn is_due(pace: &mut Option<Pace>, now: Duration) -> bool {
    pace.as_mut().is_some_and(|pace| keep_appointment(&mut pace.next, pace.every, now))
}

impl Load {
    pub fn start(&mut self, settings: &Settings, now: Duration) {
        let pace = |rate: Rate| {
            let every = rate.interval()?.max(Duration::from_micros(1));
            Some(Pace { next: now, every })
        };
        self.background = pace(settings.writes);
        self.shared = pace(settings.shared_requests);
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.background.iter().chain(&self.shared).map(|pace| pace.next).min()
    }

    /// Learns from the answer to a shared request, which may have tried to write `value`.
    pub fn learn(&mut self, slot: usize, value: String, answer: &Answer) {
        match answer {
            Answer::Written { changed: true, .. } => self.guesses[slot] = Some(value),
            Answer::Read { value, .. } => self.guesses[slot].clone_from(value),
            _ => {}
        }
    }
}

impl Session<'_> {
    pub fn send_load(&mut self) -> Result<(), EngineError> {
        if is_due(&mut self.load.background, self.now) {
            self.send_background_write()?;
        }
        if is_due(&mut self.load.shared, self.now) {
            self.send_shared_request()?;
        }
        Ok(())
    }

    fn send_background_write(&mut self) -> Result<(), EngineError> {
        let last = self.load.last_via.as_ref();
        let next = self.view.voters_up().find(|&voter| Some(voter) > last);
        let Some(via) = next.or_else(|| self.view.voters_up().next()).cloned() else {
            return Ok(());
        };
        let serial = self.requests.next_serial();
        let key = format!("/quorumlab/load/{}", serial % BACKGROUND_KEYS);
        self.send(&via, Request::Put { key, value: serial.to_string() }, Errand::Background)?;
        self.load.last_via = Some(via);
        Ok(())
    }

    fn send_shared_request(&mut self) -> Result<(), EngineError> {
        let voters: Vec<_> = self.view.voters_up().collect();
        if voters.is_empty() {
            return Ok(());
        }
        let via = voters[self.rng.random_range(0..voters.len())].clone();
        let slot = self.rng.random_range(0..SHARED_KEYS);
        let key = format!("/quorumlab/shared/{slot}");
        let value = self.requests.next_serial().to_string();
        let errand = Errand::Shared { slot, value: value.clone() };
        let request = match self.rng.random_range(0..4) {
            0 => Request::Put { key, value },
            1 => Request::CompareAndSwap { key, expected: self.load.guesses[slot].clone(), value },
            _ => Request::Get { key, stale: false },
        };
        self.send(&via, request, errand).map(drop)
    }
}
