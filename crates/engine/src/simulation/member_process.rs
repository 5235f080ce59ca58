//! A member's process on a simulated machine.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use quorumlab_model::Name;
use quorumlab_model::event::{ClusterId, DownCause, EventKind, LogId, Report};
use quorumlab_node::wire::Envelope;
use quorumlab_node::{Address, Environment, Input, Launch, MemberId, Service, Types, run_member};
use tokio::sync::mpsc;

use super::member_config::MemberConfig;
use super::{Computer, Courier, Simulation, disorder};
use crate::defects::Tampering;
use crate::net::{Delivery, Port, Retries, Socket};
use crate::runtime::ProcessId;
use crate::world::World;

struct MemberProcess<C: Types> {
    courier: Courier<C>,
    machine: Address,
    process: ProcessId,
    cluster: ClusterId,
    leaves: Option<ClusterId>,
}

fn socket_of(machine: Address) -> Socket {
    Socket { machine, port: Port::Member }
}

impl<C: Types> Environment<C> for MemberProcess<C> {
    fn send(&self, envelope: Envelope<C>) {
        let (from, to) = (socket_of(self.machine), socket_of(Address::of(envelope.to)));
        let payload = self.courier.pack(envelope);
        World::with(|world| world.net.borrow_mut().send(world, from, to, payload));
    }

    fn unanswered_for(&self, peer: Address) -> Option<Duration> {
        World::with(|world| {
            let since =
                world.net.borrow().unanswered_since(socket_of(self.machine), socket_of(peer));
            Some(world.clock.now() - since?)
        })
    }

    fn redial(&self, peer: Address) {
        let (from, to) = (socket_of(self.machine), socket_of(peer));
        World::with(|world| world.net.borrow_mut().redial(world, from, to));
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        World::with(|world| world.executor.spawn(self.process, task));
    }

    fn name_of(&self, id: MemberId) -> Name {
        World::with(|world| world.name_of(Address::of(id)))
    }

    fn report(&self, report: Report) {
        World::with(|world| world.report(self.machine, report));
    }

    fn is_recorded(&self) -> bool {
        World::with(|world| world.recorded_writes.is_some())
    }

    fn proposed(&self, entropy: u64, entry: LogId) {
        World::with(|world| {
            let writes = world.recorded_writes.as_ref();
            if let Some(id) = writes.and_then(|it| it.borrow().get(&entropy).copied()) {
                world.emit(EventKind::Proposed { id, node: world.name_of(self.machine), entry });
            }
        });
    }

    fn took_over(&self, kept: u64) {
        if let Some(parent) = self.leaves {
            World::with(|world| {
                world.emit(EventKind::Founded { cluster: self.cluster, parent, kept })
            });
        }
    }

    fn exit(&self, cause: DownCause) {
        World::with(|world| world.executor.exit(cause));
    }
}

impl<A: Service> Simulation<A> {
    pub(super) fn launch(&mut self, machine: Address, config: MemberConfig) -> ProcessId {
        let world = self.world.clone();
        let process = world.executor.start_process(machine, move |world, termination| {
            world.net.borrow_mut().close(socket_of(machine));
            let cause = world.report_panic(machine, termination);
            world.report(machine, Report::Down(cause));
        });
        let (to_member, inbox) = mpsc::unbounded_channel();
        self.computer(machine).port.open(to_member.clone());

        let environment = MemberProcess {
            courier: self.courier.clone(),
            machine,
            process,
            cluster: config.identity.cluster,
            leaves: config.leaves,
        };
        let environment = Arc::new(Tampering::new(environment, &self.settings, to_member.clone()));
        let (tampering, courier) = (environment.clone(), self.courier.clone());
        let Computer { port, disorder, .. } = self.computer(machine);
        let (port, disorder) = (port.clone(), disorder.clone());
        let retries = Retries::up_to(self.settings.longest_retry());
        world.net.borrow_mut().listen(socket_of(machine), retries, move |from, delivery| {
            let input = match delivery {
                Delivery::Reset { restarted } => Input::Reset { peer: from.machine, restarted },
                Delivery::Refused => Input::Refused(from.machine),
                Delivery::Bytes(bytes) => match courier.unpack(bytes) {
                    Ok(envelope) => {
                        let envelope = tampering.incoming(envelope);
                        return disorder::deliver(
                            envelope,
                            machine,
                            &port,
                            disorder.get(),
                            &courier,
                        );
                    }
                    Err(error) => {
                        let why = format!("a message cannot be read back from bincode: {error}");
                        return World::with(|world| world.report(machine, Report::Panicked(why)));
                    }
                },
            };
            drop(to_member.send(input));
        });

        world.report(machine, Report::Started);
        let launch = Launch {
            service: self.service.clone(),
            identity: config.identity,
            boot: config.boot,
            peers: self.computer(machine).peers.clone(),
            rules: self.rules.clone(),
            disk: self.computer(machine).drive.disk(),
            environment,
            inbox,
        };
        world.executor.spawn(process, Box::pin(run_member(launch)));
        process
    }
}
