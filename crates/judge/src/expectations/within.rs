//! The time limit of a `within`, which counts from the last action.

use std::fmt::Display;
use std::time::Duration;

use super::fold::{Progress, Ruling};
use crate::observed::Observed;
use crate::outcome::Measure;
use crate::words::time;

pub struct Within {
    action: Duration,
    pub deadline: Duration,
    /// When the expectation first held.
    pub met: Option<Duration>,
    /// When the script came to the line.
    pub line: Option<Duration>,
}

impl Within {
    pub fn new(action: Duration, limit: Duration) -> Self {
        Self { action, deadline: action + limit, met: None, line: None }
    }

    /// What was so before the line was reached must be shown again, and that may take a request.
    pub fn gives_up(&self, seen: &Observed) -> Duration {
        match self.met.zip(self.line) {
            Some((met, line)) if met < line && met <= self.deadline => {
                self.deadline.max(line + seen.plan.settings.request_timeout())
            }
            _ => self.deadline,
        }
    }

    /// The ruling on something that came about at this time.
    pub fn rule(&self, at: Duration, evidence: impl Display) -> Ruling {
        let at = at.max(self.action);
        let elapsed = at - self.action;
        if at > self.deadline {
            let seen = format!("it took {}: {evidence}", time(elapsed));
            return Ruling::failed(seen).decided_at(self.deadline);
        }
        Ruling { measured: Some(Measure::Elapsed(elapsed)), ..Ruling::held(evidence) }
            .decided_at(at)
    }

    /// For an expectation that does not hold now: it fails if its time is up.
    pub fn wait(&self, seen: &Observed, lack: impl FnOnce() -> String) -> Progress {
        let gives_up = self.gives_up(seen);
        if seen.now < gives_up {
            return Progress::Watching(gives_up);
        }
        match self.met.filter(|met| *met <= self.deadline) {
            Some(met) => {
                let after = time(met.saturating_sub(self.action));
                Ruling::failed(format!("it held after {after}, but no longer does: {}", lack()))
            }
            None => Ruling::failed(lack()).decided_at(self.deadline),
        }
        .into()
    }
}
