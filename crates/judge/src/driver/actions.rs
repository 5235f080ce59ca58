//! Carries out the steps that do something.

use quorumlab_model::Name;
use quorumlab_model::change::Change;
use quorumlab_model::request::Request;
use quorumlab_model::scenario::{Action, Who};

use super::Setback;
use super::faults::Intent;
use super::membership::FollowUp;
use super::requests::{Errand, TIMED_OUT};
use super::session::Session;
use super::who::{Group, Vacancy, listed};
use crate::EngineError;

/// Whether a step waits for what it began, or is a `try`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    Waits,
    GoesOn,
}

impl Session<'_> {
    pub fn act(&mut self, action: &Action, patience: Patience) -> Result<(), Setback> {
        match action {
            Action::PowerOff(who) => self.faults.switch(&self.resolve(who)?, false),
            Action::PowerOn(who) => self.faults.switch(&self.resolve(who)?, true),
            Action::Fail(name) => self.faults.fail(name),
            Action::Repair(name) => self.faults.repair(name),
            Action::Cut { from, to, one_way } => {
                let between = [self.resolve(from)?, self.resolve(to)?];
                self.faults.network.cut(between, *one_way);
            }
            Action::Isolate(who) => {
                let group = self.resolve(who)?;
                self.faults.network.isolate(group);
            }
            Action::Flap { between, down, up } => {
                let (between, down, up) = (self.pair(between)?, self.span(*down), self.span(*up));
                self.faults.network.flap(between, down, up, self.now);
            }
            Action::Link { between, change } => {
                let between = self.pair(between)?;
                self.faults.network.change_link(between, *change);
            }
            Action::Heal(between) => {
                let between = between.as_ref().map(|between| self.pair(between)).transpose()?;
                self.faults.network.heal(between);
            }
            Action::DiskFsync(who, fsync) => {
                self.faults.set_disks(&self.resolve(who)?, Some(self.span(*fsync)));
            }
            Action::DiskStall(who) => self.faults.set_disks(&self.resolve(who)?, None),
            Action::Elect(who) => return self.elect(who, patience),
            Action::Stop(who) => return self.stop(who, patience),
            Action::Start(who) => return self.each_member(who, Self::start),
            Action::Freeze(who) => return self.each_member(who, Self::freeze),
            Action::Thaw(who) => return self.each_member(who, Self::thaw),
            Action::Wipe(who) => return self.each_member(who, Self::wipe),
            Action::Add { joining, name, site, broken, via } => {
                return self.add(*joining, name, site, *broken, via.as_ref(), patience);
            }
            Action::Promote { name, via } => return self.promote(name, via.as_ref(), patience),
            Action::Remove { who, via } => return self.remove(who, via.as_ref(), patience),
            Action::Put { key, value, via } => {
                let request = Request::Put { key: key.clone(), value: value.clone() };
                return self.ask(&self.contact(via)?, request, None, patience);
            }
            Action::Get { key, via, stale } => {
                self.last_read = None;
                let request = Request::Get { key: key.clone(), stale: *stale };
                return self.ask(&self.contact(via)?, request, None, patience);
            }
            Action::Backup { name, from } => {
                let request = Request::Backup { name: name.clone() };
                let follow_up = Some(FollowUp::Backup(name.clone()));
                return self.ask(&self.contact(from)?, request, follow_up, patience);
            }
            Action::Restore { name, onto } => return self.restore(name, onto, patience),
            Action::ForceNewCluster(who) => return self.force_new_cluster(who, patience),
        }
        Ok(self.apply_faults()?)
    }

    fn pair(&self, [one, other]: &[Who; 2]) -> Result<[Group; 2], Vacancy> {
        Ok([self.resolve(one)?, self.resolve(other)?])
    }

    fn each_member(
        &mut self,
        who: &Who,
        act: fn(&mut Self, &Name) -> Result<(), EngineError>,
    ) -> Result<(), Setback> {
        let members = self.members_of(who)?;
        Ok(members.iter().try_for_each(|member| act(self, member))?)
    }

    fn start(&mut self, member: &Name) -> Result<(), EngineError> {
        if self.view.is_up(member) {
            self.faults.intend(member, Intent::Running);
            return Ok(());
        }
        self.launch(member)
    }

    /// Starts a member that is down: now, or when its machine gets power.
    pub fn launch(&mut self, member: &Name) -> Result<(), EngineError> {
        self.faults.intend(member, Intent::Running);
        self.change_if(self.faults.has_power(member), Change::Start(member.clone()))
    }

    fn freeze(&mut self, member: &Name) -> Result<(), EngineError> {
        self.change_if(self.view.is_awake(member), Change::Freeze(member.clone()))
    }

    fn thaw(&mut self, member: &Name) -> Result<(), EngineError> {
        let is_frozen = self.view.is_up(member) && !self.view.is_awake(member);
        self.change_if(is_frozen, Change::Thaw(member.clone()))
    }

    fn wipe(&mut self, member: &Name) -> Result<(), EngineError> {
        self.change(Change::Wipe(member.clone()))?;
        self.change_if(self.view.is_up(member), Change::Start(member.clone()))
    }

    fn change_if(&mut self, needed: bool, change: Change) -> Result<(), EngineError> {
        if needed { self.change(change) } else { Ok(()) }
    }

    fn stop(&mut self, who: &Who, patience: Patience) -> Result<(), Setback> {
        let members = self.members_of(who)?;
        for member in &members {
            self.faults.intend(member, Intent::Stopped);
            self.change_if(self.view.is_up(member), Change::Stop(member.clone()))?;
        }
        let all_down = |session: &Self| !members.iter().any(|member| session.view.is_up(member));
        if patience == Patience::Waits && !self.pass_until(self.overdue(), all_down)? {
            return Err(Setback::Refused(format!("{} did not stop in time", listed(&members))));
        }
        Ok(())
    }

    fn elect(&mut self, who: &Who, patience: Patience) -> Result<(), Setback> {
        let members = self.some_members(who)?;
        let elected = |session: &Self| members.iter().any(|member| session.view.leads(member));
        let settings = &self.plan.settings;
        let deadline = self.now + settings.request_timeout();
        let mut attempts = 0;
        while !elected(self) {
            let fit = |member: &&Name| self.view.is_awake(member) && self.view.is_voter(member);
            let Some(to) = members.iter().filter(fit).cycle().nth(attempts).cloned() else {
                return Err(Setback::Refused(format!("`{who}` has no running voter to elect")));
            };
            if self.now >= deadline {
                return Err(Setback::Refused(format!("{TIMED_OUT}: {}", self.view.leadership())));
            }
            if let Some(leader) = self.view.leader().cloned() {
                self.send(&leader, Request::Transfer { to }, Errand::Step(None))?;
                attempts += 1;
            }
            if patience == Patience::GoesOn {
                return Ok(());
            }
            // A transfer that has not finished within an election timeout is abandoned.
            let retry = self.now + settings.election + settings.heartbeat;
            self.pass_until(retry.min(deadline), elected)?;
        }
        if patience == Patience::Waits {
            self.pause()?;
        }
        Ok(())
    }

    fn restore(&mut self, backup: &Name, onto: &Who, patience: Patience) -> Result<(), Setback> {
        if !self.backups.contains(backup) {
            return Err(Setback::Senseless(format!("the backup `{backup}` has not been taken")));
        }
        let members = self.some_members(onto)?;
        self.refound(
            &members,
            Change::Restore { backup: backup.clone(), onto: members.clone() },
            patience,
        )
    }

    fn force_new_cluster(&mut self, who: &Who, patience: Patience) -> Result<(), Setback> {
        match &self.some_members(who)?[..] {
            members @ [member] if self.view.member(member).is_some_and(|it| it.has_run) => {
                self.refound(members, Change::ForceNewCluster(member.clone()), patience)
            }
            [member] => Err(Setback::Senseless(format!("{member} never ran, so it has no data"))),
            members => Err(Setback::Senseless(format!(
                "force-new-cluster takes one member, but `{who}` is {}",
                listed(members)
            ))),
        }
    }

    /// Switches the machines on, keeping their old members from starting before `rewrite`.
    /// The step is over once they are up in the new cluster, which is what later steps must see.
    fn refound(
        &mut self,
        members: &[Name],
        rewrite: Change,
        patience: Patience,
    ) -> Result<(), Setback> {
        members.iter().for_each(|member| self.faults.intend(member, Intent::Stopped));
        let group = Group { names: members.iter().cloned().collect(), ..Group::default() };
        self.faults.switch(&group, true);
        self.apply_faults()?;
        let newest = members.iter().filter_map(|name| Some(self.view.member(name)?.cluster)).max();
        self.change(rewrite)?;
        members.iter().try_for_each(|member| self.launch(member))?;
        let founded = |session: &Self| {
            members.iter().map(|name| session.view.member(name)).all(|member| {
                member.is_some_and(|it| {
                    it.cluster > newest.unwrap_or_default() && it.membership.voters == members
                })
            })
        };
        if patience == Patience::Waits {
            self.pass_until(self.overdue(), founded)?;
        }
        Ok(())
    }
}
