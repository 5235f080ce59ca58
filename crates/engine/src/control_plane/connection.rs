//! One TCP connection that carries many requests at once, and the ways that it is found dead.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::pending;
use std::rc::{Rc, Weak};
use std::time::Duration;

use quorumlab_node::Address;
use quorumlab_node::codec::decode;
use tokio::sync::oneshot;

use super::process::{Message, Process, Question, Reply, send};
use crate::net::{Delivery, Socket};
use crate::runtime::within;
use crate::world::World;

/// Linux's shortest retransmission timeout.
const FIRST_RETRY: Duration = Duration::from_millis(200);

/// HTTP/2's health check: a ping after this much silence, and this long for its answer.
#[derive(Clone, Copy)]
pub(super) struct KeepAlive {
    pub idle: Duration,
    pub timeout: Duration,
}

/// It is closed when it is dropped.
pub(super) struct Connection {
    pub there: Socket,
    /// The machine that answered, past any balancer.
    pub server: Cell<Option<Address>>,
    /// `TCP_USER_TIMEOUT`: how long data may go unacknowledged.
    pub user_timeout: Cell<Option<Duration>>,
    process: Rc<Process>,
    here: Socket,
    number: u64,
    is_timing_data: Cell<bool>,
    inbox: Rc<Inbox>,
}

#[derive(Default)]
struct Inbox {
    asked: Cell<u64>,
    awaited: RefCell<BTreeMap<u64, oneshot::Sender<Reply>>>,
    last_heard: Cell<Duration>,
    is_closed: Cell<bool>,
}

impl Inbox {
    fn close(&self) {
        self.is_closed.set(true);
        self.awaited.take();
    }

    /// The number for a question, and where its reply arrives. It fails once the connection closes.
    fn expect(&self) -> (u64, oneshot::Receiver<Reply>) {
        let (number, (sender, reply)) =
            (self.asked.replace(self.asked.get() + 1), oneshot::channel());
        if !self.is_closed.get() {
            let mut awaited = self.awaited.borrow_mut();
            awaited.retain(|_, asker| !asker.is_closed());
            awaited.insert(number, sender);
        }
        (number, reply)
    }
}

pub(super) fn now() -> Duration {
    World::with(|world| world.clock.now())
}

pub(super) async fn sleep(time: Duration) {
    within(time, pending::<()>()).await;
}

impl Connection {
    /// Nothing is sent until [`Self::connect`].
    pub fn new(process: &Rc<Process>, there: Socket) -> Rc<Self> {
        let here = World::with(|world| world.net.borrow().free_socket(process.machine));
        let (number, inbox) = (process.number_connection(), Rc::<Inbox>::default());
        let listening = inbox.clone();
        process.open(here, move |from, delivery| match delivery {
            _ if from != there => {}
            Delivery::Reset { .. } | Delivery::Refused => listening.close(),
            Delivery::Bytes(bytes) => match decode(bytes) {
                Ok(Message::Reply(connection, question, reply)) if connection == number => {
                    listening.last_heard.set(now());
                    let asker = listening.awaited.borrow_mut().remove(&question);
                    drop(asker.map(|asker| asker.send(reply)));
                }
                Ok(Message::Close(connection)) if connection == number => listening.close(),
                _ => {}
            },
        });
        let (server, user_timeout, is_timing_data) = Default::default();
        let process = process.clone();
        Rc::new(Self { there, server, user_timeout, process, here, number, is_timing_data, inbox })
    }

    /// `None` if it is refused or times out.
    pub async fn dial(process: &Rc<Process>, there: Socket, timeout: Duration) -> Option<Rc<Self>> {
        let connection = Self::new(process, there);
        connection.connect(None, timeout).await?;
        Some(connection)
    }

    /// The timeout is for TCP's handshake alone, so TLS's round trip is allowed on top.
    pub async fn connect(
        self: &Rc<Self>,
        wanted: Option<Address>,
        timeout: Duration,
    ) -> Option<Reply> {
        let ends = (self.here.machine, self.there.machine);
        let tls = World::with(|world| world.net.borrow_mut().round_trip(ends.0, ends.1));
        let reply = within(timeout + tls, self.ask(Question::Connect { wanted })).await??;
        if let Reply::Connected(server) = reply {
            self.server.set(Some(server));
        }
        Some(reply)
    }

    /// `None` if the connection closes first.
    pub async fn ask(self: &Rc<Self>, question: Question) -> Option<Reply> {
        let (number, reply) = self.inbox.expect();
        if !self.is_closed() {
            send(self.here, self.there, &Message::Question(self.number, number, question));
            if let Some(limit) = self.user_timeout.get()
                && !self.is_timing_data.replace(true)
            {
                self.process.spawn(Self::time_data(Rc::downgrade(self), limit));
            }
        }
        reply.await.ok()
    }

    pub fn is_closed(&self) -> bool {
        self.inbox.is_closed.get()
    }

    /// Ends when the connection is closed or dropped.
    pub fn closed(&self) -> impl Future<Output = ()> + use<> {
        let (_, never) = self.inbox.expect();
        async move { drop(never.await) }
    }

    /// Its socket stays taken until it is dropped, but sends nothing more.
    pub fn close(&self) {
        self.inbox.close();
        self.process.silence(self.here);
    }

    fn unanswered_since(&self) -> Option<Duration> {
        World::with(|world| world.net.borrow().unanswered_since(self.here, self.there))
    }

    async fn time_data(connection: Weak<Self>, limit: Duration) {
        while let Some(open) = connection.upgrade() {
            let Some(since) = open.unanswered_since() else {
                return open.is_timing_data.set(false);
            };
            if since + limit <= now() {
                return open.close();
            }
            drop(open);
            sleep(since + limit - now()).await;
        }
    }

    pub fn keep_alive(self: &Rc<Self>, KeepAlive { idle, timeout }: KeepAlive) {
        let connection = Rc::downgrade(self);
        self.process.spawn(async move {
            while let Some(open) = connection.upgrade().filter(|it| !it.is_closed()) {
                let due = open.inbox.last_heard.get() + idle;
                if due > now() {
                    drop(open);
                    sleep(due - now()).await;
                } else if within(timeout, open.ask(Question::Ping)).await.is_none() {
                    open.close();
                }
            }
        });
    }

    /// Another machine has taken the far end's address, and resets whatever is next sent to it.
    pub fn close_at_next_sending(self: &Rc<Self>) {
        let Some(since) = self.unanswered_since() else { return self.close() };
        let retries = (1..).map(|tries| since + FIRST_RETRY * ((1 << tries) - 1));
        let next = retries.take(20).find(|at| *at >= now()).unwrap_or(now());
        let connection = self.clone();
        self.process.spawn(async move {
            sleep(next.saturating_sub(now())).await;
            connection.close();
        });
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.inbox.close();
        self.process.close(self.here);
    }
}
