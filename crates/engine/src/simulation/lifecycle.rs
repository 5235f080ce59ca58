//! Starting, ending, erasing and refounding members.

use std::collections::BTreeSet;

use quorumlab_judge::EngineError;
use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, DownCause, EventKind, Report};
use quorumlab_node::{Address, Boot, Input, MemberId, Service};

use super::Simulation;
use super::member_config::MemberConfig;
use crate::runtime::{ProcessId, Termination};

impl<A: Service> Simulation<A> {
    fn new_cluster(&mut self) -> ClusterId {
        self.clusters += 1;
        ClusterId(self.clusters - 1)
    }

    pub(super) fn running_member(&self, machine: Address) -> Option<ProcessId> {
        let member = self.computers[usize::from(machine.0)].member;
        member.filter(|&process| self.world.executor.is_alive(process))
    }

    pub(super) fn start_member(&mut self, machine: Address) {
        let Some(config) = &mut self.computer(machine).config else { return };
        let (replaces, config) = (std::mem::take(&mut config.replaces), config.clone());
        if replaces {
            self.erase(machine);
        }
        if self.hosts.has_power(machine) && self.running_member(machine).is_none() {
            self.computer(machine).member = Some(self.launch(machine, config));
        }
    }

    pub(super) fn stop_member(&mut self, machine: Address) {
        let Some(process) = self.running_member(machine) else { return };
        self.computer(machine).port.push(Input::Stop);
        // A frozen or stalled process is killed in the end, as a service manager would.
        let patience = self.settings.request_timeout() - self.settings.heartbeat;
        self.world.clock.call_at(self.world.clock.now() + patience, machine, move |world| {
            world.executor.kill(world, process, Termination::Down(DownCause::Stopped));
        });
    }

    fn kill_member(&self, machine: Address) {
        if let Some(process) = self.running_member(machine) {
            self.world.executor.kill(&self.world, process, Termination::Down(DownCause::Stopped));
        }
    }

    fn erase(&mut self, machine: Address) {
        self.kill_member(machine);
        self.computer(machine).drive.erase();
        self.world.report(machine, Report::Erased);
    }

    pub(super) fn wipe(&mut self, machine: Address) {
        self.erase(machine);
        // With no peer to contradict it, a lone member's flags simply found a new, empty cluster.
        if let Some(MemberConfig { identity, alone: true, .. }) = self.computer(machine).config {
            let cluster = self.new_cluster();
            self.world.emit(EventKind::Founded { cluster, parent: identity.cluster, kept: 0 });
            let boot = Boot::Found { voters: [identity.id].into(), learners: BTreeSet::new() };
            self.computer(machine).config = Some(MemberConfig::new(cluster, identity.id, boot));
        }
    }

    pub(super) fn restore(&mut self, name: &Name, onto: &[Name]) -> Result<(), EngineError> {
        let missing = || EngineError::Failed(format!("there is no backup called {name}"));
        let (parent, backup) = self.backups.borrow().get(name).cloned().ok_or_else(missing)?;
        let machines =
            onto.iter().map(|node| self.address(node)).collect::<Result<BTreeSet<_>, _>>()?;
        let voters: BTreeSet<MemberId> =
            machines.into_iter().map(|machine| self.new_id(machine)).collect();
        let cluster = self.new_cluster();
        for &id in &voters {
            self.erase(Address::of(id));
            let boot = Boot::Restore { backup: backup.clone(), voters: voters.clone() };
            self.computer(Address::of(id)).config = Some(MemberConfig::new(cluster, id, boot));
        }
        self.world.emit(EventKind::Founded { cluster, parent, kept: backup.index });
        Ok(())
    }

    pub(super) fn force_new_cluster(&mut self, machine: Address) {
        self.kill_member(machine);
        let cluster = self.new_cluster();
        self.configure_take_over(machine, cluster);
    }
}
