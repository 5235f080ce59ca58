//! An API server's client of etcd: a connection to each member, used in turn while it is up.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use openraft::AsyncRuntime;
use quorumlab_model::request::Answer;
use quorumlab_node::ClientCall;
use rand::RngExt;
use tokio::sync::Notify;

use super::Listed;
use super::connection::{Connection, KeepAlive, sleep};
use super::process::{Process, Question, Reply};
use crate::SimRuntime;
use crate::net::Socket;
use crate::runtime::within;
use crate::simulation::{BROKEN, NOT_LISTENING};

/// gRPC also makes the timeout the socket's `TCP_USER_TIMEOUT`, which is what finds a dead host.
const KEEP_ALIVE: KeepAlive =
    KeepAlive { idle: Duration::from_secs(30), timeout: Duration::from_secs(10) };
const DIAL_TIMEOUT: Duration = Duration::from_secs(20);
/// gRPC's pause between dials grows by this factor, from the first to the longest.
const BACKOFF: (Duration, f64, Duration) = (Duration::from_secs(1), 1.6, Duration::from_secs(120));
const RETRY_PAUSE: Duration = Duration::from_millis(25);

pub(super) struct EtcdClient {
    pub process: Rc<Process>,
    endpoints: Listed,
    dialled: RefCell<BTreeSet<Socket>>,
    ready: RefCell<BTreeMap<Socket, Rc<Connection>>>,
    has_connected: Notify,
    turn: Cell<usize>,
}

impl EtcdClient {
    pub fn new(process: Rc<Process>, endpoints: Listed) -> Rc<Self> {
        let (dialled, ready, has_connected, turn) = Default::default();
        Rc::new(Self { process, endpoints, dialled, ready, has_connected, turn })
    }

    /// It waits for a connection for as long as the caller does. A write is sent again only if it
    /// certainly had no effect.
    pub async fn call(self: &Rc<Self>, call: ClientCall) -> Answer {
        loop {
            let connection = self.next_connection().await;
            match connection.ask(Question::Store(call.clone())).await {
                Some(Reply::Answer(Answer::Refused(why))) if why == NOT_LISTENING => {
                    connection.close();
                }
                Some(Reply::Answer(Answer::Refused(why)))
                    if why.contains("learner") && self.endpoints.borrow().len() > 1 => {}
                Some(Reply::Answer(Answer::Unknown(_))) | None
                    if matches!(call, ClientCall::Read { .. }) => {}
                Some(Reply::Answer(answer)) => return answer,
                Some(Reply::Connected(_)) | None => return Answer::Unknown(BROKEN.into()),
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn next_connection(self: &Rc<Self>) -> Rc<Connection> {
        for &endpoint in self.endpoints.borrow().iter() {
            if self.dialled.borrow_mut().insert(endpoint) {
                self.process.spawn(self.clone().stay_connected(endpoint));
            }
        }
        while self.ready.borrow().is_empty() {
            self.has_connected.notified().await;
        }
        let (ready, turn) = (self.ready.borrow(), self.turn.replace(self.turn.get() + 1));
        ready.values().nth(turn % ready.len()).expect("it is not empty").clone()
    }

    async fn stay_connected(self: Rc<Self>, endpoint: Socket) {
        let (first, factor, longest) = BACKOFF;
        let mut pause = first;
        loop {
            let Some(connection) = self.dial(endpoint).await else {
                sleep(pause.mul_f64(SimRuntime::thread_rng().random_range(0.8..1.2))).await;
                pause = pause.mul_f64(factor).min(longest);
                continue;
            };
            connection.user_timeout.set(Some(KEEP_ALIVE.timeout));
            connection.keep_alive(KEEP_ALIVE);
            let closed = connection.closed();
            self.ready.borrow_mut().insert(endpoint, connection);
            self.has_connected.notify_waiters();
            closed.await;
            self.ready.borrow_mut().remove(&endpoint);
            pause = first;
        }
    }

    /// The member itself must answer, and not only its machine.
    async fn dial(&self, endpoint: Socket) -> Option<Rc<Connection>> {
        let connection = Connection::new(&self.process, endpoint);
        within(DIAL_TIMEOUT, connection.ask(Question::Ping)).await??;
        Some(connection)
    }
}
