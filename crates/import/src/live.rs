//! The running cluster beside its topology: how the two differ, and the topology as it stands.

use std::mem::discriminant;

use quorumlab_health::{Observation, Roster};
use quorumlab_model::scenario::Cluster;
use quorumlab_model::topology::{Node, NodeRole};
use quorumlab_model::{InputError, MemberRecord, Settings, Topology};

use crate::etcd::{Transcript, observe, readings};
use crate::identity::identify;
use crate::reading::{Kind, Machine, Reading, Suffrage};
use crate::{Loaded, Warning};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The cluster as it is built.
    Layout,
    /// The cluster as it stands.
    Live,
}

/// What etcd's own commands printed.
pub struct Live {
    transcripts: Vec<Transcript>,
    readings: Vec<Reading>,
    roster: Roster,
    /// A shorthand whose names are not the members', which can only be compared by its size.
    shorthand: Option<Topology>,
}

impl Live {
    /// `others` are the readings of the other files, and `written` is a topology with its name.
    pub fn new(
        mut transcripts: Vec<Transcript>,
        others: &[Reading],
        written: Option<&(String, Topology)>,
    ) -> Self {
        readings::reveal_learners(&mut transcripts);
        let readings = readings::of(&transcripts);
        let shorthand = written.filter(|(name, topology)| {
            let nodes =
                || observe::nodes(&Loaded { topology: topology.clone(), ..Loaded::default() });
            Cluster::parse_shorthand(name).is_some()
                && !readings.is_empty()
                && !readings.iter().any(|reading| is_among(&reading.machines, &nodes()))
        });
        let roster =
            if readings.iter().any(|it| it.kind == Kind::Members && !it.machines.is_empty()) {
                Roster::MemberList
            } else if written.is_some() && shorthand.is_none() {
                Roster::Declared
            } else {
                let surest = others.iter().filter_map(|it| roster_of(it, &readings)).min();
                surest.unwrap_or(Roster::Missing)
            };
        Self { transcripts, readings, roster, shorthand: shorthand.map(|(_, it)| it.clone()) }
    }

    /// For a diagnosis, those that answered must not stand in for another file's members.
    pub fn readings(&self, view: View) -> Vec<Reading> {
        let mut readings = self.readings.clone();
        if view == View::Live && self.roster != Roster::Missing {
            for status in readings.iter_mut().filter(|reading| reading.kind == Kind::Status) {
                status.machines.iter_mut().for_each(|machine| machine.suffrage = None);
                (status.doubt, status.warnings) = (None, Vec::new());
            }
        }
        readings
    }

    pub fn outranks_shorthand(&self) -> bool {
        self.shorthand.is_some()
    }

    /// Whether there are outputs to diagnose, though no file says who the members are.
    pub fn names_no_members(&self) -> bool {
        self.roster == Roster::Missing && !self.transcripts.is_empty()
    }

    /// For when these outputs are all that there is, and they make no topology.
    pub fn refusal(&self) -> Option<InputError> {
        readings::refuse_all(&self.transcripts)
    }

    /// Adds the observation. `written` names the topology's file, if it has one.
    pub fn enter(
        &self,
        loaded: &mut Loaded,
        written: Option<&str>,
        view: View,
    ) -> Result<(), InputError> {
        if self.transcripts.is_empty() && view == View::Layout {
            return Ok(());
        }
        let (mut observation, machines) = observe::observe(&self.transcripts, loaded, self.roster)?;
        observation.drift = match (&self.shorthand, written) {
            (Some(shorthand), _) => drift_in_size(&observation, shorthand),
            _ if self.roster != Roster::MemberList => Vec::new(),
            (None, Some(file)) => drift(&observation, &loaded.topology, file),
            (None, None) => Vec::new(),
        };
        if view == View::Live {
            loaded.follow(&observation, &machines, &self.readings);
        }
        loaded.observation = Some(observation);
        if view == View::Layout {
            loaded.warn_if_sick();
        }
        Ok(())
    }
}

/// How well a file other than etcd's outputs says who all the voters are, if it does.
fn roster_of(reading: &Reading, of_etcd: &[Reading]) -> Option<Roster> {
    let voters = reading.machines.iter().filter(|it| it.suffrage == Some(Suffrage::Voter)).count();
    let roster = match reading.kind {
        Kind::Members | Kind::Pods | Kind::Inventory => Some(Roster::Declared),
        // The control plane's nodes need not run etcd.
        Kind::Nodes => (of_etcd.iter().all(|it| is_among(&it.machines, &reading.machines)))
            .then_some(Roster::Declared),
        Kind::Endpoints => Some(Roster::Presumed),
        // The first member's never names the others.
        Kind::InitialCluster => (voters > 1).then_some(Roster::Presumed),
        Kind::Status | Kind::Metrics | Kind::Configuration => None,
    };
    roster.filter(|_| voters > 0 && reading.doubt.is_none())
}

/// Whether any of these is one of the others.
fn is_among(these: &[Machine], others: &[Machine]) -> bool {
    identify(these, others).iter().any(Option::is_some)
}

/// How the listed members differ from those of the topology in `file`.
fn drift(observation: &Observation, topology: &Topology, file: &str) -> Vec<String> {
    let role = |is_learner| if is_learner { NodeRole::Learner } else { NodeRole::Voter };
    let mut differences = Vec::new();
    for member in &observation.members {
        let (name, role) = (&member.name, role(member.is_learner));
        if !topology.nodes.get(&member.node).is_some_and(|node| node.roles.contains(&role)) {
            differences.push(format!("{name} is a {role} in the member list, but not in {file}"));
        } else if !member.started && topology.nodes[&member.node].started {
            differences.push(format!("{name} never started, but {file} has it running"));
        }
    }
    for name in topology.members() {
        if observation.members.iter().all(|member| member.node != name) {
            differences.push(format!("{name} is a member in {file}, but not in the member list"));
        }
    }
    differences
}

/// As [`drift`], for a shorthand whose names are not the members'.
fn drift_in_size(observation: &Observation, shorthand: &Topology) -> Vec<String> {
    let voters = observation.members.iter().filter(|member| !member.is_learner);
    let (listed, started) = (voters.clone().count(), voters.filter(|it| it.started).count());
    let wanted = shorthand.voters().len();
    let source = if observation.roster == Roster::MemberList { "member list" } else { "files" };
    let difference =
        format!("the shorthand has {wanted} voters, and the {source} {listed} ({started} started)");
    Vec::from_iter((listed != wanted || started != wanted).then_some(difference))
}

impl Loaded {
    /// Gives the topology the listed members, and the version and preset that etcd's outputs show.
    /// `machines` are the observation's members.
    fn follow(&mut self, observation: &Observation, machines: &[Machine], of_etcd: &[Reading]) {
        let topology = &mut self.topology;
        for setting in of_etcd.iter().flat_map(|reading| &reading.settings) {
            topology.settings.retain(|old| discriminant(old) != discriminant(setting));
            topology.settings.push(setting.clone());
        }
        if observation.roster != Roster::MemberList {
            return;
        }
        for node in topology.nodes.values_mut() {
            node.roles.retain(|role| !matches!(role, NodeRole::Voter | NodeRole::Learner));
        }
        for (member, machine) in observation.members.iter().zip(machines) {
            let node = topology.nodes.entry(member.node.clone()).or_insert_with(|| Node {
                roles: [].into(),
                address: machine.addresses.first().map(|address| address.host.clone()),
                ..Node::default()
            });
            node.roles.insert(Suffrage::of(member.is_learner).role());
            node.started = member.started || member.status().is_some();
            let record = self.records.entry(member.node.clone()).or_default();
            *record = MemberRecord { data_dir: record.data_dir.take(), ..machine.record() };
        }
        topology.nodes.retain(|_, node| !node.roles.is_empty());
    }

    /// `degraded: writes commit, but ...`, if the files show that something is wrong.
    fn sickness(&self) -> Option<String> {
        let settings = Settings::resolve(&self.topology.settings, &[], &[]).unwrap_or_default();
        let found = self.observation.as_ref()?.assess(&settings);
        found.is_sick().then(|| format!("{}: {}", found.state, found.summary))
    }

    /// How the member list contradicts the topology.
    pub fn drift(&self) -> &[String] {
        self.observation.as_ref().map_or(&[], |it| &it.drift)
    }

    fn warn_if_sick(&mut self) {
        let Some(sickness) = self.sickness() else { return };
        let message = format!(
            "the cluster's state is {sickness}. The topology describes it as if it were whole; \
             run `quorumlab diagnose` on the same files"
        );
        self.warnings.insert(0, Warning::new(Warning::SICK, message));
    }

    /// A run begins with every member well, so its verdict would not be about a sick cluster.
    pub fn refuse_if_sick(self) -> Result<Self, InputError> {
        let Some(sickness) = self.sickness() else { return Ok(self) };
        let message =
            format!("a run begins with a healthy cluster, but this one's state is {sickness}");
        Err(InputError::new(message).with_help(
            "run `quorumlab diagnose` on these files. To simulate the cluster, give one member \
             list and no status, and write its faults as steps, such as `power-off NAME`",
        ))
    }
}
