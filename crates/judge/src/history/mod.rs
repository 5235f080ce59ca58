//! Linearizability of what clients asked and were told, where each key is a register.

mod edn;
mod jepsen;
mod recorder;
mod register;
mod search;
#[cfg(test)]
mod second_opinion;
#[cfg(test)]
mod tests;

use std::time::Duration;

use quorumlab_model::{InputError, Source, trace};

pub(crate) use self::recorder::Recorder;

/// Judges a Jepsen history of one register, or a trace of ours.
pub fn judge_text(source: &Source) -> Result<Judgement, InputError> {
    let (judgement, help) = if trace::is_trace(source) {
        let mut recorder = Recorder::default();
        trace::read(source)?.events.iter().for_each(|event| recorder.observe(event));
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
    /// In a Jepsen log.
    pub line: Option<usize>,
}
