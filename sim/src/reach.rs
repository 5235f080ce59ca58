//! What a pass has tested, and what it has not.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use quorumlab_judge::Coverage;
use quorumlab_report::text::count;

use crate::Simulator;

const ON_FILES: &str = "a missing fsync, a crash in the middle of a call, and a write that is still\n          \
    queued for a thread: real files keep whatever reaches them";
const NO_REGISTERS: &str = "linearizability, since `REGISTERS` is false";

/// How often the runs got to the places where bugs live, summed over them all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "most of the fields' names say it all")]
pub struct Reach {
    pub writes_acknowledged: u64,
    pub reads_answered: u64,
    pub elections: u64,
    pub truncations: u64,
    pub snapshots_built: u64,
    pub snapshots_installed: u64,
    pub membership_changes: u64,
    pub restarts: u64,
    /// How often a member's state was held against an earlier one at the same log index.
    pub states_compared: u64,
    /// How many seeds were run twice, and went the same way.
    pub seeds_repeated: u64,
    /// How many runs got to each hard state, such as `figure-eight`.
    pub hard_states: BTreeMap<&'static str, u64>,
}

impl Reach {
    pub(crate) fn of(coverage: &Coverage, seeds_repeated: u64) -> Self {
        let reached = &coverage.reached;
        Self {
            writes_acknowledged: reached.writes_acknowledged,
            reads_answered: reached.reads_answered,
            elections: reached.elections,
            truncations: reached.truncations,
            snapshots_built: reached.snapshots_built,
            snapshots_installed: reached.snapshots_installed,
            membership_changes: reached.membership_changes,
            restarts: reached.restarts,
            states_compared: reached.states_compared,
            seeds_repeated,
            hard_states: coverage.runs_by_hard_state().collect(),
        }
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |number: u64, noun| count(number as usize, noun);
        writeln!(
            f,
            "reached: {}, {}, {}, {}, {},",
            counted(self.reads_answered, "read"),
            counted(self.elections, "election"),
            counted(self.truncations, "truncation"),
            counted(self.restarts, "restart"),
            counted(self.membership_changes, "membership change"),
        )?;
        write!(
            f,
            "         {} built and {} installed, {} compared, {} run twice",
            counted(self.snapshots_built, "snapshot"),
            self.snapshots_installed,
            counted(self.states_compared, "state"),
            counted(self.seeds_repeated, "seed"),
        )
    }
}

/// A search is meant to get everywhere, and a scenario only where it says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aim {
    Search,
    Scenario,
}

impl Simulator {
    /// What a pass with this coverage does not show.
    pub(crate) fn warnings(&self, coverage: &Coverage, aim: Aim) -> Vec<String> {
        let Coverage { reached, unjudged_keys, .. } = coverage;
        let unjudged = format!("the history of {} got no verdict", count(*unjudged_keys, "key"));
        let mut warnings = vec![(*unjudged_keys > 0, unjudged.as_str())];
        if let Some(subject) = &self.subject {
            let uncompared = match subject.config {
                Some(_) => {
                    "no states were compared, so wrong data would pass: give the adapter a `state`"
                }
                None => {
                    "no states were compared, so wrong data would pass: give the application a `fingerprint`"
                }
            };
            let (habits, is_search) = (subject.habits.as_deref(), aim == Aim::Search);
            warnings.extend([
                (reached.states_compared == 0, uncompared),
                (is_search && reached.snapshots_built == 0, "no snapshot was built: run more cases"),
                (is_search && reached.snapshots_installed == 0, "no snapshot was installed: run more cases"),
                (is_search && reached.restarts == 0, "no member was restarted: run more cases"),
                (
                    is_search && subject.registers && reached.reads_answered == 0,
                    "no read was answered, so linearizability was not tested: run more cases",
                ),
                (
                    habits.is_some_and(|it| it.builder_blocks.load(Relaxed)),
                    "a snapshot builder holds a lock, so nothing was applied between its making and its build",
                ),
                (
                    habits.is_some_and(|it| it.blocks_for_good.load(Relaxed)),
                    "a `spawn_blocking` task never ends, so work that no call awaits was not waited for",
                ),
            ]);
        }
        warnings.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into()).collect()
    }

    /// The lines under the verdict of a pass.
    pub(crate) fn fine_print(&self, reach: &Reach, warnings: &[String]) -> String {
        let left_out = self.subject.iter().flat_map(|subject| {
            [
                subject.habits.is_some().then_some(ON_FILES),
                (!subject.registers).then_some(NO_REGISTERS),
            ]
        });
        let lines = self
            .subject
            .iter()
            .map(|_| reach.to_string())
            .chain(left_out.flatten().map(|it| format!("left out: {it}")));
        let lines = lines.chain(warnings.iter().map(|warning| format!("warning: {warning}")));
        lines.map(|line| format!("\n{line}")).collect()
    }

    /// `cargo test` hides what a passing test prints, but not what it writes to standard error itself.
    pub(crate) fn announce(&self, pass: &dyn fmt::Display, warnings: &[String]) {
        match &self.subject {
            Some(subject) if !warnings.is_empty() => {
                drop(writeln!(std::io::stderr(), "\n{}: {pass}", subject.name));
            }
            Some(subject) => println!("{}: {pass}", subject.name),
            None => {}
        }
    }
}
