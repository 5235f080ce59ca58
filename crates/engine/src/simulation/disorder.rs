//! Holds openraft's messages back, and repeats them, as a transport with no order would.

use quorumlab_model::trouble::Disorder;
use quorumlab_node::wire::Envelope;
use quorumlab_node::{Address, Input, Types};

use super::{Courier, MemberPort};
use crate::world::World;

/// A message that is held back goes to whichever process has the port by then.
pub(super) fn deliver<C: Types>(
    envelope: Envelope<C>,
    machine: Address,
    port: &MemberPort<C>,
    disorder: Disorder,
    courier: &Courier<C>,
) {
    if disorder == Disorder::default() || !envelope.message.is_openrafts() {
        port.push(Input::Message(envelope));
        return;
    }
    World::with(|world| {
        let hold = |envelope| {
            let (port, delay) = (port.clone(), world.draw_up_to(machine, disorder.up_to));
            let arrive = move |_: &World| _ = port.push(Input::Message(envelope));
            world.clock.call_at(world.clock.now() + delay, machine, arrive);
        };
        if world.happens(machine, disorder.duplicated) {
            courier.copy(&envelope).into_iter().for_each(hold);
        }
        if world.happens(machine, disorder.delayed) {
            hold(envelope);
        } else {
            port.push(Input::Message(envelope));
        }
    });
}
