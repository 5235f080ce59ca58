//! Judges the expectations that look at the present, or watch it for a while.

use std::collections::BTreeSet;

use quorumlab_model::Name;
use quorumlab_model::scenario::{Comparison, Counter, Expectation, Who};
use quorumlab_model::units::{Span, format_duration};

use super::requests::{Errand, PROBE_EVERY, Probe, TIMED_OUT};
use super::session::Session;
use super::view::Membership;
use super::who::{Group, listed};
use super::{Halt, Ruling, Setback, layout};
use crate::outcome::{Measure, Verdict};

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

    fn no_leader(&mut self, among: &Who, during: Span) -> Result<Ruling, Setback> {
        let members = self.some_members(among)?;
        let leader = |session: &Self| members.iter().find(|name| session.view.acts_as_leader(name));
        let start = self.now;
        self.pass_until(start + self.span(during), |session| leader(session).is_some())?;
        Ok(leader(self).map_or(Ruling::of(Verdict::Ok), |name| {
            Ruling::failed(format!("{name} was leader after {}", format_duration(self.now - start)))
        }))
    }

    fn all_succeed(&mut self, probe: Probe, group: &Group, during: Span) -> Result<Ruling, Halt> {
        let start = self.now;
        let failed = |session: &Self| session.requests.trial.failure.is_some();
        let deserted = |session: &Self| session.servers(probe, group).is_empty();
        let servers = |session: &Self| session.servers(probe, group);
        self.run_trial(probe, during, servers, |session| failed(session) || deserted(session))?;
        if !failed(self) && deserted(self) {
            return Ok(Ruling::failed("none of them is a running voter"));
        }
        let over = |session: &Self| failed(session) || session.requests.trial.out == 0;
        let answered = self.pass_until(self.overdue(), over)?;
        Ok(match &self.requests.trial.failure {
            Some((via, sent, error)) => Ruling::failed(format!(
                "a {} sent through {via} after {} failed ({error})",
                probe.noun(),
                format_duration(*sent - start)
            )),
            None => Ruling::holds_if(answered, || TIMED_OUT.to_owned()),
        })
    }

    fn all_fail(&mut self, probe: Probe, via: &[Name], during: Span) -> Result<Ruling, Halt> {
        let start = self.now;
        let succeeded = |session: &Self| session.requests.trial.success.is_some();
        self.run_trial(probe, during, |_| via.to_vec(), succeeded)?;
        Ok(self.requests.trial.success.as_ref().map_or(Ruling::of(Verdict::Ok), |(via, at)| {
            let after = format_duration(at.saturating_sub(start));
            Ruling::failed(format!("a {} through {via} succeeded after {after}", probe.noun()))
        }))
    }

    /// Probes the targets, at least once, until the time is over or the matter is decided.
    fn run_trial(
        &mut self,
        probe: Probe,
        during: Span,
        targets: impl Fn(&Self) -> Vec<Name>,
        decided: impl Fn(&Self) -> bool,
    ) -> Result<(), Halt> {
        let end = self.now + self.span(during);
        self.requests.start_trial();
        loop {
            for via in targets(self) {
                self.send(&via, probe.request(self.requests.next_serial()), Errand::Trial)?;
            }
            self.pass(PROBE_EVERY.min(end.saturating_sub(self.now)))?;
            if self.now >= end || decided(self) {
                return Ok(());
            }
        }
    }

    /// The running members of the group that should serve this probe. A learner serves only
    /// stale reads.
    pub fn servers(&self, probe: Probe, group: &Group) -> Vec<Name> {
        let serves = |name: &&Name| {
            self.view.is_awake(name) && (probe == Probe::StaleRead || self.view.is_voter(name))
        };
        self.faults.members(group).filter(serves).cloned().collect()
    }

    /// The machine of a site's workers, or else of those whose site is unknown.
    pub fn workers_of(&self, site: &Name) -> Name {
        let placed = layout::workers(Some(site));
        if self.faults.has_machine(&placed) { placed } else { layout::workers(None) }
    }

    /// Who leads, in words.
    pub fn leadership(&self) -> String {
        let leader = self.view.leader();
        leader.map_or("there is no leader".to_owned(), |name| format!("the leader is {name}"))
    }
}

fn no_samples(ended: &str) -> String {
    format!("no background write through them {ended} since the last action")
}
