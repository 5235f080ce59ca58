//! One cluster's members and commits, and the checks that read them.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::event::{LogId, Report};
use quorumlab_model::request::RequestId;

use super::acknowledged_writes::AcknowledgedWrites;
use super::leader_completeness::LeaderCompleteness;
use super::log_matching::LogMatching;
use super::member::Member;
use super::one_leader::OneLeader;
use super::same_entries::SameEntries;
use super::terms::Terms;
use super::{Check, durable_commit, durable_restart};

pub(super) type Members = BTreeMap<Name, Member>;

/// What has been reported committed.
#[derive(Default)]
pub(super) struct Ledger {
    pub committed: Terms,
    /// A founded cluster's parent committed the entries up to this index.
    pub inherited: Option<u64>,
}

impl Ledger {
    pub fn covers(&self, index: u64) -> bool {
        self.committed.last().map(|id| id.index).max(self.inherited) >= Some(index)
    }

    fn commit(&mut self, upto: LogId, log: &Terms) {
        let next = self.committed.last().map(|id| id.index + 1);
        if log.holds(upto) {
            let first = next.max(log.first_index()).unwrap_or_default();
            for id in (first..=upto.index).filter_map(|index| log.id_at(index)) {
                self.committed.push(id);
            }
        } else if next <= Some(upto.index) {
            self.committed.push(upto);
        }
    }
}

#[derive(Default)]
pub(super) struct Cluster {
    members: Members,
    ledger: Ledger,
    one_leader: OneLeader,
    log_matching: LogMatching,
    leader_completeness: LeaderCompleteness,
    same_entries: SameEntries,
    acknowledged: AcknowledgedWrites,
}

impl Cluster {
    pub fn founded(kept: u64) -> Self {
        Self { ledger: Ledger { inherited: Some(kept), ..Ledger::default() }, ..Self::default() }
    }

    /// Every check sees the cluster as it was before the report.
    pub fn observe(&mut self, node: &Name, report: &Report) -> [Check; 7] {
        if !self.members.contains_key(node) {
            self.members.insert(node.clone(), Member::default());
        }
        let (member, ledger) = (&self.members[node], &self.ledger);
        let checks = [
            self.one_leader.check(node, report),
            self.log_matching.check(node, member, report),
            self.leader_completeness.check(node, member, ledger, report),
            self.acknowledged.check(node, member, report),
            self.same_entries.check(node, member, ledger, report),
            durable_commit::check(node, &self.members, ledger, report),
            durable_restart::check(node, member, report),
        ];
        if let Report::Committed { upto, .. } = report {
            self.ledger.commit(*upto, &member.log);
        }
        if let Some(member) = self.members.get_mut(node) {
            member.update(report);
        }
        checks
    }

    pub fn acknowledge(&mut self, id: RequestId, position: u64) {
        self.acknowledged.add(id, position);
    }

    pub fn end_instant(&mut self) -> Check {
        self.acknowledged.settle(&self.ledger)
    }
}
