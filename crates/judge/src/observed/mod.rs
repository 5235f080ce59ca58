//! What a run's events have shown so far. The driver and the expectations both read it.

mod api;
mod cluster;
mod delays;
mod inventory;
mod requests;

use std::time::Duration;

use quorumlab_model::change::Machine;
use quorumlab_model::event::{Event, EventKind, Report};
use quorumlab_model::kubernetes::ApiClient;
use quorumlab_model::request::Answer;
use quorumlab_model::scenario::Who;
use quorumlab_model::units::Span;
use quorumlab_model::{Name, Plan};

pub use self::api::{ApiView, ClientState};
pub use self::cluster::{ClusterView, MemberState, Membership, Transition};
use self::delays::Delays;
pub use self::inventory::{Group, Inventory, Standing, Unresolved};
pub use self::requests::{LastGet, Operation, Requests, Sent, error_in};
use crate::engine::Capabilities;

pub struct Observed<'a> {
    pub plan: &'a Plan,
    pub capabilities: Capabilities,
    /// No event so far is later.
    pub now: Duration,
    pub cluster: ClusterView,
    pub inventory: Inventory<'a>,
    pub requests: Requests,
    pub api: ApiView,
    delays: Delays,
}

/// An event that [`Observed`] has just taken in, with what only the earlier events could tell.
pub struct News<'e> {
    pub kind: &'e EventKind,
    pub transition: Option<Transition>,
    request: Option<Sent>,
}

impl<'e> News<'e> {
    pub fn report(&self) -> Option<(&'e Name, &'e Report)> {
        let EventKind::Member { node, report } = self.kind else { return None };
        Some((node, report))
    }

    /// The answer to a write of one of these workers' standing clients.
    pub fn client_answered(&self, workers: &Name) -> Option<(ApiClient, &Sent, &'e Answer)> {
        let is_theirs = |sent: &Sent| sent.via == *workers && sent.operation.is_some();
        let (sent, answer) = self.answered().filter(|(sent, _)| is_theirs(sent))?;
        Some((sent.client?, sent, answer))
    }

    pub fn sent(&self) -> Option<&Sent> {
        self.request.as_ref().filter(|_| matches!(self.kind, EventKind::Asked { .. }))
    }

    pub fn answered(&self) -> Option<(&Sent, &'e Answer)> {
        let EventKind::Answered { answer, .. } = self.kind else { return None };
        Some((self.request.as_ref()?, answer))
    }
}

impl<'a> Observed<'a> {
    pub fn new(plan: &'a Plan, machines: &[Machine], capabilities: Capabilities) -> Self {
        Self {
            plan,
            capabilities,
            now: Duration::ZERO,
            cluster: ClusterView::new(machines),
            inventory: Inventory::new(plan, machines),
            requests: Requests::default(),
            api: ApiView::default(),
            delays: Delays::new(machines),
        }
    }

    pub fn observe<'e>(&mut self, event: &'e Event) -> News<'e> {
        self.now = event.at;
        let mut news = News { kind: &event.kind, transition: None, request: None };
        match &event.kind {
            EventKind::Member { node, report } => {
                news.transition = self.cluster.observe(node, report, event.at);
            }
            EventKind::Asked { id, via, request, purpose } => {
                news.request = Some(self.requests.sent(*id, via, request, *purpose, event.at));
                news.request.iter().for_each(|sent| self.api.sent(sent));
            }
            EventKind::Answered { id, answer } => {
                news.request = self.requests.answered(*id, answer);
                news.request.iter().for_each(|sent| self.api.answered(sent, answer, event.at));
            }
            EventKind::Api { node, report } => self.api.observe(node, report),
            EventKind::Changed(change) => {
                self.cluster.changed(change);
                self.inventory.changed(change);
                self.delays.changed(change);
            }
            EventKind::Step { index } => {
                self.requests.step_begins(&self.plan.scenario.steps[*index].value);
            }
            EventKind::Founded { .. }
            | EventKind::ControllersRestarted { .. }
            | EventKind::Message { .. }
            | EventKind::Proposed { .. } => {}
        }
        news
    }

    pub fn span(&self, span: Span) -> Duration {
        span.resolve(self.plan.settings.election)
    }

    /// When to stop waiting for an engine that owes an answer or a report by the request timeout.
    pub fn overdue(&self) -> Duration {
        self.now + 2 * self.plan.settings.request_timeout()
    }

    /// How long a healthy cluster would take at most to answer, on the present paths and disks.
    pub fn healthy_answer_time(&self, operation: Operation) -> Duration {
        self.delays.healthy_answer_time(operation, &self.plan.settings)
    }

    pub fn resolve(&self, who: &Who) -> Result<Group, Unresolved> {
        self.resolve_under(who, self.cluster.leader())
    }

    /// Resolves `who` as if `leader` led.
    pub fn resolve_under(&self, who: &Who, leader: Option<&Name>) -> Result<Group, Unresolved> {
        let parts = self.inventory.parts(who, leader, &self.cluster.membership().voters)?;
        Ok(parts.into_iter().collect())
    }

    /// A group for each node, site or domain that `who` names.
    pub fn parts(&self, who: &Who) -> Result<Vec<Group>, Unresolved> {
        self.inventory.parts(who, self.cluster.leader(), &self.cluster.membership().voters)
    }

    pub fn members_of(&self, who: &Who) -> Result<Vec<Name>, Unresolved> {
        Ok(self.inventory.members(&self.resolve(who)?).cloned().collect())
    }

    /// The members that `who` stands for, where at least one is needed.
    pub fn some_members(&self, who: &Who) -> Result<Vec<Name>, Unresolved> {
        let members = self.members_of(who)?;
        if members.is_empty() { Err(Unresolved::NoMember(who.clone())) } else { Ok(members) }
    }
}
