//! What must hold in every run, checked event by event. No check knows of the faults injected.

mod acknowledged_writes;
mod applied_state;
mod cluster;
mod current_reads;
mod durable_commit;
mod durable_restart;
mod elected_by_quorum;
mod leader_completeness;
#[cfg(test)]
mod leader_id_tests;
mod log_matching;
mod membership_in_effect;
mod no_panic;
mod one_leader;
mod same_entries;
#[cfg(test)]
mod script;
mod window;

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, Event, EventKind, Report};
use quorumlab_model::request::Request;

use self::cluster::ClusterChecks;
use crate::engine::Capabilities;
use crate::history::{Recorder, Verdict};
use crate::outcome::{Exhibit, Violation};
use crate::storage::Context;

/// An invariant's name, what was seen, and what shows it.
type Breach = (&'static str, String, Vec<Exhibit>);
type Check = Result<(), Breach>;

/// To break one of these does no harm yet, so the run goes on to show what comes of it.
const PRECAUTIONS: [&str; 4] =
    ["elected-by-quorum", "commit-in-own-term", "membership-in-effect", "current-reads"];

/// Follows one run's events. Each invariant is reported once, where it first broke.
pub struct Checker {
    capabilities: Capabilities,
    clusters: BTreeMap<ClusterId, ClusterChecks>,
    homes: BTreeMap<Name, ClusterId>,
    history: Recorder,
    now: Duration,
    violations: Vec<Violation>,
}

pub struct Findings {
    pub violations: Vec<Violation>,
    /// Keys whose history got no verdict.
    pub unjudged_keys: usize,
    pub states_compared: u64,
}

impl Checker {
    pub fn new(capabilities: Capabilities) -> Self {
        Self {
            capabilities,
            clusters: BTreeMap::new(),
            homes: BTreeMap::new(),
            history: Recorder::default(),
            now: Duration::ZERO,
            violations: Vec::new(),
        }
    }

    pub fn observe(&mut self, event: &Event) {
        if event.at > self.now {
            self.end_instant();
            self.now = event.at;
        }
        if self.capabilities.registers {
            self.history.observe(event);
        }
        match &event.kind {
            EventKind::Member { node, report } => self.observe_member(node, report),
            EventKind::Founded { cluster, kept, .. } => {
                self.clusters.insert(*cluster, ClusterChecks::founded(*kept));
            }
            _ if !self.capabilities.storage => {}
            EventKind::Asked { id, via, request: Request::Get { stale: false, .. }, .. } => {
                if let Some(home) = self.homes.get(via).and_then(|it| self.clusters.get_mut(it)) {
                    home.ask_read(*id, via);
                }
            }
            EventKind::Answered { id, answer } => {
                let mut clusters = self.clusters.iter_mut();
                let check = clusters.try_for_each(|(own, it)| it.answer(*own, *id, answer));
                self.note(check);
            }
            _ => {}
        }
    }

    /// Whether the run should end. Linearizability is only judged by [`Self::finish`].
    pub fn has_seen_harm(&self) -> bool {
        self.violations.iter().any(|it| !PRECAUTIONS.contains(&it.invariant))
    }

    pub fn context<'a>(&'a self, node: &'a Name) -> Option<Context<'a>> {
        self.clusters.get(self.homes.get(node)?)?.context(node)
    }

    pub fn finish(mut self, now: Duration) -> Findings {
        self.end_instant();
        let judgement = std::mem::take(&mut self.history).judge();
        if let Verdict::NotLinearizable(culprit) = judgement.verdict {
            self.now = culprit.at.unwrap_or(now);
            let exhibits = culprit.requests.into_iter().map(Exhibit::Request).collect();
            self.note(Err(("linearizability", culprit.description, exhibits)));
        }
        self.violations.sort_by_key(|it| PRECAUTIONS.contains(&it.invariant));
        let states_compared = self.clusters.values().map(ClusterChecks::states_compared).sum();
        Findings {
            violations: self.violations,
            unjudged_keys: judgement.unjudged_keys,
            states_compared,
        }
    }

    fn observe_member(&mut self, node: &Name, report: &Report) {
        self.note(no_panic::check(node, report));
        if let Report::Recovered { cluster, .. } = report {
            self.homes.insert(node.clone(), *cluster);
        }
        if self.capabilities.storage || matches!(report, Report::Role { .. }) {
            let home = self.homes.get(node).copied().unwrap_or_default();
            for check in self.clusters.entry(home).or_default().observe(node, report) {
                self.note(check);
            }
        }
    }

    /// Within one instant an answer may be reported ahead of the commit behind it.
    fn end_instant(&mut self) {
        let check = self.clusters.values_mut().try_for_each(ClusterChecks::end_instant);
        self.note(check);
    }

    fn note(&mut self, check: Check) {
        if let Err((invariant, detail, exhibits)) = check
            && self.violations.iter().all(|known| known.invariant != invariant)
        {
            self.violations.push(Violation { invariant, at: self.now, detail, exhibits });
        }
    }
}
