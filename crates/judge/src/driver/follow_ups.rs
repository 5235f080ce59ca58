//! What an operator, or a joining member, does once a request has been answered.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};

use super::testbed::{Intent, Testbed};
use crate::EngineError;

const PROMOTE_EVERY: Duration = Duration::from_millis(500);

/// The step that an answer completes.
pub enum FollowUp {
    Add { node: Name, broken: bool, promote: bool },
    Promotion(Name),
    Remove(Vec<Name>),
    Backup(Name),
}

#[derive(Default)]
pub struct FollowUps {
    awaited: BTreeMap<RequestId, FollowUp>,
    /// Learners to promote, and when to ask next; `None` while a request is out.
    promotions: BTreeMap<Name, Option<Duration>>,
    backups: BTreeSet<Name>,
}

impl FollowUps {
    pub fn after(&mut self, id: RequestId, follow_up: FollowUp) {
        self.awaited.insert(id, follow_up);
    }

    pub fn awaits_an_answer(&self) -> bool {
        !self.awaited.is_empty()
    }

    pub fn is_promoting(&self, node: &Name) -> bool {
        self.promotions.contains_key(node)
    }

    pub fn has_backup(&self, name: &Name) -> bool {
        self.backups.contains(name)
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.promotions.values().flatten().min().copied()
    }

    pub fn answered(
        &mut self,
        id: RequestId,
        answer: &Answer,
        testbed: &mut Testbed,
    ) -> Result<(), EngineError> {
        let retry = Some(testbed.now() + PROMOTE_EVERY);
        match (self.awaited.remove(&id), answer) {
            (Some(FollowUp::Add { node, broken, promote }), Answer::Done) => {
                testbed.intend(&node, Intent::Stopped);
                // A machine that joins again may still be off from when it failed.
                if testbed.seen().cluster.member(&node).is_some_and(|member| member.has_run) {
                    testbed.faults.switch_on_for_joining(&node);
                    testbed.apply_faults()?;
                }
                if !broken {
                    testbed.launch(&node)?;
                }
                if promote {
                    self.promotions.insert(node, retry);
                }
            }
            (Some(FollowUp::Promotion(node)), Answer::Done) => drop(self.promotions.remove(&node)),
            (Some(FollowUp::Promotion(node)), _) => {
                self.promotions.entry(node).and_modify(|at| *at = retry);
            }
            (Some(FollowUp::Remove(nodes)), Answer::Done) => {
                for node in &nodes {
                    testbed.intend(node, Intent::Removed);
                    self.promotions.remove(node);
                }
            }
            (Some(FollowUp::Backup(name)), Answer::Done) => drop(self.backups.insert(name)),
            _ => {}
        }
        Ok(())
    }

    pub fn retry_promotions(&mut self, testbed: &mut Testbed) -> Result<(), EngineError> {
        let now = testbed.now();
        let due = self.promotions.iter().filter(|(_, at)| at.is_some_and(|at| at <= now));
        for node in due.map(|(node, _)| node.clone()).collect::<Vec<_>>() {
            let view = &testbed.seen().cluster;
            if view.membership().voters.contains(&node) {
                self.promotions.remove(&node);
            } else if let Some(via) = view.addressee().filter(|_| view.is_awake(&node)).cloned() {
                let id =
                    testbed.send(&via, Request::Promote { node: node.clone() }, Purpose::Step)?;
                self.after(id, FollowUp::Promotion(node.clone()));
                self.promotions.insert(node, None);
            } else {
                // The joining node asks for its own promotion, so it has to be running.
                self.promotions.insert(node, Some(now + PROMOTE_EVERY));
            }
        }
        Ok(())
    }
}
