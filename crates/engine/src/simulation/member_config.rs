//! What each machine's member is started as, kept in step with the cluster's answers.

use std::collections::BTreeSet;

use quorumlab_model::Name;
use quorumlab_model::change::{Machine, Seat};
use quorumlab_model::event::{ClusterId, DownCause, EventKind, Report};
use quorumlab_model::request::Answer;
use quorumlab_node::{Address, Boot, Identity, MemberId, Service, member_id};

use super::Simulation;

/// A member's command line.
#[derive(Clone)]
pub(super) struct MemberConfig {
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

impl MemberConfig {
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

impl<A: Service> Simulation<A> {
    pub(super) fn configure_founders(&mut self, machines: &[Machine]) {
        let mut ids = |wanted: Seat| -> BTreeSet<MemberId> {
            let seated = (0..).zip(machines).filter(|(_, machine)| machine.seat == Some(wanted));
            seated.map(|(index, _)| self.new_id(Address(index))).collect()
        };
        let (voters, learners) = (ids(Seat::Voter), ids(Seat::Learner));
        for &id in voters.union(&learners) {
            let boot = Boot::Found { voters: voters.clone(), learners: learners.clone() };
            self.computer(Address::of(id)).config = Some(MemberConfig::new(ClusterId(0), id, boot));
        }
    }

    pub(super) fn configure_take_over(&mut self, machine: Address, cluster: ClusterId) {
        let config = match self.computer(machine).config.take() {
            Some(old) => {
                let leaves = old.leaves.or(Some(old.identity.cluster));
                MemberConfig {
                    leaves,
                    replaces: old.replaces,
                    ..MemberConfig::new(cluster, old.identity.id, Boot::TakeOver)
                }
            }
            None => {
                let config = MemberConfig::new(cluster, self.new_id(machine), Boot::TakeOver);
                MemberConfig { leaves: Some(ClusterId(0)), ..config }
            }
        };
        self.computer(machine).config = Some(config);
    }

    pub(super) fn new_id(&mut self, machine: Address) -> MemberId {
        let generations = &mut self.computer(machine).generations;
        *generations += 1;
        member_id(machine, *generations - 1)
    }

    /// An add that is tried again names the same id, so that the machine is right whichever holds.
    pub(super) fn id_to_add(&mut self, machine: Address, cluster: ClusterId) -> MemberId {
        match &self.computer(machine).config {
            Some(MemberConfig { identity, in_doubt: true, .. }) if identity.cluster == cluster => {
                identity.id
            }
            _ => self.new_id(machine),
        }
    }

    /// An id that may have been removed must never be added again.
    pub(super) fn retire_id(&mut self, machine: Address) {
        self.computer(machine).config.iter_mut().for_each(|config| config.in_doubt = false);
    }

    /// What an operator would note down from the cluster's answers and the members' logs.
    pub(super) fn update_configs(&mut self, event: &EventKind) {
        match event {
            EventKind::Answered { id, answer } => {
                if let Some(identity) = self.joining.remove(id) {
                    self.configure_joiner(identity, answer);
                }
            }
            EventKind::Founded { cluster, .. } => {
                let configs =
                    self.computers.iter_mut().filter_map(|computer| computer.config.as_mut());
                configs
                    .filter(|config| config.identity.cluster == *cluster)
                    .for_each(|config| config.leaves = None);
            }
            EventKind::Member {
                node,
                report:
                    report @ (Report::Recovered { .. } | Report::Members { .. } | Report::Down(_)),
            } => {
                if let Report::Members { voters, learners } = report {
                    self.note_peers(voters.iter().chain(learners));
                }
                let config = self.computer(self.addresses[node]).config.as_mut();
                match (config.filter(|config| !config.replaces), report) {
                    (Some(config), Report::Recovered { .. }) => config.boot = Boot::Resume,
                    (Some(config), Report::Members { voters, learners }) => {
                        config.alone = voters[..] == [node.clone()] && learners.is_empty();
                    }
                    (Some(config), Report::Down(DownCause::Removed)) => config.removed = true,
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn note_peers<'n>(&mut self, members: impl Iterator<Item = &'n Name>) {
        let members: BTreeSet<_> = members.map(|name| self.addresses[name]).collect();
        for &member in &members {
            self.computer(member).peers =
                members.iter().copied().filter(|it| *it != member).collect();
        }
    }

    fn configure_joiner(&mut self, identity: Identity, answer: &Answer) {
        let config = &mut self.computer(Address::of(identity.id)).config;
        let (done, in_doubt) = (*answer == Answer::Done, matches!(answer, Answer::Unknown(_)));
        match config {
            Some(config) if config.identity == identity => config.in_doubt &= !done,
            // An add that timed out must not cost the machine a member that may still be one.
            _ if done || (in_doubt && config.as_ref().is_none_or(|config| config.removed)) => {
                let fresh = MemberConfig::new(identity.cluster, identity.id, Boot::Join);
                *config = Some(MemberConfig { replaces: config.is_some(), in_doubt, ..fresh });
            }
            _ => {}
        }
    }
}
