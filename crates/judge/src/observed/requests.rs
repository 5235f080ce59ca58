//! The requests in flight.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::kubernetes::ApiClient;
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};
use quorumlab_model::scenario::{Action, Step, Traffic};
use rustc_hash::FxHashMap;

/// What a client asks of the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Write,
    Read,
    StaleRead,
    ApiWrite,
}

impl From<Traffic> for Operation {
    fn from(traffic: Traffic) -> Self {
        match traffic {
            Traffic::Writes => Self::Write,
            Traffic::Reads => Self::Read,
            Traffic::StaleReads => Self::StaleRead,
        }
    }
}

impl Operation {
    fn of(request: &Request) -> Option<Self> {
        match request {
            Request::Put { .. } | Request::CompareAndSwap { .. } => Some(Self::Write),
            Request::Get { stale, .. } => Some(if *stale { Self::StaleRead } else { Self::Read }),
            Request::ApiPut { .. } => Some(Self::ApiWrite),
            Request::AddMember { .. }
            | Request::ApiConnect { .. }
            | Request::Promote { .. }
            | Request::RemoveMember { .. }
            | Request::ChangeMembership { .. }
            | Request::Trigger { .. }
            | Request::Transfer { .. }
            | Request::Backup { .. } => None,
        }
    }

    /// The request's id makes the value of a write unique.
    pub fn request(self, key: String, id: RequestId) -> Request {
        match self {
            Self::Write => Request::Put { key, value: id.0.to_string() },
            Self::ApiWrite => {
                Request::ApiPut { key, value: id.0.to_string(), client: ApiClient::Fresh }
            }
            Self::Read | Self::StaleRead => Request::Get { key, stale: self == Self::StaleRead },
        }
    }

    pub fn is_write(self) -> bool {
        matches!(self, Self::Write | Self::ApiWrite)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Write | Self::ApiWrite => "write",
            Self::Read => "read",
            Self::StaleRead => "stale read",
        }
    }

    pub fn succeeded(self) -> &'static str {
        if self.is_write() { "committed" } else { "succeeded" }
    }
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub id: RequestId,
    pub via: Name,
    /// `None` for an operator's request, such as adding a member.
    pub operation: Option<Operation>,
    pub purpose: Purpose,
    /// For a request to the Kubernetes API from one of its standing clients.
    pub client: Option<ApiClient>,
    pub at: Duration,
}

/// What has become of the script's latest `get`.
#[derive(Clone, Debug, Default)]
pub enum LastGet {
    #[default]
    NotSent,
    InFlight(RequestId),
    Answered {
        via: Name,
        answer: Answer,
    },
}

#[derive(Default)]
pub struct Requests {
    sent: u64,
    in_flight: FxHashMap<RequestId, Sent>,
    pub last_get: LastGet,
}

pub fn error_in(answer: &Answer) -> Option<&str> {
    match answer {
        Answer::Refused(error) | Answer::Unknown(error) => Some(error),
        Answer::Written { .. } | Answer::Read { .. } | Answer::Done => None,
    }
}

impl Requests {
    /// Every request from now on has this id or a higher one.
    pub fn next_id(&self) -> RequestId {
        RequestId(self.sent)
    }

    pub(super) fn step_begins(&mut self, step: &Step) {
        if let Step::Act(Action::Get { .. }) | Step::Try(Action::Get { .. }) = step {
            self.last_get = LastGet::NotSent;
        }
    }

    pub(super) fn sent(
        &mut self,
        id: RequestId,
        via: &Name,
        request: &Request,
        purpose: Purpose,
        at: Duration,
    ) -> Sent {
        self.sent = id.0 + 1;
        if purpose == Purpose::Step && matches!(request, Request::Get { .. }) {
            self.last_get = LastGet::InFlight(id);
        }
        let client = match request {
            Request::ApiPut { client, .. } | Request::ApiConnect { client, .. } => {
                Some(*client).filter(|_| purpose == Purpose::Client)
            }
            _ => None,
        };
        let operation = Operation::of(request);
        let sent = Sent { id, via: via.clone(), operation, purpose, client, at };
        self.in_flight.insert(id, sent.clone());
        sent
    }

    pub(super) fn answered(&mut self, id: RequestId, answer: &Answer) -> Option<Sent> {
        let sent = self.in_flight.remove(&id)?;
        if matches!(self.last_get, LastGet::InFlight(last) if last == id) {
            self.last_get = LastGet::Answered { via: sent.via.clone(), answer: answer.clone() };
        }
        Some(sent)
    }
}
