//! One cluster's members and commits, and the checks that read them.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::event::Report;
use quorumlab_model::request::RequestId;

use super::acknowledged_writes::AcknowledgedWrites;
use super::leader_completeness::LeaderCompleteness;
use super::log_matching::LogMatching;
use super::one_leader::OneLeader;
use super::same_entries::SameEntries;
use super::{Check, durable_commit, durable_restart};
use crate::storage::Commits;
use crate::storage::StoredLog;

/// Who made a report, and how it and its cluster stood just before.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub node: &'a Name,
    pub member: &'a StoredLog,
    pub members: &'a BTreeMap<Name, StoredLog>,
    pub commits: &'a Commits,
}

#[derive(Default)]
pub(super) struct ClusterChecks {
    members: BTreeMap<Name, StoredLog>,
    commits: Commits,
    one_leader: OneLeader,
    log_matching: LogMatching,
    leader_completeness: LeaderCompleteness,
    same_entries: SameEntries,
    acknowledged: AcknowledgedWrites,
}

impl ClusterChecks {
    pub fn founded(kept: u64) -> Self {
        Self { commits: Commits { inherited: Some(kept), ..Commits::default() }, ..Self::default() }
    }

    pub fn observe(&mut self, node: &Name, report: &Report) -> [Check; 7] {
        if !self.members.contains_key(node) {
            self.members.insert(node.clone(), StoredLog::default());
        }
        let member = &self.members[node];
        let context = Context { node, member, members: &self.members, commits: &self.commits };
        let checks = [
            self.one_leader.check(context, report),
            self.log_matching.check(context, report),
            self.leader_completeness.check(context, report),
            self.acknowledged.check(context, report),
            self.same_entries.check(context, report),
            durable_commit::check(context, report),
            durable_restart::check(context, report),
        ];
        if let Report::Committed { upto, .. } = report {
            self.commits.add(*upto, &member.log);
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
        self.acknowledged.settle(&self.commits)
    }
}
