//! What the steps have begun and not yet seen finished. A goal that is missed is a refusal.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::ClusterId;
use quorumlab_model::request::{Answer, RequestId};

use super::error::TIMED_OUT;
use crate::observed::{ClusterView, Observed, error_in};
use crate::words::listed;

pub enum Goal {
    Answer(RequestId),
    Stopped(Vec<Name>),
    /// One of them leads.
    Elected(Vec<Name>),
    /// They are the voters of a cluster that is newer than `after`.
    Founded {
        members: Vec<Name>,
        after: ClusterId,
    },
}

impl Goal {
    pub fn is_met(&self, view: &ClusterView) -> bool {
        match self {
            Self::Answer(_) => false,
            Self::Stopped(members) => !members.iter().any(|member| view.is_up(member)),
            Self::Elected(members) => members.iter().any(|it| view.leads(it) && view.is_awake(it)),
            Self::Founded { members, after } => members.iter().all(|name| {
                let member = view.member(name).filter(|it| it.cluster > *after);
                member.is_some_and(|it| it.membership.voters == *members)
            }),
        }
    }

    pub fn missed(&self, view: &ClusterView) -> String {
        match self {
            Self::Answer(_) => TIMED_OUT.to_owned(),
            Self::Stopped(members) => format!("{} did not stop in time", listed(members)),
            Self::Elected(_) => format!("{TIMED_OUT}: {}", view.leadership()),
            Self::Founded { members, .. } => {
                format!("timed out: {} did not come up as a new cluster", listed(members))
            }
        }
    }
}

struct OpenGoal {
    step: usize,
    goal: Goal,
    deadline: Duration,
}

#[derive(Default)]
pub struct Goals {
    open: Vec<OpenGoal>,
    /// The first error of each step that missed a goal.
    pub refusals: BTreeMap<usize, String>,
}

impl Goals {
    pub fn pursue(&mut self, step: usize, goal: Goal, seen: &Observed) {
        if !goal.is_met(&seen.cluster) {
            self.open.push(OpenGoal { step, goal, deadline: seen.overdue() });
        }
    }

    pub fn is_open(&self, step: usize) -> bool {
        self.open.iter().any(|open| open.step == step)
    }

    pub fn next_deadline(&self) -> Option<Duration> {
        self.open.first().map(|open| open.deadline)
    }

    pub fn answered(&mut self, id: RequestId, answer: &Answer) {
        let awaits = |open: &OpenGoal| matches!(open.goal, Goal::Answer(it) if it == id);
        let Some(place) = self.open.iter().position(awaits) else { return };
        let step = self.open.remove(place).step;
        if let Some(error) = error_in(answer) {
            self.refusals.entry(step).or_insert_with(|| error.to_owned());
        }
    }

    pub fn review(&mut self, seen: &Observed) {
        self.open.retain(|open| !open.goal.is_met(&seen.cluster));
        for missed in self.open.extract_if(.., |open| open.deadline <= seen.now) {
            self.refusals.entry(missed.step).or_insert_with(|| missed.goal.missed(&seen.cluster));
        }
    }
}
