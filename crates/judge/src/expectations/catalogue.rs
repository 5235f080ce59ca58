//! Which fold judges which expectation.

use quorumlab_model::scenario::{Counter, Expectation};

use super::answered::Answered;
use super::api_steady::ApiSteady;
use super::api_success::ApiSuccess;
use super::background::BackgroundWrites;
use super::caught_up::CaughtUp;
use super::controller_restarts::ControllerRestarts;
use super::converged::Converged;
use super::elections::Elections;
use super::fails_for::FailsFor;
use super::fold::{Fold, LastAction, Ruling};
use super::leader::Leader;
use super::leaders::Leaders;
use super::lost_writes::LostWrites;
use super::membership::{Seated, Seats};
use super::no_leader::NoLeader;
use super::nodes::{NodesNotReady, NodesReady};
use super::refused::Refused;
use super::steps_down::StepsDown;
use super::succeeds_for::SucceedsFor;
use super::succeeds_within::SucceedsWithin;
use super::value::Value;
use super::via::Via;
use super::within::Within;
use super::writable_clusters::WritableClusters;
use super::write_gap::WriteGap;
use super::{write_latency, write_success};
use crate::observed::Observed;
use crate::outcome::{Measure, Verdict};

pub fn fold<'a>(
    expectation: &'a Expectation,
    action: &LastAction,
    seen: &Observed,
) -> Box<dyn Fold + 'a> {
    let limit = |within| Within::new(action.at, seen.span(within));
    match *expectation {
        Expectation::Leader { ref among, within } => {
            Box::new(Leader::new(among, limit(within), action))
        }
        Expectation::NoLeader { ref among, during } => {
            or_ruled(NoLeader::new(among, seen.span(during), seen))
        }
        Expectation::StepsDown { ref who, within } => {
            Box::new(StepsDown::new(who, limit(within), action, seen))
        }
        Expectation::SucceedWithin { traffic, ref via, within } => {
            Box::new(SucceedsWithin::new(Via::Members(traffic, via), limit(within), action))
        }
        Expectation::ApiUp { ref from, within } => {
            Box::new(SucceedsWithin::new(Via::Api(from), limit(within), action))
        }
        Expectation::SucceedFor { traffic, ref via, during } => {
            or_ruled(SucceedsFor::new(traffic, via, seen.span(during), seen))
        }
        Expectation::FailFor { traffic, ref via, during } => {
            or_ruled(FailsFor::new(Via::Members(traffic, via), seen.span(during), seen))
        }
        Expectation::ApiDown { ref from, during } => {
            or_ruled(FailsFor::new(Via::Api(from), seen.span(during), seen))
        }
        Expectation::ApiSteady { ref from, within } => {
            Box::new(ApiSteady::new(from, limit(within), action, seen))
        }
        Expectation::ApiSuccess { ref from, .. } => Box::new(ApiSuccess::new(from, action, seen)),
        Expectation::NodesReady { ref site, during } => {
            or_ruled(NodesReady::new(site, seen.span(during), seen))
        }
        Expectation::NodesNotReady { ref site, within } => {
            Box::new(NodesNotReady::new(site, limit(within), seen))
        }
        Expectation::CaughtUp { ref who, within } => {
            Box::new(CaughtUp::new(Some(who), limit(within), action, seen))
        }
        Expectation::Replicated { within } => {
            Box::new(CaughtUp::new(None, limit(within), action, seen))
        }
        Expectation::Converged { within } => Box::new(Converged::new(limit(within), seen)),
        Expectation::Answered { within } => Box::new(Answered::new(limit(within), action, seen)),
        Expectation::Voters(ref names) => Box::new(Seated::new(Seats::Voters, names)),
        Expectation::Learners(ref names) => Box::new(Seated::new(Seats::Learners, names)),
        Expectation::Value(ref value) => Box::new(Value::new(value.as_deref())),
        Expectation::Refused(ref text) => Box::new(Refused::new(text.as_deref(), action)),
        Expectation::WriteLatency { ref via, .. } => {
            Box::new(BackgroundWrites::new(via, action, write_latency::median))
        }
        Expectation::WriteSuccess { ref via, .. } => {
            Box::new(BackgroundWrites::new(via, action, write_success::share))
        }
        Expectation::WriteGap { .. } => Box::new(WriteGap::default()),
        Expectation::Count { counter, .. } => match counter {
            Counter::Leaders => Box::new(Leaders::default()),
            Counter::Elections => Box::new(Elections::new(action)),
            Counter::ControllerRestarts => Box::new(ControllerRestarts::new(action)),
            Counter::LostWrites => Box::new(LostWrites::default()),
            Counter::WritableClusters => Box::new(WritableClusters::default()),
        },
    }
}

fn or_ruled<'a>(fold: Result<impl Fold + 'a, Ruling>) -> Box<dyn Fold + 'a> {
    match fold {
        Ok(fold) => Box::new(fold),
        Err(ruling) => Box::new(ruling),
    }
}

/// From when on a fold must see the events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Run,
    LastAction,
    Line,
}

pub fn start(expectation: &Expectation) -> Start {
    match expectation {
        Expectation::Count { counter, .. } => match counter {
            Counter::Leaders | Counter::LostWrites | Counter::WritableClusters => Start::Run,
            Counter::Elections | Counter::ControllerRestarts => Start::LastAction,
        },
        Expectation::WriteGap { .. } => Start::Run,
        Expectation::StepsDown { .. }
        | Expectation::SucceedWithin { .. }
        | Expectation::ApiUp { .. }
        | Expectation::ApiSteady { .. }
        | Expectation::ApiSuccess { .. }
        | Expectation::NodesNotReady { .. }
        | Expectation::CaughtUp { .. }
        | Expectation::Replicated { .. }
        | Expectation::Converged { .. }
        | Expectation::Answered { .. }
        | Expectation::WriteLatency { .. }
        | Expectation::WriteSuccess { .. } => Start::LastAction,
        Expectation::Leader { .. }
        | Expectation::NoLeader { .. }
        | Expectation::SucceedFor { .. }
        | Expectation::FailFor { .. }
        | Expectation::ApiDown { .. }
        | Expectation::NodesReady { .. }
        | Expectation::Voters(_)
        | Expectation::Learners(_)
        | Expectation::Value(_)
        | Expectation::Refused(_) => Start::Line,
    }
}

/// Lines with the same key share a fold. A metric is the same whatever it is compared with.
pub fn key(expectation: &Expectation) -> String {
    if let Expectation::Count { counter, .. } = expectation {
        counter.to_string()
    } else if let Expectation::WriteLatency { via, .. } = expectation {
        format!("write-latency via {via}")
    } else if let Expectation::WriteSuccess { via, .. } = expectation {
        format!("write-success via {via}")
    } else if let Expectation::ApiSuccess { from, .. } = expectation {
        format!("api-success from {from}")
    } else {
        expectation.to_string()
    }
}

/// Fails a ruling whose metric is not within the line's limit.
pub fn hold_to_limit(expectation: &Expectation, mut ruling: Ruling, seen: &Observed) -> Ruling {
    let is_within = match (expectation, ruling.measured) {
        (_, None | Some(Measure::Elapsed(_))) => true,
        (Expectation::Count { comparison, limit, .. }, Some(Measure::Count(count))) => {
            comparison.holds(count, *limit)
        }
        (
            Expectation::WriteLatency { comparison, limit, .. }
            | Expectation::WriteGap { comparison, limit },
            Some(Measure::Latency(time)),
        ) => comparison.holds(time, seen.span(*limit)),
        (
            Expectation::WriteSuccess { comparison, limit, .. }
            | Expectation::ApiSuccess { comparison, limit, .. },
            Some(Measure::Share(share)),
        ) => comparison.holds(share, *limit),
        (_, Some(Measure::Count(_) | Measure::Latency(_) | Measure::Share(_))) => false,
    };
    if !is_within && let Verdict::Held { evidence } = ruling.verdict {
        ruling.verdict = Verdict::Failed { seen: evidence };
    }
    ruling
}
