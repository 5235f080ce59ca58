//! A recorded run, cut down to the moments that a person would retell.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_judge::Outcome;
use quorumlab_judge::explain::Explanations;
use quorumlab_model::event::{DownCause, EventKind, Report, Role};
use quorumlab_model::kubernetes::{ApiClient, ApiReport};
use quorumlab_model::request::{Answer, Purpose, RequestId};
use quorumlab_model::scenario::Step;
use quorumlab_model::{Name, Plan};

use crate::document::{Block, Prose};
use crate::names::ShortNames;
use crate::text::{duration, list};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Happening {
    /// Since the script's start.
    pub at: Duration,
    kind: Kind,
    text: String,
    why: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Narration,
    /// An action of the script.
    Action,
    /// What members and clients made of it.
    Consequence,
}

/// It opens with how things stood when the script began.
pub fn happenings(plan: &Plan, outcome: &Outcome, why: &Explanations) -> Vec<Happening> {
    let mut teller = Teller::default();
    for event in &outcome.events {
        teller.now = event.at;
        match &event.kind {
            EventKind::Step { index } => teller.step(&plan.scenario.steps[*index].value),
            EventKind::Member { node, report } => teller.member(node, report, why),
            EventKind::Asked { id, via, purpose, .. } => teller.asked(*id, via, *purpose),
            EventKind::Answered { id, answer } => teller.answered(*id, answer, why),
            EventKind::Founded { kept, .. } => {
                teller.note(format!("a new cluster is founded on the history up to entry {kept}"));
            }
            EventKind::ControllersRestarted { node } => {
                teller.note(format!("the controllers on {node} lose their lease and restart"));
            }
            EventKind::Api { node, report } => teller.api(node, report),
            EventKind::Changed(_) | EventKind::Message { .. } | EventKind::Proposed { .. } => {}
        }
    }
    let since_start = |at: Duration| at.saturating_sub(outcome.script_start);
    let mut told = teller.told;
    let afterwards = teller.unknown.iter().flat_map(|(id, (answered, via))| {
        let (at, fate) = why.requests.get(id)?.changes().last().filter(|(at, _)| at > answered)?;
        Some((
            *at,
            format!("more is known of the write via {via} that timed out"),
            Some(fate.clone()),
        ))
    });
    let late = why.late_probes.values().map(|(at, text)| (*at, text.clone(), None));
    let unsent = outcome.steps.iter().enumerate().filter_map(|(index, step)| {
        let error = step.verdict.refusal().filter(|_| !why.step_requests.contains_key(&index))?;
        Some((step.ended, format!("line {} is refused: {error}", step.line), None))
    });
    let kind = Kind::Consequence;
    let more = afterwards.chain(late).chain(unsent).map(|(at, text, why)| Happening {
        at: since_start(at),
        kind,
        text,
        why,
    });
    told.extend(more);
    told.sort_by_key(|happening| happening.at);
    let names = ShortNames::of(why.members.keys().cloned());
    for Happening { text, why, .. } in told.iter_mut().filter(|it| it.kind != Kind::Narration) {
        why.iter_mut().chain([text]).for_each(|text| *text = names.within(text));
    }
    if let Some(first) = told.first_mut() {
        first.why = names.note();
    }
    told
}

pub fn lines(happenings: &[Happening]) -> Block {
    let line = |happening: &Happening| {
        let mark = match happening.kind {
            Kind::Narration => '#',
            Kind::Action => '>',
            Kind::Consequence => ' ',
        };
        let why = happening.why.iter().map(|why| format!("\n{why}")).collect::<String>();
        let time = format!("{:>8.3} s  {mark}", happening.at.as_secs_f64());
        Prose::labelled(time, happening.text.clone() + &why)
    };
    Block::list(happenings.iter().map(line))
}

#[derive(Default)]
struct Teller {
    told: Vec<Happening>,
    now: Duration,
    script_start: Option<Duration>,
    /// Who believes that they lead, and in which term.
    leaders: BTreeMap<Name, u64>,
    /// A member without a quorum campaigns for ever, which is worth saying once.
    campaigning: BTreeSet<Name>,
    memberships: BTreeMap<Name, String>,
    told_membership: String,
    /// Where each client of the Kubernetes API is connected.
    api_servers: BTreeMap<(Name, ApiClient), Name>,
    /// The last action, until a write sent after it commits.
    awaiting_commit: Option<Duration>,
    sent_since_action: BTreeMap<RequestId, Name>,
    sent_by_steps: BTreeMap<RequestId, Name>,
    /// The steps' requests that got no answer, with when they gave up and whom they asked.
    unknown: BTreeMap<RequestId, (Duration, Name)>,
}

impl Teller {
    fn tell(&mut self, kind: Kind, text: String, why: Option<&str>) {
        if let Some(start) = self.script_start {
            let (at, why) = (self.now.saturating_sub(start), why.map(String::from));
            self.told.push(Happening { at, kind, text, why });
        }
    }

    fn note(&mut self, text: String) {
        self.tell(Kind::Consequence, text, None);
    }

    fn api(&mut self, node: &Name, report: &ApiReport) {
        let text = match report {
            ApiReport::Serving => format!("the API server on {node} serves"),
            ApiReport::ControllersElected => format!("the controllers on {node} take over"),
            ApiReport::Connected { client: ApiClient::Fresh, .. } => return,
            ApiReport::Connected { client, server } => {
                let old = self.api_servers.insert((node.clone(), *client), server.clone());
                let kind = if client.is_kubelet() { "kubelet" } else { "client" };
                match old.filter(|old| old != server) {
                    Some(old) => format!("a {kind} of the {node} moves from {old} to {server}"),
                    None => return,
                }
            }
            ApiReport::NodeMarked { ready, .. } => {
                let state = if *ready { "Ready again" } else { "NotReady" };
                format!("a node of the {node} is marked {state}")
            }
        };
        self.note(text);
    }

    fn step(&mut self, step: &Step) {
        if self.script_start.is_none() {
            self.script_start = Some(self.now);
            self.note(match self.leaders.iter().max_by_key(|(_, term)| **term) {
                Some((node, term)) => {
                    format!("{node} leads in term {term}; {}", self.told_membership)
                }
                None => "there is no leader".into(),
            });
        }
        match step {
            Step::Say(text) => self.tell(Kind::Narration, text.clone(), None),
            Step::Act(_) | Step::Try(_) => {
                self.tell(Kind::Action, step.to_string(), None);
                self.awaiting_commit = Some(self.now);
                self.sent_since_action.clear();
            }
            Step::Wait(_) | Step::WaitUntil { .. } | Step::Let { .. } | Step::Expect(_) => {}
        }
    }

    fn asked(&mut self, id: RequestId, via: &Name, purpose: Purpose) {
        if purpose == Purpose::Step {
            self.sent_by_steps.insert(id, via.clone());
        }
        if self.awaiting_commit.is_some() {
            self.sent_since_action.insert(id, via.clone());
        }
    }

    fn answered(&mut self, id: RequestId, answer: &Answer, why: &Explanations) {
        let first = self.sent_since_action.remove(&id).zip(self.awaiting_commit);
        let first = first.filter(|_| matches!(answer, Answer::Written { .. }));
        self.awaiting_commit.take_if(|_| first.is_some());
        let Some(via) = self.sent_by_steps.remove(&id) else {
            if let Some((via, action)) = first {
                let after = duration(self.now - action);
                self.note(format!("the first write commits, via {via}, {after} after that step"));
            }
            return;
        };
        let text = match answer {
            Answer::Written { .. } => format!("the write via {via} commits"),
            Answer::Read { value, .. } => {
                format!("the read returns {}", value.as_deref().unwrap_or("no key"))
            }
            Answer::Refused(error) => format!("refused: {error}"),
            Answer::Unknown(error) => {
                self.unknown.insert(id, (self.now, via));
                format!("outcome unknown: {error}")
            }
            Answer::Done => return,
        };
        self.tell(Kind::Consequence, text, why.request(id, self.now));
    }

    fn member(&mut self, node: &Name, report: &Report, why: &Explanations) {
        match report {
            Report::Role { role, term, leader } => {
                let why = why.members.get(node).and_then(|track| track.at(self.now));
                self.role(node, *role, *term, leader.as_ref(), why.map(String::as_str));
            }
            Report::Members { voters, learners } => {
                let mut membership = format!("voters {}", list(voters));
                if !learners.is_empty() {
                    membership += &format!("; learners {}", list(learners));
                }
                self.memberships.insert(node.clone(), membership);
                self.membership(node);
            }
            Report::Joint { sets } if self.leaders.contains_key(node) && !sets.is_empty() => {
                let sets = Vec::from_iter(sets.iter().map(list)).join(", and of ");
                self.note(format!("the membership is joint: it needs a majority of {sets}"));
            }
            Report::Started => self.note(format!("{node} starts")),
            Report::Down(cause) => {
                let role = if self.leaders.remove(node).is_some() { ", the leader," } else { "" };
                self.campaigning.remove(node);
                self.note(format!("{node}{role} {}", going_down(*cause)));
            }
            Report::Truncated { from } => {
                self.note(format!("{node} discards its log entries from {from} on"));
            }
            Report::SnapshotInstalled { base, .. } => {
                self.note(format!("{node} installs a snapshot up to entry {}", base.id.index));
            }
            Report::Panicked(message) => self.note(format!("{node} panics: {message}")),
            Report::ApplicationBroke(message) | Report::Unsupported(message) => {
                self.note(format!("{node} breaks: {message}"))
            }
            _ => {}
        }
    }

    fn role(
        &mut self,
        node: &Name,
        role: Role,
        term: u64,
        leader: Option<&Name>,
        why: Option<&str>,
    ) {
        if role == Role::Leader {
            if self.leaders.insert(node.clone(), term) != Some(term) {
                self.note(format!("{node} becomes leader in term {term}"));
            }
            self.campaigning.remove(node);
            return self.membership(node);
        }
        if let Some(led) = self.leaders.remove(node) {
            match term > led {
                true => self.note(format!("{node} steps down, having met term {term}")),
                false => self.tell(Kind::Consequence, format!("{node} steps down"), why),
            }
        }
        if matches!(role, Role::PreCandidate | Role::Candidate) {
            if self.campaigning.insert(node.clone()) {
                self.note(format!("{node} campaigns"));
            }
        } else if let Some(leader) = leader.filter(|_| self.campaigning.remove(node)) {
            self.note(format!("{node} follows {leader}"));
        }
    }

    /// Every member learns of a change, so only a leader's word is passed on.
    fn membership(&mut self, node: &Name) {
        let Some(membership) = self.memberships.get(node) else { return };
        if self.leaders.contains_key(node) && *membership != self.told_membership {
            self.told_membership = membership.clone();
            self.note(format!("the membership is now {}", self.told_membership));
        }
    }
}

fn going_down(cause: DownCause) -> &'static str {
    match cause {
        DownCause::PowerCut => "loses power",
        DownCause::Stopped => "stops",
        DownCause::Removed => "learns that it was removed, and exits",
        DownCause::Wiped => "exits: its peers know it, but its disk is empty",
        DownCause::StorageFailed => "stops, since its storage failed",
        DownCause::Crashed => "crashes",
    }
}
