//! No member panics, the application's own invariant holds on each, and its stores can be simulated.

use quorumlab_model::Name;
use quorumlab_model::event::Report;

use super::Check;
use crate::outcome::{Exhibit, SUPPORTED_STORE};

pub(super) fn check(node: &Name, report: &Report) -> Check {
    let (invariant, detail) = match report {
        Report::Panicked(message) => ("no-panic", format!("{node} panicked: {message}")),
        Report::ApplicationBroke(message) => ("application", format!("on {node}: {message}")),
        Report::Unsupported(message) => (SUPPORTED_STORE, format!("on {node}: {message}")),
        _ => return Ok(()),
    };
    Err((invariant, detail, vec![Exhibit::Member(node.clone())]))
}

#[cfg(test)]
mod tests {
    use quorumlab_model::event::DownCause;

    use super::super::script::Script;
    use super::*;

    #[test]
    fn a_panic_and_a_broken_application_are_each_reported_once() {
        let mut run = Script::three();
        run.report("a b", Report::Panicked("index out of range".into()));
        run.report("c", Report::ApplicationBroke("the total is 99".into()));
        assert_eq!(run.broken(), ["no-panic", "application"]);
    }

    #[test]
    fn a_wiped_member_that_exits_is_no_finding() {
        Script::three().report("a", Report::Down(DownCause::Wiped)).assert_clean();
    }
}
