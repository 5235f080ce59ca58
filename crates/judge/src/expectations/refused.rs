//! `refused ["text"]`

use super::fold::{Fold, LastAction, Progress, Ruling};
use crate::observed::Observed;

pub struct Refused<'a> {
    text: Option<&'a str>,
    refusal: Option<String>,
}

impl<'a> Refused<'a> {
    pub fn new(text: Option<&'a str>, action: &LastAction) -> Self {
        Self { text, refusal: action.refusal.clone() }
    }
}

impl Fold for Refused<'_> {
    fn progress(&mut self, _seen: &Observed) -> Progress {
        let Some(error) = &self.refusal else {
            return Ruling::failed("the step before was not refused").into();
        };
        let matches = self.text.is_none_or(|text| error.contains(text));
        Ruling::holds_if(matches, format_args!("it was refused with {error:?}")).into()
    }
}

#[cfg(test)]
mod tests {
    use super::super::trace::Trace;

    #[test]
    fn the_action_must_have_been_refused_in_those_words() {
        let line = "remove a2; expect refused \"unhealthy\"";
        Trace::after(line, |run| run.refuse("unhealthy cluster"))
            .reach()
            .holds("unhealthy cluster");
        Trace::after(line, |run| run.refuse("timed out")).reach().fails("timed out");
        Trace::new(line).reach().fails("was not refused");
    }
}
