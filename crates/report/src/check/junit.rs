use quick_junit::TestCase;
use quorumlab_study::check::Requirement;

use super::{Checked, words};
use crate::junit::{case, document};
use crate::text::plain;

/// A test case for each requirement, and one for the invariants: what decides the exit code.
pub fn junit(checked: &Checked) -> String {
    let gates = checked.requirements.iter().map(|requirement| {
        let why = words::shortfall(&checked.check, requirement);
        let name = match requirement {
            Requirement::Each(kind) => format!("writes resume after every {kind} failure"),
            Requirement::One(fault) => format!("writes resume after the loss of {fault}"),
            Requirement::Api => "the API becomes steady after every single failure".into(),
        };
        case(&plain(&name), why)
    });
    let broken = checked.effort.breaches.first().map(|breach| {
        let file = &breach.scenario.source.name;
        format!("{} broke on seed {}, in {file}", breach.violation.invariant, breach.seed)
    });
    let with_state = |mut case: TestCase| {
        if let Some(health) = &checked.check.health {
            case.add_property(("state", health.state.as_str()));
        }
        case
    };
    document(
        &plain(&format!("quorumlab check {}", checked.title)),
        Some(&checked.check.subject.settings),
        gates.chain([case("invariants", broken)]).map(with_state),
    )
}
