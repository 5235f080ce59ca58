//! Requests in a few words: what was asked, and what the answer was.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_judge::Outcome;
use quorumlab_model::Name;
use quorumlab_model::event::EventKind;
use quorumlab_model::request::{Answer, Request, RequestId};

pub struct Exchange<'a> {
    pub via: &'a Name,
    request: &'a Request,
    pub asked: Duration,
    pub answer: Option<(Duration, &'a Answer)>,
}

pub fn exchanges(outcome: &Outcome) -> BTreeMap<RequestId, Exchange<'_>> {
    let mut all = BTreeMap::new();
    for event in &outcome.events {
        match &event.kind {
            EventKind::Asked { id, via, request, .. } => {
                all.insert(*id, Exchange { via, request, asked: event.at, answer: None });
            }
            EventKind::Answered { id, answer } => {
                all.entry(*id).and_modify(|it| it.answer = Some((event.at, answer)));
            }
            _ => {}
        }
    }
    all
}

impl Exchange<'_> {
    pub fn question(&self) -> String {
        let what = match self.request {
            Request::Put { key, value } | Request::ApiPut { key, value, .. } => {
                format!("write of {value:?} to {key}")
            }
            Request::CompareAndSwap { key, expected, value } => {
                let expected = expected.as_ref().map_or("nothing".into(), |it| format!("{it:?}"));
                format!("swap of {expected} for {value:?} in {key}")
            }
            Request::Get { key, .. } => format!("read of {key}"),
            _ => "request".into(),
        };
        format!("{what} via {}", self.via)
    }

    pub fn result(&self) -> String {
        match self.answer.map(|(_, answer)| answer) {
            Some(Answer::Written { changed: true, .. }) => "committed".into(),
            Some(Answer::Written { .. }) => "found another value".into(),
            Some(Answer::Read { value: Some(value), .. }) => format!("read {value:?}"),
            Some(Answer::Read { value: None, .. }) => "no such key".into(),
            Some(Answer::Done) => "done".into(),
            Some(Answer::Refused(why)) => format!("refused: {why}"),
            Some(Answer::Unknown(why)) => format!("unknown: {why}"),
            None => "no answer before the run ended".into(),
        }
    }
}
