//! Judges the `for`s, which must hold for the whole of a while.

use quorumlab_model::Name;
use quorumlab_model::scenario::Who;
use quorumlab_model::units::{Span, format_duration};

use super::requests::{Errand, PROBE_EVERY, Probe, TIMED_OUT};
use super::session::Session;
use super::who::Group;
use super::{Halt, Ruling, Setback};
use crate::outcome::Verdict;

impl Session<'_> {
    pub fn no_leader(&mut self, among: &Who, during: Span) -> Result<Ruling, Setback> {
        let members = self.some_members(among)?;
        let leader = |session: &Self| members.iter().find(|name| session.view.acts_as_leader(name));
        let start = self.now;
        self.pass_until(start + self.span(during), |session| leader(session).is_some())?;
        Ok(leader(self).map_or(Ruling::of(Verdict::Ok), |name| {
            Ruling::failed(format!("{name} was leader after {}", format_duration(self.now - start)))
        }))
    }

    pub fn all_succeed(
        &mut self,
        probe: Probe,
        group: &Group,
        during: Span,
    ) -> Result<Ruling, Halt> {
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

    pub fn all_fail(&mut self, probe: Probe, via: &[Name], during: Span) -> Result<Ruling, Halt> {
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
}
