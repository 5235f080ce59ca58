//! Tells a run that spins from one that is only busy, by counting steps and never by a wall clock.
//!
//! Honest work has a cause: a heartbeat or a client's request. Each allows a generous number of
//! steps, and a run spins once it is far over that allowance, whether time stands still or creeps.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::Settings;
use quorumlab_node::Address;

/// Steps over the allowance that make a spin, in a run with no backlog.
const LEAST_TOLERANCE: u64 = 5_000_000;
/// A prime, so that the steps at which audits fall keep in phase with no loop.
const STEPS_BETWEEN_AUDITS: u64 = 10_007;

/// For an application's own timers.
const STEPS_PER_SECOND: f64 = 300_000.0;
/// For each pair of machines.
const STEPS_PER_HEARTBEAT: f64 = 20.0;
/// For each machine.
const STEPS_PER_REQUEST: f64 = 200.0;
/// Whatever moves a member may also wake each request that waits on it.
const STEPS_PER_WAITING_REQUEST: f64 = 4.0;

/// What one step of a run does. In a tie, the last is blamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Work {
    Poll,
    Sleep,
    /// An fsync with nothing to write, which returns at once.
    IdleSync,
    Callback,
    Datagram,
}

impl Work {
    fn as_symptom(self) -> &'static str {
        match self {
            Self::Poll => "its tasks keep running",
            Self::Sleep => "its tasks keep sleeping for next to no time",
            Self::IdleSync => "its tasks keep syncing a disk that has nothing to write",
            Self::Callback => "its disk or its connections keep setting timers",
            Self::Datagram => "it is in a storm of messages",
        }
    }
}

pub(crate) struct Spin {
    pub machine: Address,
    pub description: String,
}

pub(crate) struct Watchdog {
    steps_to_audit: Cell<u64>,
    account: RefCell<Account>,
    spin: OnceCell<Spin>,
}

#[derive(Default)]
struct Account {
    heartbeat: Duration,
    machines: u64,
    waiting_requests: u64,
    /// Since the last audit.
    new_requests: u64,
    audited_at: Duration,
    steps: u64,
    excess: u64,
    /// As they stood when the excess began.
    tolerance: u64,
    excess_since: Duration,
    /// The step at each audit since then.
    samples: BTreeMap<(Address, Work), u64>,
}

impl Default for Watchdog {
    fn default() -> Self {
        let account = Account { heartbeat: Settings::default().heartbeat, ..Account::default() };
        Self {
            steps_to_audit: Cell::new(STEPS_BETWEEN_AUDITS),
            account: RefCell::new(account),
            spin: OnceCell::new(),
        }
    }
}

impl Watchdog {
    pub fn set_heartbeat(&self, heartbeat: Duration) {
        self.account.borrow_mut().heartbeat = heartbeat;
    }

    pub fn add_machine(&self) {
        self.account.borrow_mut().machines += 1;
    }

    pub fn request_began(&self) {
        let mut account = self.account.borrow_mut();
        account.new_requests += 1;
        account.waiting_requests += 1;
    }

    pub fn request_ended(&self) {
        self.account.borrow_mut().waiting_requests -= 1;
    }

    pub fn spin(&self) -> Option<&Spin> {
        self.spin.get()
    }

    /// Counts a step, and says whether it calls for an [`audit`](Self::audit).
    #[inline]
    pub fn count_step(&self) -> bool {
        let left = self.steps_to_audit.get().saturating_sub(1);
        self.steps_to_audit.set(left);
        left == 0
    }

    /// Once it has found a spin, every step calls for an audit.
    pub fn audit(&self, now: Duration, machine: Address, work: Work) -> Option<&Spin> {
        let mut account = self.account.borrow_mut();
        account.settle(now, machine, work);
        if account.excess <= account.tolerance {
            self.steps_to_audit.set(STEPS_BETWEEN_AUDITS);
            return None;
        }
        Some(self.spin.get_or_init(|| account.blame(machine, now)))
    }
}

impl Account {
    fn allowance(&self, elapsed: Duration, requests: u64) -> u64 {
        let machines = self.machines as f64;
        let heartbeats = elapsed.div_duration_f64(self.heartbeat) * machines;
        let for_waiting = STEPS_PER_WAITING_REQUEST * self.waiting_requests as f64;
        let steps = STEPS_PER_SECOND * elapsed.as_secs_f64()
            + heartbeats * (STEPS_PER_HEARTBEAT * machines + for_waiting)
            + requests as f64 * (STEPS_PER_REQUEST * machines + for_waiting);
        steps as u64
    }

    /// What may honestly fall due all at once: every request that waits, and the messages that have
    /// queued for a frozen member, which take about as many steps to read as they took to send.
    fn backlog(&self) -> u64 {
        self.allowance(Duration::ZERO, self.waiting_requests) + 2 * self.steps
    }

    fn settle(&mut self, now: Duration, machine: Address, work: Work) {
        if self.excess == 0 {
            (self.tolerance, self.excess_since) = (LEAST_TOLERANCE + self.backlog(), now);
            self.samples.clear();
        }
        let allowance = self.allowance(now - self.audited_at, self.new_requests);
        (self.audited_at, self.new_requests) = (now, 0);
        self.steps += STEPS_BETWEEN_AUDITS;
        self.excess = (self.excess + STEPS_BETWEEN_AUDITS).saturating_sub(allowance);
        if self.excess > 0 {
            *self.samples.entry((machine, work)).or_default() += 1;
            tracing::debug!(self.excess, self.tolerance, "the run is over its allowance of steps");
        }
    }

    /// Every cause leads to polls, so those are blamed only if there is hardly anything else.
    fn blame(&self, running: Address, now: Duration) -> Spin {
        let weight = |work, count| if work == Work::Poll { count } else { 20 * count };
        let worst = self.samples.iter().max_by_key(|&(&(_, work), &count)| weight(work, count));
        let (machine, work) = worst.map_or((running, Work::Poll), |(&sample, _)| sample);
        let steps = self.samples.values().sum::<u64>() * STEPS_BETWEEN_AUDITS;
        let description = format!(
            "{}, and the run makes no progress: {} million steps in {:.3} s of simulated time",
            work.as_symptom(),
            steps / 1_000_000,
            (now - self.excess_since).as_secs_f64(),
        );
        Spin { machine, description }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn three_machines() -> Watchdog {
        let watchdog = Watchdog::default();
        (0..3).for_each(|_| watchdog.add_machine());
        watchdog
    }

    fn survives_burst(watchdog: &Watchdog, at: Duration, steps: u64) -> bool {
        (0..steps / STEPS_BETWEEN_AUDITS)
            .all(|_| watchdog.audit(at, Address(0), Work::Poll).is_none())
    }

    #[test]
    fn a_burst_is_a_spin_unless_enough_requests_were_waiting() {
        for (waiting, honest) in [(0, false), (100, false), (10_000, true)] {
            let watchdog = three_machines();
            (0..waiting).for_each(|_| watchdog.request_began());
            assert!(survives_burst(&watchdog, Duration::from_secs(1), STEPS_BETWEEN_AUDITS));
            assert_eq!(survives_burst(&watchdog, Duration::from_secs(1), 50_000_000), honest);
        }
    }

    #[test]
    fn a_long_run_may_catch_up_on_its_backlog_but_not_for_ever() {
        let watchdog = three_machines();
        let mut minutes = (1..=1000).map(|count| Duration::from_secs(60 * count));
        assert!(minutes.all(|now| survives_burst(&watchdog, now, STEPS_BETWEEN_AUDITS)));
        assert!(survives_burst(&watchdog, Duration::from_secs(60_000), 15_000_000));
        assert!(!survives_burst(&watchdog, Duration::from_secs(60_000), 15_000_000));
    }
}
