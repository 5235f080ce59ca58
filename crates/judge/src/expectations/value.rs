//! `value V`

use std::time::Duration;

use quorumlab_model::request::Answer;

use super::fold::{Fold, Progress, Ruling};
use crate::observed::{LastGet, Observed, error_in};

/// Only the latest `get` counts. One under `try` is followed until it is answered.
pub struct Value<'a> {
    expected: Option<&'a str>,
    overdue: Duration,
}

impl<'a> Value<'a> {
    pub fn new(expected: Option<&'a str>) -> Self {
        Self { expected, overdue: Duration::ZERO }
    }
}

impl Fold for Value<'_> {
    fn reach(&mut self, seen: &Observed) {
        self.overdue = seen.overdue();
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        match &seen.requests.last_get {
            LastGet::InFlight(_) if seen.now < self.overdue => {
                return Progress::Watching(self.overdue);
            }
            LastGet::InFlight(_) => Ruling::unobserved("the last get was never answered"),
            LastGet::NotSent => Ruling::unobserved("the last get could not be sent"),
            LastGet::Answered { via, answer: Answer::Read { value, .. } } => {
                let found = value
                    .as_ref()
                    .map_or("found no such key".into(), |it| format!("returned {it:?}"));
                Ruling::holds_if(
                    value.as_deref() == self.expected,
                    format!("the last get, through {via}, {found}"),
                )
            }
            LastGet::Answered { answer, .. } => {
                let error = error_in(answer).unwrap_or_default();
                Ruling::unobserved(format_args!("the last get failed ({error})"))
            }
        }
        .into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    fn after_gets(value: &str) -> Trace {
        Trace::after(&format!("get k via a1; expect value {value}"), |run| run.get("a1").get("a2"))
    }

    #[test]
    fn the_latest_get_is_followed_and_an_earlier_one_ignored() {
        let mut run = after_gets("new");
        run.reach().answer_get("a1", Some("new")).undecided().answer_get("a2", Some("old"));
        run.fails("through a2, returned \"old\"");
        after_gets("new")
            .answer_get("a2", Some("new"))
            .answer_get("a1", None)
            .reach()
            .holds("\"new\"");
    }

    #[test]
    fn a_get_that_failed_did_not_find_the_key_missing() {
        after_gets("none").answer_get("a2", None).reach().holds("found no such key");
        after_gets("none").time_out("a2").reach().fails("nothing was observed");
    }
}
