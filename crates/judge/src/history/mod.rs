//! Linearizability of what clients asked and were told, where each key is a register.

mod edn;
#[cfg(test)]
mod fuzz;
mod jepsen;
mod jepsen_line;
mod recorder;
mod register;
mod search;
#[cfg(test)]
mod second_opinion;
#[cfg(test)]
mod tests;

use std::time::Duration;

use quorumlab_model::limits::at_most;
use quorumlab_model::request::RequestId;
use quorumlab_model::{InputError, Source, trace};

pub(crate) use self::recorder::Recorder;

/// Reading and judging take many times the text's size in memory. Blank lines do not count.
const MOST_LINES: usize = 2_000_000;
/// The longest line in real use is a trace's header, which lists the scenario's steps.
const LINE_BYTES: usize = 4 << 20;

/// Judges a Jepsen history of one register, or a trace of ours.
pub fn judge_text(source: &Source) -> Result<Judgement, InputError> {
    check_size(source)?;
    let (judgement, help) = if trace::is_trace(source) {
        let mut recorder = Recorder::default();
        trace::read(source)
            .map_err(unquoted)?
            .events
            .iter()
            .for_each(|event| recorder.observe(event));
        (recorder.judge(), "record a run with `put` and `get` steps, or with `set shared-requests`")
    } else {
        (jepsen::judge(source)?, "give a Jepsen history, or a trace from `quorumlab run --trace`")
    };
    if judgement.operations == 0 {
        let message = format!("{} holds no operations to judge", source.name);
        return Err(InputError::new(message).with_help(help));
    }
    Ok(judgement)
}

fn check_size(source: &Source) -> Result<(), InputError> {
    let filled = source.text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
    for ((text, number), count) in filled.zip(1..) {
        at_most("lines", count, MOST_LINES)
            .and(at_most("bytes in a line", text.len(), LINE_BYTES))
            .map_err(|error| on_line(source, number, error))?;
    }
    Ok(())
}

/// Names the line and keeps none of its text. The wrong file, such as an inventory, may hold a
/// password, and so may a Jepsen log.
fn on_line(source: &Source, number: usize, error: InputError) -> InputError {
    let message = format!("{}:{number}: {}", source.name, error.message);
    InputError { message, place: None, ..error }
}

fn unquoted(error: InputError) -> InputError {
    match error.place.clone() {
        Some((source, bytes)) => on_line(&source, source.line_of(bytes.start), error),
        None => error,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub verdict: Verdict,
    /// How many operations the verdict rests on.
    pub operations: usize,
    pub keys: usize,
    pub unjudged_keys: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Linearizable,
    NotLinearizable(Culprit),
    /// Some key was too tangled or too long to judge, and no other was at fault.
    Unknown,
}

/// The answer with which a history stops being linearizable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    pub description: String,
    /// In a run or a trace.
    pub at: Option<Duration>,
    /// In a run or a trace: the request itself, and then those that it contradicts.
    pub requests: Vec<RequestId>,
    /// In a Jepsen log.
    pub line: Option<usize>,
}
