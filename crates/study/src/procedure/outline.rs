//! A procedure written out for each member that it may concern, and those cases merged into one.

use quorumlab_model::Name;

use super::{Command, Procedure, Purpose, Rehearsal, Step};
use crate::script::Script;

pub struct Outline {
    pub purpose: Purpose,
    /// Never empty. All have the same steps, with other commands in them.
    pub cases: Vec<Case>,
    /// Rehearsed too, but not printed.
    pub further: Vec<Case>,
    concerned: Option<String>,
}

pub struct Case {
    pub member: Option<Name>,
    /// Tells its rehearsal from the others.
    pub label: String,
    /// Brings a healthy cluster to where the steps begin. `None` if the simulator cannot.
    pub staging: Option<Script>,
    pub steps: Vec<Step>,
}

impl Case {
    pub fn unrehearsed(member: Option<&Name>, steps: Vec<Step>) -> Self {
        let label = member.map(Name::to_string).unwrap_or_default();
        Self { member: member.cloned(), label, staging: None, steps }
    }
}

impl Outline {
    pub fn new(purpose: Purpose, cases: Vec<Case>) -> Self {
        Self { purpose, cases, further: Vec::new(), concerned: None }
    }

    pub fn single(purpose: Purpose, steps: Vec<Step>) -> Self {
        Self::new(purpose, vec![Case::unrehearsed(None, steps)])
    }

    /// Puts these members in its title.
    pub fn naming(self, members: &[Name]) -> Self {
        let names: Vec<_> = members.iter().map(|name| &**name).collect();
        Self { concerned: Some(names.join(", ")), ..self }
    }

    pub fn into_procedure(self, rehearsals: Vec<Rehearsal>) -> Procedure {
        let (title, role, caution) = self.words();
        let merged = |at: usize| Step {
            commands: merge(&self.cases, |case| &case.steps[at].commands),
            check: merge(&self.cases, |case| &case.steps[at].check),
            ..self.cases[0].steps[at].clone()
        };
        let steps = (0..self.cases[0].steps.len()).map(merged).collect();
        Procedure { purpose: self.purpose, title, caution: caution.into(), role, steps, rehearsals }
    }

    fn words(&self) -> (String, &'static str, &'static str) {
        let or = |unnamed: &str| self.concerned.clone().unwrap_or(unnamed.into());
        match &self.purpose {
            Purpose::BringBack => (
                format!("Bring {} back", or("the missing members")),
                "the missing member",
                "Try this first: it loses nothing. Leave the membership alone meanwhile.",
            ),
            Purpose::Replace => (
                format!("Replace {}", or("a dead voter")),
                "the dead voter",
                "Only if it cannot return with its data, and the others have a quorum. Never add \
                 a member before the dead one is removed.",
            ),
            Purpose::Refound => (
                format!("Go on from {}", or("one survivor")),
                "the survivor",
                "Only if a majority of the voters is gone for good. It loses every write that the \
                 survivor does not know to be committed, and cannot be undone.",
            ),
            Purpose::FreeSpace => (
                "Free space, and clear the NOSPACE alarm".into(),
                "",
                "It needs a quorum. No key is lost, and no member has to be replaced.",
            ),
            Purpose::MendCorruption => (
                "Replace the member whose data is corrupt".into(),
                "the corrupt member",
                "Every voter must be running. Never just clear the alarm: clients would read wrong \
                 data.",
            ),
            Purpose::EndSplitBrain => (
                format!("Keep {}, and give up the rest", or("one side")),
                "a member that you give up",
                "Two histories cannot be merged. This loses every write that only the other side has.",
            ),
            Purpose::Backup => (
                "Save a snapshot, beforehand and regularly".into(),
                "",
                "A restore is only as recent as the last snapshot that left the site.",
            ),
            Purpose::Restore => (
                "Restore a snapshot".into(),
                "the first member",
                "Only if no voter's data is left, or none can be trusted. It loses every write \
                 since the snapshot.",
            ),
            Purpose::Rejoin(member) => (
                format!("Join {member} again, with no data"),
                "",
                "Only when another procedure sends you here.",
            ),
            Purpose::NewMachine => (
                "Put a new machine in a lost one's place".into(),
                "",
                "Where a procedure joins a member again and its machine is gone, do this instead.",
            ),
            Purpose::Planned => (
                "Carry out the plan".into(),
                "",
                "Take one step at a time, and do not go past a check that fails. Nobody else may \
                 change or restart a member meanwhile.",
            ),
        }
    }
}

/// What is typed alike in every case is given once. The rest is given case by case.
fn merge<'a>(cases: &'a [Case], of: impl Fn(&'a Case) -> &'a Vec<Command>) -> Vec<Command> {
    let alike = |one: &Command, other: &Command| {
        one.text == other.text && one.place.role == other.place.role
    };
    let is_common =
        |command: &Command| cases.iter().all(|case| of(case).iter().any(|it| alike(it, command)));
    let mut merged: Vec<_> = of(&cases[0]).iter().filter(|it| is_common(it)).cloned().collect();
    for command in &mut merged {
        if !cases.iter().all(|case| of(case).contains(command)) {
            command.place.machines.clear();
        }
    }
    for case in cases {
        let own = of(case).iter().filter(|it| !is_common(it));
        merged.extend(own.map(|it| Command { case: case.member.clone(), ..it.clone() }));
    }
    merged
}
