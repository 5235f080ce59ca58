//! An API server, which passes each request on to etcd.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use quorumlab_model::kubernetes::{ApiReport, WRITE_TIMEOUT};
use quorumlab_model::request::Answer;
use quorumlab_node::ClientCall;

use super::connection::sleep;
use super::etcd_client::EtcdClient;
use super::process::{Question, Reply};
use crate::net::Port;
use crate::runtime::within;
use crate::simulation::TIMED_OUT;

/// How long each of `/readyz`'s two checks waits for etcd. It makes both, whatever the first finds.
const READY_TIMEOUT: Duration = Duration::from_secs(2);
/// From etcd's first answer until it serves. It accepts connections all along.
const START_UP: Duration = Duration::from_secs(3);

fn health_read() -> ClientCall {
    ClientCall::Read { key: "/health".into(), stale: false }
}

/// `has_address` is false while workers would reach it only through an address that it lacks.
pub(super) fn start(etcd: Rc<EtcdClient>, has_address: Rc<Cell<bool>>) {
    let (process, starting) = (etcd.process.clone(), etcd.clone());
    let started = async move {
        while !matches!(starting.call(health_read()).await, Answer::Read { .. }) {
            sleep(READY_TIMEOUT).await;
        }
        sleep(START_UP).await;
        starting.process.report(ApiReport::Serving);
    };
    let started = started.boxed_local().shared();
    process.spawn(started.clone());
    process.serve(Port::Api, async move |_, question| {
        let ask = async |call, timeout| {
            let answer = within(timeout, started.clone().then(|()| etcd.call(call))).await;
            answer.unwrap_or_else(|| Answer::Unknown(TIMED_OUT.into()))
        };
        Some(Reply::Answer(match question {
            _ if !has_address.get() => return None,
            Question::Connect { .. } => return Some(Reply::Connected(etcd.process.machine)),
            Question::Store(call) => ask(call, WRITE_TIMEOUT).await,
            Question::Ready => {
                let check = || ask(health_read(), READY_TIMEOUT);
                let mut answers = [check().await, check().await].into_iter();
                answers.find(|it| !matches!(it, Answer::Read { .. })).unwrap_or(Answer::Done)
            }
            Question::Ping | Question::Announce => Answer::Done,
        }))
    });
}
