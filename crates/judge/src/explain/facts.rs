//! What the events have shown so far about members, paths and logs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::change::{Change, Machine, Seat};
use quorumlab_model::event::{ClusterId, DownCause, Event, EventKind, Peer, Report, Role};
use quorumlab_model::topology::Path;
use quorumlab_model::{Name, Plan};

use super::relief::{Relief, Reliefs};
use crate::engine::Capabilities;
use crate::observed::{Membership, Observed, Transition};
use crate::storage::StoredLog;
use crate::{Outcome, layout};

pub struct Facts<'a> {
    pub seen: Observed<'a>,
    pub script_start: Duration,
    /// The place in the script of the step under way.
    pub step: Option<usize>,
    pub members: BTreeMap<Name, Member>,
    pub reliefs: Reliefs,
    /// `None` for a direction that has been cut.
    paths: BTreeMap<(Name, Name), Option<Path>>,
    /// Directions that are open again, and that no message has crossed since.
    reopened: BTreeSet<(Name, Name)>,
    /// Who voted in each term of each cluster, and for whom.
    ballots: BTreeMap<(ClusterId, u64), BTreeMap<Name, Name>>,
}

#[derive(Default)]
pub struct Member {
    pub condition: Condition,
    pub since: Duration,
    /// Its own belief, while its process lasts.
    pub role: Option<(Role, u64)>,
    /// Who had voted for it when it last won.
    pub electors: Vec<Name>,
    pub is_stalled: bool,
    pub fsync: Duration,
    /// Its disk was emptied, and no member has made itself at home there since.
    pub is_erased: bool,
    pub log: StoredLog,
    /// What its strict check went by, when that last refused.
    pub refused_on: Option<(Duration, Vec<Peer>)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Condition {
    #[default]
    Unstarted,
    Running,
    Frozen,
    /// With the place in the script of the step that took its power.
    Unpowered(Option<usize>),
    Down(DownCause),
}

impl<'a> Facts<'a> {
    pub fn new(plan: &'a Plan, recorded: &Outcome) -> Self {
        let machines = layout::machines(plan);
        // Real etcd shows neither its logs nor its messages.
        let storage = (recorded.events.iter())
            .any(|it| matches!(it.kind, EventKind::Member { report: Report::Appended(_), .. }));
        let nodes = machines.iter().filter(|machine| layout::is_node(machine));
        Self {
            seen: Observed::new(
                plan,
                &machines,
                Capabilities { storage, registers: false, compare_and_swap: true },
            ),
            script_start: recorded.script_start,
            step: None,
            members: nodes.map(|machine| (machine.name.clone(), Member::on(machine))).collect(),
            reliefs: Reliefs::default(),
            paths: BTreeMap::new(),
            reopened: BTreeSet::new(),
            ballots: BTreeMap::new(),
        }
    }

    /// Says whether anything changed but logs and requests.
    pub fn observe(&mut self, event: &Event) -> bool {
        let news = self.seen.observe(event);
        let transition = news.transition;
        match &event.kind {
            EventKind::Answered { .. } => {
                news.answered().is_some_and(|(sent, _)| sent.client.is_some())
            }
            EventKind::Member { node, report } => self.reported(node, report, transition),
            EventKind::Changed(change) => {
                self.changed(change);
                true
            }
            EventKind::Message { from, to, arrives: Some(_), .. } if !self.reopened.is_empty() => {
                self.reopened.remove(&(from.clone(), to.clone()))
            }
            EventKind::Step { index } => {
                self.step = Some(*index);
                false
            }
            _ => false,
        }
    }

    fn reported(&mut self, node: &Name, report: &Report, transition: Option<Transition>) -> bool {
        let (now, cluster) = (self.seen.now, self.cluster_of(node));
        let Some(member) = self.members.get_mut(node) else { return false };
        member.log.update(report);
        match report {
            Report::Started => {
                member.enter(Condition::Running, now);
                self.reliefs.add(now, Relief::Started(node.clone()));
            }
            Report::Down(cause) => {
                member.role = None;
                if !matches!(member.condition, Condition::Unpowered(_)) {
                    member.enter(Condition::Down(*cause), now);
                }
            }
            Report::Role { role, term, .. } => {
                member.role = Some((*role, *term));
                if transition == Some(Transition::Elected) {
                    let ballots = self.ballots.get(&(cluster, *term)).into_iter().flatten();
                    let electors = ballots.filter(|(_, candidate)| *candidate == node);
                    member.electors = electors.map(|(voter, _)| voter.clone()).collect();
                    self.reliefs.add(now, Relief::Elected(node.clone(), *term));
                }
            }
            Report::Voted(vote) if !vote.won => {
                let ballots = self.ballots.entry((cluster, vote.term)).or_default();
                ballots.insert(node.clone(), vote.candidate.clone());
            }
            Report::StrictCheckRefused { peers } => member.refused_on = Some((now, peers.clone())),
            Report::Recovered { .. } | Report::Erased => {
                member.is_erased = *report == Report::Erased
            }
            Report::Members { .. } | Report::Joint { .. } => {}
            _ => return false,
        }
        true
    }

    fn changed(&mut self, change: &Change) {
        let now = self.seen.now;
        let (node, condition) = match change {
            Change::Install(machine) => {
                self.members.entry(machine.name.clone()).or_insert_with(|| Member::on(machine));
                return;
            }
            Change::Route { from, to, path } => return self.route(from, to, *path),
            Change::Disk { node, fsync, .. } => {
                let Some(member) = self.members.get_mut(node) else { return };
                member.fsync = fsync.unwrap_or(member.fsync);
                if std::mem::replace(&mut member.is_stalled, fsync.is_none()) && fsync.is_some() {
                    self.reliefs.add(now, Relief::DiskResumed(node.clone()));
                }
                return;
            }
            Change::PowerOff(node) => (node, Condition::Unpowered(self.step)),
            Change::PowerOn(node) if self.has_run(node) => {
                (node, Condition::Down(DownCause::PowerCut))
            }
            Change::PowerOn(node) => (node, Condition::Unstarted),
            Change::Freeze(node) => (node, Condition::Frozen),
            Change::Thaw(node) => {
                self.reliefs.add(now, Relief::Thawed(node.clone()));
                (node, Condition::Running)
            }
            _ => return,
        };
        self.members.get_mut(node).into_iter().for_each(|member| member.enter(condition, now));
    }

    fn route(&mut self, from: &Name, to: &Name, path: Option<Path>) {
        let path = path.filter(|path| path.loss.per_million < 1_000_000);
        let pair = (from.clone(), to.clone());
        let was_cut = self.paths.insert(pair.clone(), path) == Some(None);
        if path.is_none() {
            self.reopened.remove(&pair);
        } else if was_cut {
            self.reliefs.add(self.seen.now, Relief::Reopened(from.clone(), to.clone()));
            self.reopened.extend(self.seen.capabilities.storage.then_some(pair));
        }
    }

    pub fn path(&self, from: &Name, to: &Name) -> Option<Path> {
        self.paths.get(&(from.clone(), to.clone())).copied().flatten()
    }

    /// The path is open again after a cut, and no message has crossed it yet.
    pub fn is_untried(&self, from: &Name, to: &Name) -> bool {
        self.reopened.contains(&(from.clone(), to.clone()))
    }

    pub fn condition(&self, name: &Name) -> Condition {
        self.members.get(name).map(|member| member.condition).unwrap_or_default()
    }

    pub fn has_run(&self, name: &Name) -> bool {
        self.seen.cluster.member(name).is_some_and(|member| member.has_run)
    }

    pub fn cluster_of(&self, name: &Name) -> ClusterId {
        self.seen.cluster.member(name).map(|member| member.cluster).unwrap_or_default()
    }

    /// The membership that it goes by, or its cluster's if it knows none.
    pub fn own_membership(&self, name: &Name) -> &Membership {
        let view = &self.seen.cluster;
        let own = view.member(name).map(|it| &it.membership).filter(|it| !it.voters.is_empty());
        own.unwrap_or_else(|| view.membership_around(name))
    }

    pub fn seat(&self, name: &Name) -> Option<Seat> {
        let Membership { voters, learners, .. } = self.seen.cluster.membership_around(name);
        let voter = voters.contains(name).then_some(Seat::Voter);
        voter.or(learners.contains(name).then_some(Seat::Learner))
    }

    /// A time as timelines give it.
    pub fn moment(&self, at: Duration) -> String {
        format!("{:.3} s", at.saturating_sub(self.script_start).as_secs_f64())
    }
}

impl Member {
    fn on(machine: &Machine) -> Self {
        Self { fsync: machine.fsync, ..Self::default() }
    }

    fn enter(&mut self, condition: Condition, now: Duration) {
        (self.condition, self.since) = (condition, now);
    }
}
