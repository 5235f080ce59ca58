//! What the playground opens with, and what comes of a script that it sends.

mod layout_edit;
mod problem;
pub(crate) mod script;
#[cfg(test)]
mod tests;

use std::time::Duration;

use quorumlab_judge::{Lab, RunError};
use quorumlab_model::{InputError, Plan};
use serde::{Deserialize, Serialize};

use self::layout_edit::LayoutEdit;
use self::problem::Problem;
use crate::bounded::Bounds;
use crate::course::{self, Challenge, Course, Ruling};
use crate::page;
use crate::replay::Replay;

const BOUNDS: Bounds = Bounds {
    simulated: Duration::from_secs(15 * 60),
    events: 2_000_000,
    wall: Duration::from_secs(30),
};
const AFTERMATH: &str = "wait 30s";
/// `quorumlab run` takes only a script that can fail. So one that is written by clicks ends with
/// whichever of these is true of its run.
const CLOSINGS: [&str; 2] = ["expect lost-writes = 0", "expect lost-writes > 0"];

#[derive(Serialize)]
pub struct Playground {
    /// For free play.
    pub script: String,
    #[serde(flatten)]
    pub course: Course,
}

#[derive(Default, Deserialize)]
pub(crate) struct Request {
    pub script: String,
    pub challenge: Option<String>,
    pub edit: Option<Edit>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Edit {
    /// The script ends with a click, and needs time to show what comes of it.
    Close,
    /// As text, since a browser's numbers stop short of the largest.
    Seed(String),
    Layout(LayoutEdit),
}

/// A mistake in a script is an ordinary reply, which the editor shows in place.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reply {
    Played(Box<Played>),
    Problem(Problem),
}

#[derive(Serialize)]
pub(crate) struct Played {
    replay: Replay,
    /// The lines after this many are the playground's own: a closing, or a challenge's goal.
    own_lines: usize,
    ruling: Option<Ruling>,
}

impl Playground {
    pub(crate) fn page(&self) -> String {
        page::render("play", "Playground", self)
    }

    pub(crate) fn reply(&self, lab: &dyn Lab, request: Request) -> Reply {
        match self.play(lab, request) {
            Ok(played) => Reply::Played(Box::new(played)),
            Err(error) => Reply::Problem(error.into()),
        }
    }

    /// Refuses a challenge that its own solution does not solve, or that is solved from the start.
    pub fn prove(&self, lab: &dyn Lab, name: &str) -> Result<(), RunError> {
        let Challenge { script, solution, .. } = self.challenge(name)?;
        for (script, must_solve) in [(solution, true), (script, false)] {
            let request =
                Request { script: script.clone(), challenge: Some(name.into()), edit: None };
            let message = match self.play(lab, request)?.ruling {
                Some(Ruling { solved: false, text }) if must_solve => {
                    format!("the solution of the challenge `{name}` does not solve it: {text}")
                }
                Some(Ruling { solved: true, .. }) if !must_solve => {
                    format!("the goal of the challenge `{name}` holds with no move at all")
                }
                _ => continue,
            };
            return Err(InputError::new(message).into());
        }
        Ok(())
    }

    fn challenge(&self, name: &str) -> Result<&Challenge, InputError> {
        self.course.challenge(name).ok_or_else(|| InputError::unknown("challenge", name, [""; 0]))
    }

    fn play(&self, lab: &dyn Lab, request: Request) -> Result<Played, RunError> {
        let Request { mut script, challenge, edit } = request;
        let challenge = challenge.map(|name| self.challenge(&name)).transpose()?;
        let closes = matches!(edit, Some(Edit::Close));
        if challenge.is_some() {
            script = Challenge::without_goal(&script);
        }
        if closes {
            let aftermath = if challenge.is_some() { course::AFTERMATH } else { AFTERMATH };
            script = format!("{}\n{aftermath}\n", script.trim_end());
        }
        let own = edited(&script, edit)?;
        let (text, seed) = (&*own.scenario.source.text, own.settings.seed.unwrap_or_default());
        let run = |ending: &str| {
            let plan = Plan::self_contained(&format!("{text}{ending}"), &[])?;
            BOUNDS.record(lab, &plan, seed).map(|outcome| (plan, outcome))
        };
        let mut senseless_goal = None;
        let (plan, outcome) = match challenge {
            Some(challenge) => match run(&challenge.goal(&own.topology.sites())) {
                // A goal may name a machine that the player has yet to add.
                Err(RunError::Input(error)) => {
                    let text = format!("The goal cannot be tried yet: {}.", error.message);
                    senseless_goal = Some(Ruling { solved: false, text });
                    run("")?
                }
                ran => ran?,
            },
            None if closes || !own.scenario.has_expectation() => {
                let [none, some] = CLOSINGS.map(|line| {
                    format!("{}{line}\n", if text.ends_with('\n') { "" } else { "\n" })
                });
                let (plan, outcome) = run(&none)?;
                let last = outcome.steps.get(own.scenario.steps.len());
                match last.is_some_and(|it| it.measured.is_some() && !it.verdict.passed()) {
                    true => run(&some)?,
                    false => (plan, outcome),
                }
            }
            None => run("")?,
        };
        let closing =
            own.scenario.steps.last().filter(|it| CLOSINGS.contains(&&*it.value.to_string()));
        Ok(Played {
            replay: Replay::new(&plan, &outcome),
            own_lines: closing.map_or(text.lines().count(), |step| step.line - 1),
            ruling: senseless_goal.or_else(|| Some(challenge?.rule(&own, &plan, &outcome))),
        })
    }
}

/// The script always comes to name its seed, so that a saved copy or an address gives the same run.
fn edited(text: &str, edit: Option<Edit>) -> Result<Plan, InputError> {
    let mut plan = Plan::self_contained(text, &[])?;
    let mut seed = plan.settings.seed.unwrap_or_default();
    match edit {
        Some(Edit::Seed(typed)) => {
            let error = || InputError::new(format!("a seed is a whole number up to {}", u64::MAX));
            seed = typed.trim().parse().map_err(|_| error())?;
        }
        Some(Edit::Layout(edit)) => {
            edit.apply(&mut plan.topology)?;
            plan =
                Plan::self_contained(&script::with_topology(&plan.scenario, &plan.topology), &[])?;
        }
        Some(Edit::Close) | None => {}
    }
    Plan::self_contained(&script::with_seed(&plan.scenario, seed), &[])
}
