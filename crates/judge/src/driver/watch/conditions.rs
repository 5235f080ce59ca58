//! What each kind of `within` waits for, and what to say when it does not come.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::scenario::{Expectation, Who};
use quorumlab_model::units::format_duration;

use super::{Feat, Watch};
use crate::driver::requests::Probe;
use crate::driver::session::Session;
use crate::driver::view::Member;
use crate::driver::who::{Group, Vacancy, listed};

/// Why a `within` does not hold yet. It is put into words only if it fails.
pub enum Lack {
    Vacancy(Vacancy),
    NoMember,
    NoVoter,
    OtherLeader,
    NeverLed,
    StillLeads(Name),
    NotRunning(Name),
    Behind(Name),
    Unserved(Probe, Name),
    Disagrees(Name),
    OtherMembership(Name),
    Late(Duration),
}

impl From<Vacancy> for Lack {
    fn from(vacancy: Vacancy) -> Self {
        Self::Vacancy(vacancy)
    }
}

impl Session<'_> {
    /// Notes the present instant for each feat that a member achieves for the first time.
    pub(super) fn note_feats(&mut self) {
        let (view, round) = (&self.view, &mut self.round);
        let mut note = |feat, name: &Name| {
            round.firsts.entry((feat, name.clone())).or_insert(self.now);
        };
        view.claimants()
            .filter(|name| view.acts_as_leader(name))
            .for_each(|name| note(Feat::Led, name));
        for name in &round.claimants_at_start {
            if view.is_up(name) && view.claim(name).is_none() {
                note(Feat::SteppedDown, name);
            }
        }
        let current = view.spokesman().and_then(|name| view.member(name)).map(|it| it.cluster);
        for (name, member) in view.awake() {
            let target = round.committed_at_start.get(&member.cluster).copied().unwrap_or(0);
            if member.applied >= Some(target) && current.is_none_or(|it| it == member.cluster) {
                note(Feat::CaughtUp, name);
            }
        }
    }

    pub(super) fn held_since(&self, expectation: &Expectation) -> Result<Duration, Lack> {
        match expectation {
            Expectation::Leader { among, .. } => {
                // `follower` could never lead if it meant whoever follows now.
                let leader = self.round.leader_at_start.as_ref().or(self.view.leader());
                let members = self.members(&self.resolve_under(among, leader)?);
                let led = members.iter().filter_map(|name| self.round.first(Feat::Led, name));
                led.min().ok_or(Lack::OtherLeader)
            }
            Expectation::StepsDown { who, .. } => self.stepped_down(who),
            Expectation::SucceedWithin { traffic, via, .. } => {
                let probe = Probe::from(*traffic);
                let servers = self.servers(probe, &self.resolve(via)?);
                self.all_did(Feat::Served(probe), servers, |name| Lack::Unserved(probe, name))?
                    .ok_or(Lack::NoVoter)
            }
            Expectation::ApiUp { from, .. } => {
                let workers = self.workers_of(from);
                let served = self.round.first(Feat::Served(Probe::ApiWrite), &workers);
                served.ok_or(Lack::Unserved(Probe::ApiWrite, workers))
            }
            Expectation::CaughtUp { who, .. } => {
                let members = self.members_of(who)?;
                self.all_did(Feat::CaughtUp, members, Lack::Behind)?.ok_or(Lack::NoMember)
            }
            _ => self.converged(),
        }
    }

    /// When the last of them did it; `None` if there is nobody.
    fn all_did(
        &self,
        feat: Feat,
        members: Vec<Name>,
        lack: impl Fn(Name) -> Lack,
    ) -> Result<Option<Duration>, Lack> {
        members.into_iter().try_fold(None, |latest, name| {
            Ok(latest.max(Some(self.round.first(feat, &name).ok_or_else(|| lack(name))?)))
        })
    }

    fn stepped_down(&self, who: &Who) -> Result<Duration, Lack> {
        let group = self.resolve_under(who, self.round.leader_at_start.as_ref());
        let mut members = self.members(&group.map_err(|_| Lack::NeverLed)?);
        members.retain(|name| self.round.claimants_at_start.contains(name));
        let lack = |name| match self.view.is_up(&name) {
            true => Lack::StillLeads(name),
            false => Lack::NotRunning(name),
        };
        self.all_did(Feat::SteppedDown, members, lack)?.ok_or(Lack::NeverLed)
    }

    fn converged(&self) -> Result<Duration, Lack> {
        let (name, leader) = self.running_leader().ok_or(Vacancy::Leader)?;
        for (other, member) in self.view.awake() {
            if member.follows.as_ref() != Some(name) || member.cluster != leader.cluster {
                return Err(Lack::Disagrees(other.clone()));
            }
            if member.membership != leader.membership {
                return Err(Lack::OtherMembership(other.clone()));
            }
        }
        match self.view.awake().find(|(_, member)| !self.has_applied_news(member)) {
            Some((behind, _)) => Err(Lack::Behind(behind.clone())),
            None => Ok(self.now),
        }
    }

    fn running_leader(&self) -> Option<(&Name, &Member)> {
        let name = self.view.leader().filter(|name| self.view.is_awake(name))?;
        Some((name, self.view.member(name)?))
    }

    /// Whether it has applied an entry that was committed after the last action.
    fn has_applied_news(&self, member: &Member) -> bool {
        member.applied > self.round.committed_at_start.get(&member.cluster).copied()
    }

    pub(super) fn probes_for(&self, watch: &Watch) -> Vec<(Probe, Name)> {
        let (probe, mut targets) = match watch.expectation {
            Expectation::SucceedWithin { traffic, via, .. } => {
                let group = match watch.unbound_until {
                    Some(_) => Group { everyone: true, ..Group::default() },
                    None => self.resolve(via).unwrap_or_default(),
                };
                (Probe::from(*traffic), self.servers((*traffic).into(), &group))
            }
            Expectation::ApiUp { from, .. } => (Probe::ApiWrite, vec![self.workers_of(from)]),
            // With no other writes, there would be nothing new to agree on.
            Expectation::Converged { .. } => {
                let idle = self.running_leader().filter(|(_, it)| !self.has_applied_news(it));
                (Probe::Write, Vec::from_iter(idle.map(|(name, _)| name.clone())))
            }
            _ => return Vec::new(),
        };
        targets.retain(|via| {
            self.faults.has_power(via) && self.round.first(Feat::Served(probe), via).is_none()
        });
        targets.into_iter().map(|via| (probe, via)).collect()
    }

    pub(super) fn explain(&self, lack: &Lack) -> String {
        let member = |name| self.view.member(name);
        match lack {
            Lack::Vacancy(vacancy) => vacancy.to_string(),
            Lack::NoMember => "none of them is a member".to_owned(),
            Lack::NoVoter => "none of them is a running voter".to_owned(),
            Lack::OtherLeader => self.view.leadership(),
            Lack::NeverLed => match &self.round.leader_at_start {
                Some(leader) => format!("{leader} was the leader at the last action"),
                None => "there was no leader at the last action".to_owned(),
            },
            Lack::StillLeads(name) => format!("{name} still claims to lead"),
            Lack::Behind(name) if self.view.is_awake(name) => {
                let applied = member(name).and_then(|it| it.applied);
                let committed = member(name).and_then(|it| self.view.committed.get(&it.cluster));
                format!(
                    "{name} has applied {}, and its cluster has committed up to entry {}",
                    applied.map_or("nothing".to_owned(), |index| format!("up to entry {index}")),
                    committed.unwrap_or(&0)
                )
            }
            Lack::NotRunning(name) | Lack::Behind(name) => format!("{name} is not running"),
            Lack::Unserved(_, name) if !self.faults.has_power(name) => format!("{name}: no power"),
            Lack::Unserved(probe, name) => {
                let error = self.round.probe_errors.get(&(*probe, name.clone()));
                let error = error.map_or("no answer yet", String::as_str);
                format!("no {} through {name} succeeded ({error})", probe.noun())
            }
            Lack::Disagrees(name) => match member(name).and_then(|it| it.follows.as_ref()) {
                Some(other) => {
                    format!("{name} takes {other} for the leader; {}", self.view.leadership())
                }
                None => format!("{name} knows no leader; {}", self.view.leadership()),
            },
            Lack::OtherMembership(name) => {
                let own = member(name).map(|it| it.membership.clone()).unwrap_or_default();
                let (voters, learners) = (listed(&own.voters), listed(&own.learners));
                format!("unlike the leader, {name} has voters {voters} and learners {learners}")
            }
            Lack::Late(elapsed) => format!("it took {}", format_duration(*elapsed)),
        }
    }
}
