//! Judges the expectations about the present. It hands a `within` to `watch`, a `for` to `trials`.

use std::collections::BTreeSet;

use quorumlab_model::Name;
use quorumlab_model::scenario::{Comparison, Counter, Expectation};
use quorumlab_model::units::format_duration;

use super::requests::Probe;
use super::session::Session;
use super::view::Membership;
use super::who::listed;
use super::{Halt, Ruling, Setback};
use crate::outcome::Measure;

fn compare<T: Ord>(value: T, comparison: Comparison, limit: T) -> bool {
    match comparison {
        Comparison::Equal => value == limit,
        Comparison::Less => value < limit,
        Comparison::AtMost => value <= limit,
        Comparison::Greater => value > limit,
        Comparison::AtLeast => value >= limit,
    }
}

impl Session<'_> {
    pub fn expect(&mut self, index: usize, expectation: &Expectation) -> Result<Ruling, Halt> {
        match self.judge(index, expectation) {
            Ok(ruling) => Ok(ruling),
            Err(Setback::Refused(seen) | Setback::Senseless(seen)) => Ok(Ruling::failed(seen)),
            Err(Setback::Halt(halt)) => Err(halt),
        }
    }

    fn judge(&mut self, index: usize, expectation: &Expectation) -> Result<Ruling, Setback> {
        Ok(match expectation {
            Expectation::Leader { .. }
            | Expectation::StepsDown { .. }
            | Expectation::SucceedWithin { .. }
            | Expectation::ApiUp { .. }
            | Expectation::CaughtUp { .. }
            | Expectation::Converged { .. } => self.await_ruling(index)?,
            Expectation::NoLeader { among, during } => self.no_leader(among, *during)?,
            Expectation::SucceedFor { traffic, via, during } => {
                self.all_succeed((*traffic).into(), &self.resolve(via)?, *during)?
            }
            Expectation::FailFor { traffic, via, during } => {
                let mut members = self.some_members(via)?;
                members.retain(|member| self.faults.has_power(member));
                if members.is_empty() {
                    return Ok(Ruling::failed("nothing could be tried: none of them has power"));
                }
                self.all_fail((*traffic).into(), &members, *during)?
            }
            Expectation::ApiDown { from, during } => {
                // Workers without power cannot write either.
                let workers = Some(self.workers_of(from)).filter(|it| self.faults.has_power(it));
                self.all_fail(Probe::ApiWrite, workers.as_slice(), *during)?
            }
            Expectation::Voters(names) => self.seated("voters", names, |it| &it.voters),
            Expectation::Learners(names) => self.seated("learners", names, |it| &it.learners),
            Expectation::Value(expected) => {
                Ruling::holds_if(self.last_read.as_ref() == Some(expected), || {
                    match &self.last_read {
                        Some(Some(value)) => format!("the last get returned {value:?}"),
                        Some(None) => "the last get found no such key".to_owned(),
                        None => "the last get returned nothing".to_owned(),
                    }
                })
            }
            Expectation::Refused(text) => match &self.last_refusal {
                Some(error) => {
                    let matches = text.as_ref().is_none_or(|text| error.contains(text));
                    Ruling::holds_if(matches, || format!("it was refused with {error:?}"))
                }
                None => Ruling::failed("the step before was not refused"),
            },
            Expectation::Count { counter, comparison, limit } => {
                let count = self.count(*counter);
                Ruling::holds_if(compare(count, *comparison, *limit), || format!("it was {count}"))
                    .measuring(Measure::Count(count))
            }
            Expectation::WriteLatency { via, comparison, limit } => {
                let Some(median) = self.metrics.median_latency(&self.some_members(via)?) else {
                    return Ok(Ruling::failed(no_samples("committed")));
                };
                let seen = || format!("the median was {}", format_duration(median));
                Ruling::holds_if(compare(median, *comparison, self.span(*limit)), seen)
                    .measuring(Measure::Latency(median))
            }
            Expectation::WriteSuccess { via, comparison, limit } => {
                let Some(share) = self.metrics.success(&self.some_members(via)?) else {
                    return Ok(Ruling::failed(no_samples("was answered")));
                };
                Ruling::holds_if(compare(share, *comparison, *limit), || {
                    format!("{share} committed")
                })
                .measuring(Measure::Share(share))
            }
        })
    }

    fn count(&self, counter: Counter) -> u64 {
        match counter {
            Counter::Elections => self.metrics.elections,
            Counter::ControllerRestarts => self.metrics.controller_restarts,
            Counter::LostWrites => self.lost_writes(),
            Counter::WritableClusters => self.ledger.writable_clusters(),
        }
    }

    fn seated(&self, what: &str, names: &[Name], seats: fn(&Membership) -> &Vec<Name>) -> Ruling {
        let Some(spokesman) = self.view.spokesman() else {
            return Ruling::failed("no voter is running");
        };
        let actual = seats(self.view.membership());
        let expected: BTreeSet<_> = names.iter().flat_map(|name| self.unalias(name)).collect();
        let same = expected == actual.iter().cloned().collect();
        Ruling::holds_if(same, || format!("{spokesman} has {what} {}", listed(actual)))
    }
}

fn no_samples(ended: &str) -> String {
    format!("no background write through them {ended} since the last action")
}
