//! What the members have said about themselves.

use std::collections::BTreeMap;

use quorumlab_model::Name;
use quorumlab_model::change::{Machine, Seat};
use quorumlab_model::event::{ClusterId, Report, Role};

use super::ledger::Replica;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Membership {
    pub voters: Vec<Name>,
    pub learners: Vec<Name>,
}

impl Membership {
    pub fn contains(&self, name: &Name) -> bool {
        self.voters.contains(name) || self.learners.contains(name)
    }
}

#[derive(Debug, Default)]
pub struct Member {
    pub has_run: bool,
    pub cluster: ClusterId,
    /// Whom it takes to be the leader.
    pub follows: Option<Name>,
    pub membership: Membership,
    pub applied: Option<u64>,
    up: bool,
    frozen: bool,
    /// The term in which it claims to lead.
    claim: Option<u64>,
    has_data: bool,
}

pub struct View {
    members: BTreeMap<Name, Member>,
    /// Each cluster's membership according to its latest leader. A member's own can lag.
    rosters: BTreeMap<ClusterId, Membership>,
    /// The highest index that any member of the cluster knows to be committed.
    pub committed: BTreeMap<ClusterId, u64>,
}

impl View {
    pub fn new(machines: &[Machine]) -> Self {
        let seated = |seat| {
            machines.iter().filter(|it| it.seat == Some(seat)).map(|it| it.name.clone()).collect()
        };
        let first = Membership { voters: seated(Seat::Voter), learners: seated(Seat::Learner) };
        Self {
            members: BTreeMap::new(),
            rosters: [(ClusterId::default(), first)].into(),
            committed: BTreeMap::new(),
        }
    }

    pub fn observe(&mut self, node: &Name, report: &Report) {
        if matches!(report, Report::Appended(_) | Report::Flushed(_)) {
            return;
        }
        let member = match self.members.get_mut(node) {
            Some(member) => member,
            None => self.members.entry(node.clone()).or_default(),
        };
        match report {
            Report::Started => (member.up, member.has_run) = (true, true),
            Report::Recovered { cluster, base, log, .. } => {
                member.cluster = *cluster;
                member.applied = base.as_ref().map(|base| base.id.index);
                member.has_data |= base.is_some() || !log.is_empty();
            }
            Report::Down(_) => {
                (member.up, member.frozen) = (false, false);
                (member.claim, member.follows, member.applied) = (None, None, None);
            }
            Report::Erased => member.has_data = false,
            Report::Role { role, term, leader } => {
                member.claim = (*role == Role::Leader).then_some(*term);
                member.follows.clone_from(leader);
                self.update_roster(node);
            }
            Report::Members { voters, learners } => {
                member.membership =
                    Membership { voters: voters.clone(), learners: learners.clone() };
                self.update_roster(node);
            }
            Report::Committed { upto, .. } => {
                let committed = self.committed.entry(member.cluster).or_default();
                *committed = upto.index.max(*committed);
            }
            Report::Applied { id, .. } => {
                (member.applied, member.has_data) = (Some(id.index), true)
            }
            Report::SnapshotInstalled { base, .. } => {
                (member.applied, member.has_data) = (Some(base.id.index), true);
            }
            _ => {}
        }
    }

    fn update_roster(&mut self, node: &Name) {
        let member = &self.members[node];
        if self.leads(node) && !member.membership.voters.is_empty() {
            self.rosters.insert(member.cluster, member.membership.clone());
        }
    }

    pub fn set_frozen(&mut self, node: &Name, frozen: bool) {
        if let Some(member) = self.members.get_mut(node) {
            member.frozen = frozen;
        }
    }

    pub fn member(&self, node: &Name) -> Option<&Member> {
        self.members.get(node)
    }

    /// Its process exists, though it may be frozen.
    pub fn is_up(&self, node: &Name) -> bool {
        self.member(node).is_some_and(|member| member.up)
    }

    pub fn is_awake(&self, node: &Name) -> bool {
        self.member(node).is_some_and(|member| member.up && !member.frozen)
    }

    pub fn awake(&self) -> impl Iterator<Item = (&Name, &Member)> {
        self.members.iter().filter(|(_, member)| member.up && !member.frozen)
    }

    pub fn is_voter(&self, node: &Name) -> bool {
        self.membership_around(node).voters.contains(node)
    }

    pub fn voters_up(&self) -> impl Iterator<Item = &Name> {
        let up = self.members.iter().filter(|(_, member)| member.up).map(|(name, _)| name);
        up.filter(|name| self.is_voter(name))
    }

    /// The term in which it claims to lead.
    pub fn claim(&self, node: &Name) -> Option<u64> {
        self.member(node)?.claim
    }

    pub fn claimants(&self) -> impl Iterator<Item = &Name> {
        self.members.iter().filter(|(_, member)| member.claim.is_some()).map(|(name, _)| name)
    }

    /// It claims to lead, and nobody in its cluster does so in a later term.
    pub fn leads(&self, node: &Name) -> bool {
        self.member(node).is_some_and(|it| {
            let outranks = |other: &Member| other.cluster == it.cluster && other.claim > it.claim;
            it.claim.is_some() && !self.members.values().any(outranks)
        })
    }

    /// It leads, or has yet to learn that it was replaced. A frozen one that was replaced is in no
    /// state to claim anything.
    pub fn acts_as_leader(&self, node: &Name) -> bool {
        self.leads(node) || (self.claim(node).is_some() && self.is_awake(node))
    }

    /// The claimant with the highest term. Terms compare only within a cluster, so between
    /// clusters the newer wins.
    pub fn leader(&self) -> Option<&Name> {
        self.claimants().max_by_key(|&name| (self.members[name].cluster, self.members[name].claim))
    }

    /// Who leads, in words.
    pub fn leadership(&self) -> String {
        let leader = self.leader();
        leader.map_or("there is no leader".to_owned(), |name| format!("the leader is {name}"))
    }

    /// Who is asked about the membership: the leader, or else the first running voter.
    pub fn spokesman(&self) -> Option<&Name> {
        self.leader().or_else(|| self.voters_up().min_by_key(|name| !self.is_awake(name)))
    }

    /// According to the spokesman, or as it last was if nobody runs.
    pub fn membership(&self) -> &Membership {
        let own = self.spokesman().map(|name| &self.members[name].membership);
        own.filter(|membership| !membership.voters.is_empty()).unwrap_or_else(|| self.last_roster())
    }

    /// The membership of the cluster that this node is in.
    pub fn membership_around(&self, node: &Name) -> &Membership {
        self.member(node).map_or_else(
            || self.last_roster(),
            |member| self.rosters.get(&member.cluster).unwrap_or(&member.membership),
        )
    }

    fn last_roster(&self) -> &Membership {
        self.rosters.values().next_back().expect("the first cluster has a roster from the start")
    }

    /// The disks that hold a cluster's history.
    pub fn replicas(&self) -> impl Iterator<Item = Replica> {
        let holders = self.members.values().filter(|member| member.has_data);
        holders.map(|member| Replica { cluster: member.cluster, running: member.up })
    }
}
