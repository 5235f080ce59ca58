//! What each machine's member is started as, kept in step with the cluster's answers.

use std::collections::BTreeSet;

use quorumlab_model::change::{self, Machine};
use quorumlab_model::event::{ClusterId, DownCause, EventKind, Report};
use quorumlab_model::request::Answer;
use quorumlab_node::{Address, Application, Boot, Identity, MemberId, member_id};

use super::Simulation;

/// A member's command line.
#[derive(Clone)]
pub(super) struct Seat {
    pub identity: Identity,
    pub boot: Boot,
    /// The cluster that it is about to force its way out of.
    pub leaves: Option<ClusterId>,
    /// The machine still holds, and may still run, its previous member.
    pub replaces: bool,
    /// It was the whole cluster, when last heard of.
    pub alone: bool,
    /// It has learned of its removal.
    removed: bool,
    /// Its add got no answer, so the cluster may or may not know this id.
    in_doubt: bool,
}

impl Seat {
    pub fn new(cluster: ClusterId, id: MemberId, boot: Boot) -> Self {
        let identity = Identity { cluster, id };
        Self {
            identity,
            boot,
            leaves: None,
            replaces: false,
            alone: false,
            removed: false,
            in_doubt: false,
        }
    }
}

impl<A: Application> Simulation<A> {
    pub(super) fn seat_founders(&mut self, machines: &[Machine]) {
        let mut ids = |wanted: change::Seat| -> BTreeSet<MemberId> {
            let seated = (0..).zip(machines).filter(|(_, machine)| machine.seat == Some(wanted));
            seated.map(|(index, _)| self.new_id(Address(index))).collect()
        };
        let (voters, learners) = (ids(change::Seat::Voter), ids(change::Seat::Learner));
        for &id in voters.union(&learners) {
            let boot = Boot::Found { voters: voters.clone(), learners: learners.clone() };
            self.computer(Address::of(id)).seat = Some(Seat::new(ClusterId(0), id, boot));
        }
    }

    pub(super) fn seat_to_take_over(&mut self, machine: Address, cluster: ClusterId) {
        let seat = match self.computer(machine).seat.take() {
            Some(old) => {
                let leaves = old.leaves.or(Some(old.identity.cluster));
                Seat {
                    leaves,
                    replaces: old.replaces,
                    ..Seat::new(cluster, old.identity.id, Boot::TakeOver)
                }
            }
            None => {
                let seat = Seat::new(cluster, self.new_id(machine), Boot::TakeOver);
                Seat { leaves: Some(ClusterId(0)), ..seat }
            }
        };
        self.computer(machine).seat = Some(seat);
    }

    pub(super) fn new_id(&mut self, machine: Address) -> MemberId {
        let generations = &mut self.computer(machine).generations;
        *generations += 1;
        member_id(machine, *generations - 1)
    }

    /// An add that is tried again names the same id, so that the machine is right whichever holds.
    pub(super) fn id_to_add(&mut self, machine: Address, cluster: ClusterId) -> MemberId {
        match &self.computer(machine).seat {
            Some(Seat { identity, in_doubt: true, .. }) if identity.cluster == cluster => {
                identity.id
            }
            _ => self.new_id(machine),
        }
    }

    /// An id that may have been removed must never be added again.
    pub(super) fn retire_id(&mut self, machine: Address) {
        self.computer(machine).seat.iter_mut().for_each(|seat| seat.in_doubt = false);
    }

    /// What an operator would note down from the cluster's answers and the members' logs.
    pub(super) fn update_seats(&mut self, event: &EventKind) {
        match event {
            EventKind::Answered { id, answer } => {
                if let Some(identity) = self.joining.remove(id) {
                    self.seat_joiner(identity, answer);
                }
            }
            EventKind::Founded { cluster, .. } => {
                let seats = self.computers.iter_mut().filter_map(|computer| computer.seat.as_mut());
                seats
                    .filter(|seat| seat.identity.cluster == *cluster)
                    .for_each(|seat| seat.leaves = None);
            }
            EventKind::Member {
                node,
                report:
                    report @ (Report::Recovered { .. } | Report::Members { .. } | Report::Down(_)),
            } => {
                let seat = self.computer(self.addresses[node]).seat.as_mut();
                match (seat.filter(|seat| !seat.replaces), report) {
                    (Some(seat), Report::Recovered { .. }) => seat.boot = Boot::Resume,
                    (Some(seat), Report::Members { voters, learners }) => {
                        seat.alone = voters[..] == [node.clone()] && learners.is_empty();
                    }
                    (Some(seat), Report::Down(DownCause::Removed)) => seat.removed = true,
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn seat_joiner(&mut self, identity: Identity, answer: &Answer) {
        let seat = &mut self.computer(Address::of(identity.id)).seat;
        let (done, in_doubt) = (*answer == Answer::Done, matches!(answer, Answer::Unknown(_)));
        match seat {
            Some(seat) if seat.identity == identity => seat.in_doubt &= !done,
            // An add that timed out must not cost the machine a member that may still be one.
            _ if done || (in_doubt && seat.as_ref().is_none_or(|seat| seat.removed)) => {
                let fresh = Seat::new(identity.cluster, identity.id, Boot::Join);
                *seat = Some(Seat { replaces: seat.is_some(), in_doubt, ..fresh });
            }
            _ => {}
        }
    }
}
