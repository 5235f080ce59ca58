//! Generates the scenarios of `compare --cases`. A case's number decides what is done. Its
//! expectations are what one lab then saw on every seed, for another to confirm or contradict.

mod dice;
mod outline;
mod transcript;

use std::mem::discriminant;

use quorumlab_judge::{Lab, RunError};
use quorumlab_model::{Plan, Setting};

use self::outline::{Outline, outline};
use self::transcript::Transcript;

/// `settings` is given the number of voters. What it returns beats the case's own settings, and is
/// written into the scenario, which so stands alone.
pub fn case(
    lab: &dyn Lab,
    number: u64,
    name: &str,
    settings: impl FnOnce(usize) -> Vec<Setting>,
) -> Result<Plan, RunError> {
    let Outline { sites, settings: mut merged, moves } = outline(number);
    for setting in settings(sites.iter().sum()) {
        merged.retain(|it| discriminant(it) != discriminant(&setting));
        merged.push(setting);
    }
    merged.retain(|it| !matches!(it, Setting::Seed(_)));
    let mut transcript = Transcript { lab, name, sites, settings: merged, steps: Vec::new() };
    // Bad settings are the caller's error, and must not pass for moves that make no sense.
    transcript.plan(&[])?;
    moves.into_iter().try_for_each(|next| transcript.make(next))?;
    transcript.finish()
}
