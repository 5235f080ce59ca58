//! The reports of `quorumlab run`.

mod document;
pub(crate) mod expectations;
pub(crate) mod failure;
pub(crate) mod json;
mod junit;

use quorumlab_judge::{Outcome, Summary};
use quorumlab_model::Plan;
use quorumlab_model::settings::EtcdVersion;

pub use self::document::terminal;
pub use self::failure::lead_up;
pub use self::json::json;
pub use self::junit::junit;
use crate::Replay;

/// One scenario, and what came of it.
#[derive(Clone, Debug)]
pub struct Run {
    pub plan: Plan,
    /// The real etcd that it ran on, if it was not simulated.
    pub etcd: Option<EtcdVersion>,
    pub first_seed: u64,
    /// Why the engine could not run it. The summary is then of no seeds.
    pub skipped: Option<String>,
    pub summary: Summary,
    /// The first failing seed or else the first, with its events, where they are needed.
    pub recorded: Option<Outcome>,
    pub replay: Replay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// An invariant broke.
    Broken,
    Skipped,
}

impl Run {
    pub fn file(&self) -> &str {
        &self.plan.scenario.source.name
    }

    pub fn status(&self) -> Status {
        if self.skipped.is_some() {
            Status::Skipped
        } else if !self.summary.violations.is_empty() {
            Status::Broken
        } else if self.summary.passed() {
            Status::Passed
        } else {
            Status::Failed
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::tests::uncoloured;

    #[test]
    fn a_skipped_scenario_passes_in_no_report() {
        let plan = Plan::self_contained("cluster 3\ndisk a1 stall\nexpect elections = 0\n", &[]);
        let plan = plan.unwrap();
        let runs = [Run {
            etcd: None,
            first_seed: 0,
            skipped: Some("it has no disk faults".into()),
            summary: Summary::new(&plan),
            recorded: None,
            replay: Replay::new("run", "x", []),
            plan,
        }];
        let shown = uncoloured(&terminal(&runs));
        assert!(shown.starts_with("SKIPPED") && shown.contains("no disk faults"), "{shown}");
        assert!(!json(&runs).contains(r#""passed": true"#));
        assert!(junit(&runs).contains("<skipped"));
    }
}
