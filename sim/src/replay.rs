//! One seed of one scenario, run again to be looked at.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fmt, fs};

use quorumlab_judge::outcome::Exhibit;
use quorumlab_judge::{Outcome, RunOptions, Summary, record};
use quorumlab_model::event::{Event, EventKind, Report};
use quorumlab_model::{InputError, Name, Plan, trace};
use quorumlab_node::lock;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::layer::SubscriberExt;

use crate::{Error, Scenario, Simulator, log_stamp, states};

const TIMELINE_LINES: usize = 40;
const DIFFERENCES_SHOWN: usize = 10;

/// A recorded run. It prints as its timeline, and as what differs between two members' states.
///
/// ```
/// use quorumlab_sim::Simulator;
///
/// let scenario = "cluster 3 \n power-off leader \n expect leader in all within 5s".parse()?;
/// let replay = Simulator::default().replay(&scenario, 7)?;
/// assert!(replay.to_string().contains("becomes leader"));
/// assert!(replay.log("quorumlab=info")?.contains("its election timeout ran out"));
/// # Ok::<(), quorumlab_sim::Error>(())
/// ```
pub struct Replay {
    simulator: Simulator,
    plan: Plan,
    recorded: Outcome,
}

impl Simulator {
    /// Runs one seed, or the scenario's own if it has `set seed`, and keeps all that happens.
    pub fn replay(&self, scenario: &Scenario, seed: u64) -> Result<Replay, Error> {
        let plan = self.fit(&scenario.0)?;
        let seed = plan.settings.seed.unwrap_or(seed);
        let recorded = self.host(|| record(self, &plan, seed)).map_err(Error)?;
        Ok(Replay { simulator: self.clone(), plan, recorded })
    }
}

impl Replay {
    /// Writes the page that plays the run in a browser. It needs no server.
    pub fn write_page(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let summary = Summary::new(&self.plan);
        fs::write(path, quorumlab_web::replay_page(&self.plan, &self.recorded, &summary, None))
    }

    /// Writes every event and message, as JSON Lines.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let Outcome { seed, script_start, events, .. } = &self.recorded;
        let mut bytes = Vec::new();
        trace::write(&mut bytes, &trace::Header::new(&self.plan, *seed, *script_start), events)?;
        fs::write(path, bytes)
    }

    /// The `tracing` lines of this run alone, each with the timeline's time and its member. The filter
    /// is a list such as `my_store=debug,openraft=info`.
    pub fn log(&self, filter: &str) -> Result<String, Error> {
        let invalid =
            |error| Error::input(InputError::new(format!("the filter `{filter}`: {error}")));
        let targets: Targets = filter.parse().map_err(invalid)?;
        let lines = self.simulator.host(|| {
            let lines = Lines::default();
            let sink = lines.clone();
            let layer = tracing_subscriber::fmt::layer().with_timer(SimulatedTime).with_ansi(false);
            let subscriber = tracing_subscriber::registry()
                .with(targets.clone())
                .with(layer.with_writer(move || sink.clone()));
            tracing::subscriber::with_default(subscriber, || self.run_again());
            lines
        });
        Ok(String::from_utf8_lossy(&lock(&lines.0)).into())
    }

    fn run_again(&self) {
        drop(quorumlab_judge::run(
            &self.simulator,
            &self.plan,
            self.recorded.seed,
            RunOptions::default(),
        ));
    }

    /// The index at which two states differed, with each one's member and fingerprint.
    fn disagreement(&self) -> Option<(u64, [(&Name, u64); 2])> {
        let mut violations = self.recorded.violations.iter();
        let violation = violations.find(|it| it.invariant == "state-machine-safety")?;
        let Exhibit::Entry(_, index) = *violation.exhibits.first()? else { return None };
        let mut states = self.recorded.events.iter().filter_map(|Event { kind, .. }| {
            let EventKind::Member { node, report } = kind else { return None };
            let (id, state) = match report {
                Report::Applied { id, state, .. } => (id, *state),
                Report::SnapshotInstalled { base, state } => (&base.id, *state),
                Report::Reopened { id, state } => (id, Some(*state)),
                _ => return None,
            };
            state.filter(|_| id.index == index).map(|state| (node, state))
        });
        let first = states.next()?;
        Some((index, [first, states.find(|(_, state)| *state != first.1)?]))
    }

    fn write_differences(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((index, [(first, earlier), (second, later)])) = self.disagreement() else {
            return Ok(());
        };
        let second = if first == second { format!("{second} later") } else { second.to_string() };
        writeln!(f, "\nThe states of {first} and {second} differ at index {index}:")?;
        let captured =
            self.simulator.host(|| states::capture([earlier, later], || self.run_again()));
        let Some(differences) = captured.as_ref().map(states::differences) else {
            let why = match self.simulator.config() {
                Some(_) => "Another run gave other states, so the stores are not deterministic",
                None => "Only an `Adapter` with a `state` can show where",
            };
            return writeln!(f, "  Their fingerprints are {earlier:016x} and {later:016x}. {why}.");
        };
        for (path, [earlier, later]) in differences.iter().take(DIFFERENCES_SHOWN) {
            writeln!(f, "  {path}: {first} has {earlier}, and {second} has {later}")?;
        }
        match differences.len().saturating_sub(DIFFERENCES_SHOWN) {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more"),
        }
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let timeline = quorumlab_report::run::lead_up(&self.plan, &self.recorded, TIMELINE_LINES);
        write!(f, "{}", anstream::adapter::strip_str(&timeline))?;
        self.write_differences(f)
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("seed", &self.recorded.seed).finish_non_exhaustive()
    }
}

/// What a failing test prints after its verdict. With `RUST_LOG` set, that includes the run's log.
pub(crate) fn for_a_panic(replay: Result<Replay, Error>) -> String {
    let text = replay.map(|replay| {
        let more = match std::env::var("RUST_LOG").ok().filter(|it| !it.trim().is_empty()) {
            Some(filter) => format!("The log of that run:\n{}", replay.log(&filter).unwrap_or_else(|it| it.to_string())),
            None => "Set RUST_LOG=debug for the log of that run. `replay()` gives its page and its trace.".into(),
        };
        format!("{replay}\n{more}")
    });
    text.unwrap_or_else(|error| format!("It could not be replayed: {error}"))
}

#[derive(Clone, Default)]
struct Lines(Arc<Mutex<Vec<u8>>>);

impl Write for Lines {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A timer for a `tracing` subscriber of your own, as in `fmt().with_timer(SimulatedTime)`. It gives
/// each line its [`log_stamp`].
#[derive(Clone, Copy, Debug, Default)]
pub struct SimulatedTime;

impl FormatTime for SimulatedTime {
    fn format_time(&self, line: &mut Writer<'_>) -> fmt::Result {
        line.write_str(&log_stamp().unwrap_or_default())
    }
}
