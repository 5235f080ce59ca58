//! What a procedure is made of.

use quorumlab_model::Name;
use quorumlab_model::scenario::{self, Action};

use super::Rehearsal;
use crate::script::Script;

#[derive(Clone, Debug)]
pub struct Procedure {
    pub purpose: Purpose,
    pub title: String,
    /// When to follow it, and what it costs.
    pub caution: String,
    /// What [`Command::case`] stands for, such as "the survivor".
    pub role: &'static str,
    pub steps: Vec<Step>,
    /// Empty if the simulator does not model what it mends.
    pub rehearsals: Vec<Rehearsal>,
}

impl Procedure {
    /// Whether every rehearsal ended with a whole cluster. `None` if there was none.
    pub fn works(&self) -> Option<bool> {
        let mut failures = self.rehearsals.iter().map(|it| &it.failure);
        (!self.rehearsals.is_empty()).then(|| failures.all(Option::is_none))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Members are down or cut off, and return with their data.
    BringBack,
    /// A member is beyond repair, and the quorum holds.
    Replace,
    /// The quorum is lost for good, and a voter's data is left.
    Refound,
    FreeSpace,
    MendCorruption,
    EndSplitBrain,
    Backup,
    Restore,
    /// This member joins with no data. Other procedures send the reader here.
    Rejoin(Name),
    /// A machine that has nothing installed takes a lost one's place.
    NewMachine,
    /// A change or a maintenance window, on a cluster that works.
    Planned,
}

impl Purpose {
    /// Its name in JSON and in file names.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::BringBack => "bring-back",
            Self::Replace => "replace",
            Self::Refound => "refound",
            Self::FreeSpace => "free-space",
            Self::MendCorruption => "mend-corruption",
            Self::EndSplitBrain => "end-split-brain",
            Self::Backup => "backup",
            Self::Restore => "restore",
            Self::Rejoin(_) => "rejoin",
            Self::NewMachine => "new-machine",
            Self::Planned => "planned",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub title: String,
    /// What must be true before it is begun.
    pub precondition: String,
    pub commands: Vec<Command>,
    /// The step is to follow the [`Purpose::Rejoin`] of each member that the precondition names.
    pub follows_rejoin: bool,
    /// Commands that show whether it worked, and what they must show.
    pub check: Vec<Command>,
    pub expected: String,
    /// How to undo it. Only the steps of a plan say.
    pub back_out: Option<String>,
    /// What it does in a scenario.
    pub(crate) actions: Vec<scenario::Step>,
}

/// Lines for a POSIX shell, to be pasted together. They stop at the first that fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// It applies only if this member has the procedure's [role](Procedure::role).
    pub case: Option<Name>,
    pub place: Place,
    pub text: String,
    pub tested: Tested,
}

/// Where a command is typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// Such as "each member that you can reach".
    pub role: &'static str,
    /// Empty for a workstation, and where the machines are known only at the time.
    pub machines: Vec<Name>,
}

/// What this project's tests do with a command. `tests/runbooks` holds each mark to that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tested {
    /// It is executed against real etcd.
    Run,
    /// The real program accepts its arguments, and has no cluster to act on.
    Parsed,
    NotRun,
}

impl Step {
    pub(super) fn new(title: impl Into<String>, precondition: impl Into<String>) -> Self {
        Self { title: title.into(), precondition: precondition.into(), ..Self::default() }
    }

    pub(super) fn run(mut self, commands: impl IntoIterator<Item = Command>) -> Self {
        self.commands.extend(commands);
        self
    }

    pub(super) fn check(mut self, commands: impl IntoIterator<Item = Command>) -> Self {
        self.check.extend(commands);
        self
    }

    pub(super) fn expect(self, expected: impl Into<String>) -> Self {
        Self { expected: expected.into(), ..self }
    }

    pub(super) fn back_out(self, how: impl Into<String>) -> Self {
        Self { back_out: Some(how.into()), ..self }
    }

    /// The same commands, for a cluster that stands otherwise.
    pub(super) fn given(self, precondition: impl Into<String>) -> Self {
        Self { precondition: precondition.into(), actions: Vec::new(), ..self }
    }

    pub(super) fn acts(self, actions: impl IntoIterator<Item = Action>) -> Self {
        self.script(|script| actions.into_iter().for_each(|action| _ = script.act(action)))
    }

    pub(super) fn script(mut self, write: impl FnOnce(&mut Script)) -> Self {
        let mut script = Script::default();
        write(&mut script);
        self.actions.extend(script.steps);
        self
    }
}

impl Command {
    pub(super) fn marked(self, tested: Tested) -> Self {
        Self { tested, ..self }
    }
}

impl Place {
    pub(super) const WORKING: Self = Self { role: "a member that works", machines: Vec::new() };
    pub(super) const WORKSTATION: Self = Self { role: "your workstation", machines: Vec::new() };

    pub(super) fn on<'a>(role: &'static str, machines: impl IntoIterator<Item = &'a Name>) -> Self {
        Self { role, machines: machines.into_iter().cloned().collect() }
    }
}
