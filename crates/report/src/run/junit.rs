use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus};

use super::document::{conditions, verdicts};
use super::{Run, Status, failure};
use crate::document::{Section, terminal};
use crate::text::plain;

/// A test case for each scenario.
pub fn junit(runs: &[Run]) -> String {
    crate::junit::document("quorumlab run", None, runs.iter().map(case))
}

fn case(run: &Run) -> TestCase {
    let mut status = match run.status() {
        Status::Passed => TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Failed | Status::Broken => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    if let Some(why) = &run.skipped {
        status.set_message(plain(why));
    }
    if let Some(outcome) = &run.summary.first_failure {
        let broken = run.summary.violations.first().map(|(seed, violation)| {
            format!("the invariant {} broke on seed {seed}", violation.invariant)
        });
        let failed = outcome.steps.iter().find_map(|step| {
            let (what, seen) = failure::complaint(step)?;
            Some(format!("line {}: {what} on seed {}: {seen}", step.line, outcome.seed))
        });
        status.set_message(plain(&broken.or(failed).unwrap_or_default()));
        status.set_description(terminal(&failure::explain(run, true)));
    }
    let mut case = TestCase::new(plain(run.file()), status);
    let report = verdicts(run, "").into_iter().chain([conditions(run).fields()]);
    case.set_system_out(terminal(&[Section::new(report)]));
    case
}
