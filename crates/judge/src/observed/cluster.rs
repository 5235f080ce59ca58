//! What the members have said about themselves.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::change::{Change, Machine, Seat};
use quorumlab_model::event::{ClusterId, LeaderId, Report, Role};
use quorumlab_model::quorum::quorum;

/// A member that keeps up may still lack this many entries.
const IN_FLIGHT: u64 = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Membership {
    pub voters: Vec<Name>,
    pub learners: Vec<Name>,
    /// The sets of voters that need a majority each, while there are several.
    pub joint: Vec<Vec<Name>>,
}

impl Membership {
    pub fn contains(&self, name: &Name) -> bool {
        self.voters.contains(name) || self.learners.contains(name)
    }
}

#[derive(Debug, Default)]
pub struct MemberState {
    pub has_run: bool,
    pub cluster: ClusterId,
    /// Whom it takes to be the leader.
    pub follows: Option<Name>,
    pub membership: Membership,
    pub applied: Option<u64>,
    pub claim: Option<Claim>,
    /// When it made each call that openraft has yet to answer.
    pub open_calls: BTreeMap<u64, Duration>,
    /// How many calls openraft has answered.
    pub returned_calls: u64,
    /// Its present process has led, and given that up.
    pub has_stepped_down: bool,
    /// Of its last vote. It ranks the leaders of one term.
    voted_node_id: u64,
    up: bool,
    frozen: bool,
    /// It has read its disk, and that has not been erased since.
    pub has_data: bool,
}

/// One unbroken spell in which a member claims to lead.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub term: u64,
    pub since: Duration,
}

/// A change in a member's state that no single report shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transition {
    Elected,
    SteppedDown,
    Restarted,
}

impl MemberState {
    fn term_led(&self) -> Option<u64> {
        self.claim.map(|claim| claim.term)
    }

    fn rank(&self) -> Option<LeaderId> {
        self.term_led().map(|term| LeaderId { term, node_id: self.voted_node_id })
    }

    fn take_role(&mut self, role: Role, term: u64, at: Duration) -> Option<Transition> {
        if role != Role::Leader {
            self.claim.take()?;
            self.has_stepped_down = true;
            return Some(Transition::SteppedDown);
        }
        (self.term_led() != Some(term)).then(|| {
            self.claim = Some(Claim { term, since: at });
            Transition::Elected
        })
    }
}

pub struct ClusterView {
    members: BTreeMap<Name, MemberState>,
    /// Each cluster's membership according to its latest leader. A member's own can lag.
    rosters: BTreeMap<ClusterId, Membership>,
    /// The highest index that any member of the cluster knows to be committed.
    pub committed: BTreeMap<ClusterId, u64>,
}

impl ClusterView {
    pub fn new(machines: &[Machine]) -> Self {
        let seated = |seat| {
            machines.iter().filter(|it| it.seat == Some(seat)).map(|it| it.name.clone()).collect()
        };
        let first = Membership {
            voters: seated(Seat::Voter),
            learners: seated(Seat::Learner),
            joint: Vec::new(),
        };
        Self {
            members: BTreeMap::new(),
            rosters: [(ClusterId::default(), first)].into(),
            committed: BTreeMap::new(),
        }
    }

    pub(super) fn observe(
        &mut self,
        node: &Name,
        report: &Report,
        at: Duration,
    ) -> Option<Transition> {
        if matches!(report, Report::Appended(_) | Report::Flushed(_)) {
            return None;
        }
        let member = match self.members.get_mut(node) {
            Some(member) => member,
            None => self.members.entry(node.clone()).or_default(),
        };
        let mut transition = None;
        match report {
            Report::Started => {
                transition = member.has_run.then_some(Transition::Restarted);
                (member.up, member.has_run) = (true, true);
            }
            Report::Recovered { cluster, base, .. } => {
                member.cluster = *cluster;
                member.applied = base.as_ref().map(|base| base.id.index);
                member.has_data = true;
            }
            Report::Down(_) => {
                (member.up, member.frozen, member.has_stepped_down) = (false, false, false);
                (member.claim, member.follows, member.applied) = (None, None, None);
                member.open_calls.clear();
            }
            Report::Called { number } => _ = member.open_calls.insert(*number, at),
            Report::Returned { number } => {
                member.open_calls.remove(number);
                member.returned_calls += 1;
            }
            Report::Voted(vote) => member.voted_node_id = vote.node_id,
            Report::Erased => member.has_data = false,
            Report::Role { role, term, leader } => {
                transition = member.take_role(*role, *term, at);
                member.follows.clone_from(leader);
                self.update_roster(node);
            }
            Report::Members { voters, learners } => {
                member.membership.voters.clone_from(voters);
                member.membership.learners.clone_from(learners);
                self.update_roster(node);
            }
            Report::Joint { sets } => {
                member.membership.joint.clone_from(sets);
                self.update_roster(node);
            }
            Report::Committed { upto, .. } => {
                let committed = self.committed.entry(member.cluster).or_default();
                *committed = upto.index.max(*committed);
            }
            Report::Applied { id, .. } => member.applied = Some(id.index),
            Report::SnapshotInstalled { base, .. } => member.applied = Some(base.id.index),
            _ => {}
        }
        transition
    }

    fn update_roster(&mut self, node: &Name) {
        let member = &self.members[node];
        if self.leads(node) && !member.membership.voters.is_empty() {
            self.rosters.insert(member.cluster, member.membership.clone());
        }
    }

    pub(super) fn changed(&mut self, change: &Change) {
        if let Change::Freeze(node) | Change::Thaw(node) = change
            && let Some(member) = self.members.get_mut(node)
        {
            member.frozen = matches!(change, Change::Freeze(_));
        }
    }

    pub fn member(&self, node: &Name) -> Option<&MemberState> {
        self.members.get(node)
    }

    /// Its process exists, though it may be frozen.
    pub fn is_up(&self, node: &Name) -> bool {
        self.member(node).is_some_and(|member| member.up)
    }

    pub fn is_awake(&self, node: &Name) -> bool {
        self.member(node).is_some_and(|member| member.up && !member.frozen)
    }

    pub fn members(&self) -> impl Iterator<Item = (&Name, &MemberState)> {
        self.members.iter()
    }

    pub fn awake(&self) -> impl Iterator<Item = (&Name, &MemberState)> {
        self.members.iter().filter(|(_, member)| member.up && !member.frozen)
    }

    pub fn frozen(&self) -> impl Iterator<Item = &Name> {
        self.members.iter().filter(|(_, member)| member.frozen).map(|(name, _)| name)
    }

    pub fn is_voter(&self, node: &Name) -> bool {
        self.membership_around(node).voters.contains(node)
    }

    pub fn voters_up(&self) -> impl Iterator<Item = &Name> {
        let up = self.members.iter().filter(|(_, member)| member.up).map(|(name, _)| name);
        up.filter(|name| self.is_voter(name))
    }

    /// Its claim to lead, even if another has replaced it. A frozen member claims nothing.
    pub fn claim(&self, node: &Name) -> Option<Claim> {
        self.member(node).filter(|member| !member.frozen)?.claim
    }

    /// Frozen ones too.
    pub fn claimants(&self) -> impl Iterator<Item = &Name> {
        self.members.iter().filter(|(_, member)| member.claim.is_some()).map(|(name, _)| name)
    }

    /// It claims to lead, and nobody in its cluster does so in a later term.
    pub fn leads(&self, node: &Name) -> bool {
        self.member(node).is_some_and(|it| {
            let outranks =
                |other: &MemberState| other.cluster == it.cluster && other.rank() > it.rank();
            it.claim.is_some() && !self.members.values().any(outranks)
        })
    }

    /// The claimant with the highest term. Terms compare only within a cluster, so between
    /// clusters the newer wins.
    pub fn leader(&self) -> Option<&Name> {
        self.claimants().max_by_key(|&name| (self.members[name].cluster, self.members[name].rank()))
    }

    /// Who leads, in words.
    pub fn leadership(&self) -> String {
        match self.leader() {
            Some(name) if self.is_awake(name) => format!("the leader is {name}"),
            Some(name) => format!("{name} was the leader, and is frozen"),
            None => "there is no leader".to_owned(),
        }
    }

    /// Whose view of the membership counts: the leader, or else the first running voter.
    pub fn spokesman(&self) -> Option<&Name> {
        self.leader().or_else(|| self.voters_up().min_by_key(|name| !self.is_awake(name)))
    }

    /// Where an operator sends a change. A leader that was removed goes on claiming until it exits.
    pub fn addressee(&self) -> Option<&Name> {
        let leader = self.leader().filter(|leader| self.is_voter(leader));
        leader.or_else(|| self.voters_up().min_by_key(|name| !self.is_awake(name)))
    }

    /// The members that run, but know no leader or have much left to apply.
    pub fn behind(&self) -> impl Iterator<Item = &Name> {
        let is_behind = |member: &MemberState| {
            let committed = self.committed.get(&member.cluster).copied().unwrap_or(0);
            member.follows.is_none() || member.applied.is_none_or(|it| it + IN_FLIGHT < committed)
        };
        self.awake().filter(move |(_, member)| is_behind(member)).map(|(name, _)| name)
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

    pub fn is_dark(&self, cluster: ClusterId) -> bool {
        !self.members.values().any(|it| it.up && it.has_data && it.cluster == cluster)
    }

    /// Each cluster with enough voters up to serve, and those voters. They may be out of touch.
    pub fn serving(&self) -> BTreeMap<ClusterId, Vec<Name>> {
        let mut clusters: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for name in self.voters_up().filter(|&name| self.members[name].has_data) {
            clusters.entry(self.members[name].cluster).or_default().push(name.clone());
        }
        clusters.retain(|_, up| up.len() >= quorum(self.membership_around(&up[0]).voters.len()));
        clusters
    }
}
