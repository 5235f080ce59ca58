//! Requests in flight, and what each answer means to whoever sent it.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::event::EventKind;
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};
use quorumlab_model::scenario::Traffic;
use rustc_hash::FxHashMap;

use super::Setback;
use super::actions::Patience;
use super::membership::FollowUp;
use super::session::Session;
use crate::EngineError;

pub const PROBE_EVERY: Duration = Duration::from_millis(20);
pub const TIMED_OUT: &str = "etcdserver: request timed out";
const PROBE_KEYS: u64 = 16;

/// What a probe tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Probe {
    Write,
    Read,
    StaleRead,
    ApiWrite,
}

impl From<Traffic> for Probe {
    fn from(traffic: Traffic) -> Self {
        match traffic {
            Traffic::Writes => Self::Write,
            Traffic::Reads => Self::Read,
            Traffic::StaleReads => Self::StaleRead,
        }
    }
}

impl Probe {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Write | Self::ApiWrite => "write",
            Self::Read => "read",
            Self::StaleRead => "stale read",
        }
    }

    pub fn request(self, serial: u64) -> Request {
        let key = format!("/quorumlab/probe/{}", serial % PROBE_KEYS);
        match self {
            Self::Write => Request::Put { key, value: serial.to_string() },
            Self::ApiWrite => Request::ApiPut { key, value: serial.to_string() },
            Self::Read | Self::StaleRead => Request::Get { key, stale: self == Self::StaleRead },
        }
    }
}

/// What a request is for, and so who hears of its answer.
pub enum Errand {
    Background,
    Shared {
        slot: usize,
        value: String,
    },
    /// A probe for the `within`s.
    Watch(Probe),
    /// A probe for a `for`.
    Trial,
    Step(Option<FollowUp>),
}

struct InFlight {
    via: Name,
    sent: Duration,
    errand: Errand,
}

/// The probes of the `for` that is running.
#[derive(Default)]
pub struct Trial {
    /// Requests before this one belong to earlier trials.
    first: u64,
    pub out: u64,
    /// Through whom the first succeeded, and when.
    pub success: Option<(Name, Duration)>,
    /// Through whom the first failed, when it was sent, and why.
    pub failure: Option<(Name, Duration, String)>,
}

#[derive(Default)]
pub struct Requests {
    sent: u64,
    /// The first request since the last action.
    round_start: u64,
    in_flight: FxHashMap<RequestId, InFlight>,
    follow_ups_out: usize,
    pub follow_ups_due: Vec<(FollowUp, Answer)>,
    pub trial: Trial,
    awaited: Option<RequestId>,
    awaited_answer: Option<Answer>,
}

impl Requests {
    /// The number of the next request. It makes values unique.
    pub fn next_serial(&self) -> u64 {
        self.sent
    }

    pub fn start_round(&mut self) {
        self.round_start = self.sent;
    }

    pub fn start_trial(&mut self) {
        self.trial = Trial { first: self.sent, ..Trial::default() };
    }

    fn is_out(&self, id: RequestId) -> bool {
        self.in_flight.contains_key(&id)
    }

    pub fn awaits_follow_up(&self) -> bool {
        self.follow_ups_out > 0
    }
}

fn error_in(answer: &Answer) -> Option<&String> {
    match answer {
        Answer::Refused(error) | Answer::Unknown(error) => Some(error),
        Answer::Written { .. } | Answer::Read { .. } | Answer::Done => None,
    }
}

impl Session<'_> {
    pub fn send(
        &mut self,
        via: &Name,
        request: Request,
        errand: Errand,
    ) -> Result<RequestId, EngineError> {
        let requests = &mut self.requests;
        let id = RequestId(requests.sent);
        requests.sent += 1;
        requests.follow_ups_out += usize::from(matches!(errand, Errand::Step(Some(_))));
        requests.trial.out += u64::from(matches!(errand, Errand::Trial));
        let purpose = match errand {
            Errand::Background => Purpose::Background,
            Errand::Shared { .. } => Purpose::Shared,
            Errand::Watch(_) | Errand::Trial => Purpose::Probe,
            Errand::Step(_) => Purpose::Step,
        };
        requests.in_flight.insert(id, InFlight { via: via.clone(), sent: self.now, errand });
        self.engine.submit(id, via, &request)?;
        self.note(EventKind::Asked { id, via: via.clone(), request, purpose });
        Ok(id)
    }

    /// When to stop waiting for an engine that owes an answer or a report by the request timeout.
    pub fn overdue(&self) -> Duration {
        self.now + 2 * self.plan.settings.request_timeout()
    }

    /// Sends a step's request. If the step waits, anything but success is a refusal.
    pub fn ask(
        &mut self,
        via: &Name,
        request: Request,
        follow_up: Option<FollowUp>,
        patience: Patience,
    ) -> Result<(), Setback> {
        let id = self.send(via, request, Errand::Step(follow_up))?;
        if patience == Patience::GoesOn {
            return Ok(());
        }
        self.requests.awaited = Some(id);
        self.pass_until(self.overdue(), |session| !session.requests.is_out(id))?;
        self.requests.awaited = None;
        let answer = self.requests.awaited_answer.take();
        let answer = answer.unwrap_or_else(|| Answer::Unknown(TIMED_OUT.to_owned()));
        error_in(&answer).map_or(Ok(()), |error| Err(Setback::Refused(error.clone())))
    }

    pub fn answered(&mut self, id: RequestId, answer: &Answer, at: Duration) {
        let requests = &mut self.requests;
        let Some(InFlight { via, sent, errand }) = requests.in_flight.remove(&id) else { return };
        if let Answer::Written { cluster, position, changed: true } = answer {
            self.ledger.acknowledge(*cluster, *position, at);
        }
        let error = error_in(answer);
        let in_round = id.0 >= requests.round_start;
        match errand {
            Errand::Background if in_round => {
                self.metrics.add_write(via, error.is_none().then(|| at.saturating_sub(sent)));
            }
            Errand::Watch(probe) if in_round => self.round.probed(probe, via, error, at),
            Errand::Trial if id.0 >= requests.trial.first => {
                let trial = &mut requests.trial;
                trial.out -= 1;
                match error {
                    None => drop(trial.success.get_or_insert((via, at))),
                    Some(error) => drop(trial.failure.get_or_insert((via, sent, error.clone()))),
                }
            }
            Errand::Background | Errand::Watch(_) | Errand::Trial => {}
            Errand::Shared { slot, value } => self.load.learn(slot, value, answer),
            Errand::Step(follow_up) => {
                if let Answer::Read { value, .. } = answer {
                    self.last_read = Some(value.clone());
                }
                if requests.awaited == Some(id) {
                    requests.awaited_answer = Some(answer.clone());
                }
                if let Some(follow_up) = follow_up {
                    requests.follow_ups_out -= 1;
                    requests.follow_ups_due.push((follow_up, answer.clone()));
                }
            }
        }
    }
}
