//! What every JUnit report shares. quick-junit escapes text, and strips colour from it.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use quorumlab_model::Settings;

use crate::text::plain;
use crate::version;

/// `settings` are those that hold for every case.
pub fn document(
    suite_name: &str,
    settings: Option<&Settings>,
    cases: impl IntoIterator<Item = TestCase>,
) -> String {
    let mut suite = TestSuite::new(suite_name);
    if let Some(version) = settings.and_then(version::value) {
        suite.add_property(("etcd-version", version.as_str()));
    }
    for mut case in cases {
        case.set_classname(suite_name);
        suite.add_test_case(case);
    }
    let mut report = Report::new("quorumlab");
    report.add_test_suite(suite);
    report.to_string().expect("writing to memory does not fail")
}

pub fn case(name: &str, failure: Option<String>) -> TestCase {
    let mut status = TestCaseStatus::success();
    if let Some(message) = failure {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(plain(&message));
    }
    TestCase::new(plain(name), status)
}
