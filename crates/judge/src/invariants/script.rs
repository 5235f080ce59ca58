//! Hand-written traces for the checks' tests. `nodes` is names with spaces between them.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::{Base, ClusterId, Entry, Event, EventKind, LogId, Report, Role, Vote};
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};

use super::Checker;
use crate::engine::Capabilities;

#[derive(Default)]
pub struct Script {
    events: Vec<Event>,
    now: Duration,
}

pub fn id(term: u64, index: u64) -> LogId {
    LogId::new(term, index)
}

pub fn entry(term: u64, index: u64) -> Entry {
    let voters = (index == 0).then(|| names("a b c"));
    Entry { id: id(term, index), digest: 1000 * term + index, voters, joint: Vec::new() }
}

fn names(nodes: &str) -> Vec<Name> {
    nodes.split(' ').map(Name::from).collect()
}

fn recovered(cluster: ClusterId, log: &[(u64, u64)]) -> Report {
    let log = log.iter().map(|&(term, index)| entry(term, index)).collect();
    Report::Recovered { cluster, vote: None, base: None, log }
}

impl Script {
    /// Voters a, b and c, each with the first membership entry.
    pub fn three() -> Self {
        let mut script = Self::default();
        script.restart("a b c", &[(0, 0)]);
        script
    }

    pub fn report(&mut self, nodes: &str, report: Report) -> &mut Self {
        for node in names(nodes) {
            self.push(EventKind::Member { node, report: report.clone() });
        }
        self
    }

    pub fn tick(&mut self) -> &mut Self {
        self.now += Duration::from_millis(1);
        self
    }

    pub fn restart(&mut self, nodes: &str, log: &[(u64, u64)]) -> &mut Self {
        self.report(nodes, recovered(ClusterId(0), log))
    }

    pub fn found(&mut self, nodes: &str, kept: u64, log: &[(u64, u64)]) -> &mut Self {
        let cluster = ClusterId(1);
        self.push(EventKind::Founded { cluster, parent: ClusterId(0), kept });
        self.report(nodes, recovered(cluster, log))
    }

    pub fn lead(&mut self, node: &str, term: u64) -> &mut Self {
        self.report(node, Report::Role { role: Role::Leader, term, leader: Some(node.into()) })
    }

    pub fn append(&mut self, nodes: &str, term: u64, index: u64) -> &mut Self {
        self.report(nodes, Report::Appended(entry(term, index)))
    }

    /// Appends and flushes.
    pub fn store(&mut self, nodes: &str, term: u64, index: u64) -> &mut Self {
        self.append(nodes, term, index).report(nodes, Report::Flushed(id(term, index)))
    }

    pub fn store_voters(&mut self, nodes: &str, term: u64, index: u64, voters: &str) -> &mut Self {
        let entry = Entry { voters: Some(names(voters)), ..entry(term, index) };
        self.report(nodes, Report::Appended(entry)).report(nodes, Report::Flushed(id(term, index)))
    }

    /// A joint configuration of two sets.
    pub fn store_joint(
        &mut self,
        nodes: &str,
        term: u64,
        index: u64,
        sets: [&str; 2],
    ) -> &mut Self {
        let joint = sets.map(names).to_vec();
        let entry = Entry { voters: Some(joint.concat()), joint, ..entry(term, index) };
        self.report(nodes, Report::Appended(entry)).report(nodes, Report::Flushed(id(term, index)))
    }

    pub fn vote(&mut self, nodes: &str, term: u64, candidate: &str) -> &mut Self {
        self.report(
            nodes,
            Report::Voted(Vote { term, node_id: 0, candidate: candidate.into(), won: false }),
        )
    }

    pub fn win(&mut self, node: &str, term: u64) -> &mut Self {
        self.report(
            node,
            Report::Voted(Vote { term, node_id: 0, candidate: node.into(), won: true }),
        )
    }

    pub fn go_by(&mut self, nodes: &str, voters: &str) -> &mut Self {
        self.report(nodes, Report::Members { voters: names(voters), learners: Vec::new() })
    }

    pub fn commit(&mut self, node: &str, term: u64, index: u64) -> &mut Self {
        self.report(node, Report::Committed { upto: id(term, index), term })
    }

    /// The state after an entry is its index.
    pub fn apply(&mut self, nodes: &str, term: u64, index: u64) -> &mut Self {
        let Entry { id, digest, .. } = entry(term, index);
        self.report(nodes, Report::Applied { id, digest, state: Some(index) })
    }

    pub fn install(&mut self, node: &str, term: u64, index: u64, state: Option<u64>) -> &mut Self {
        let base = Base { id: id(term, index), voters: names("a b c"), joint: Vec::new() };
        self.report(node, Report::SnapshotInstalled { base, state })
    }

    pub fn acknowledge(&mut self, request: u64, position: u64) -> &mut Self {
        let answer = Answer::Written { cluster: ClusterId(0), position, changed: true };
        self.push(EventKind::Answered { id: RequestId(request), answer })
    }

    pub fn ask_read(&mut self, via: &str) -> &mut Self {
        let request = Request::Get { key: "k".into(), stale: false };
        let (id, purpose) = (RequestId(0), Purpose::Step);
        self.push(EventKind::Asked { id, via: via.into(), request, purpose })
    }

    pub fn serve_read(&mut self) -> &mut Self {
        let answer = Answer::Read { cluster: ClusterId(0), value: None };
        self.push(EventKind::Answered { id: RequestId(0), answer })
    }

    pub fn broken(&self) -> Vec<&'static str> {
        let mut checker =
            Checker::new(Capabilities { storage: true, registers: true, compare_and_swap: true });
        self.events.iter().for_each(|event| checker.observe(event));
        checker.finish(self.now).violations.iter().map(|violation| violation.invariant).collect()
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(self.broken(), [""; 0]);
    }

    fn push(&mut self, kind: EventKind) -> &mut Self {
        self.events.push(Event { at: self.now, kind });
        self
    }
}
