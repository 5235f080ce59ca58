//! Spreads requests over servers in turn, passing over those that seem to be down.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use openraft::AsyncRuntime;
use quorumlab_model::request::Answer;
use quorumlab_node::ClientCall;
use rand::RngExt;

use super::Listed;
use super::rpc::{Question, Rpc};
use crate::SimRuntime;
use crate::engine::{NOT_LISTENING, TIMED_OUT};
use crate::net::Socket;
use crate::world::World;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// How long nginx tries a server last after it failed to connect.
const SHUNNED_FOR: Duration = Duration::from_secs(10);

pub(super) struct Checks {
    pub question: Question,
    pub every: Duration,
    /// Checks in a row that take a server out, and that bring it back.
    pub fall: u32,
    pub rise: u32,
}

#[derive(Default)]
struct Health {
    out: bool,
    contrary_checks: u32,
    shunned_until: Duration,
}

pub(super) struct Upstreams {
    pub rpc: Rc<Rpc>,
    servers: Listed,
    health: RefCell<BTreeMap<Socket, Health>>,
    turn: Cell<usize>,
    timeout: Duration,
}

fn now() -> Duration {
    World::with(|world| world.clock.now())
}

impl Upstreams {
    pub fn new(
        rpc: Rc<Rpc>,
        servers: Listed,
        checks: Option<Checks>,
        timeout: Duration,
    ) -> Rc<Self> {
        let (health, turn) = Default::default();
        let upstreams = Rc::new(Self { rpc, servers, health, turn, timeout });
        if let Some(checks) = checks {
            upstreams.rpc.spawn(upstreams.clone().keep_checking(checks));
        }
        upstreams
    }

    /// Goes on to the next server only while it is certain that the request had no effect.
    pub async fn forward(&self, call: ClientCall) -> Answer {
        for server in self.in_order_of_preference() {
            if self.rpc.ask(server, Question::Connect, CONNECT_TIMEOUT).await.is_none() {
                self.health.borrow_mut().entry(server).or_default().shunned_until =
                    now() + SHUNNED_FOR;
                continue;
            }
            match self.rpc.ask(server, Question::Store(call.clone()), self.timeout).await {
                Some(Answer::Refused(why)) if why == NOT_LISTENING => {}
                Some(answer) => return answer,
                None => return Answer::Unknown(TIMED_OUT.into()),
            }
        }
        Answer::Refused("no server is available".into())
    }

    fn in_order_of_preference(&self) -> Vec<Socket> {
        let (mut servers, mut health) = (self.servers.borrow().clone(), self.health.borrow_mut());
        servers.retain(|server| !health.entry(*server).or_default().out);
        let turn = self.turn.replace(self.turn.get() + 1).checked_rem(servers.len());
        servers.rotate_left(turn.unwrap_or_default());
        servers.sort_by_key(|server| health[server].shunned_until > now());
        servers
    }

    async fn keep_checking(self: Rc<Self>, checks: Checks) {
        let phase = SimRuntime::thread_rng().random_range(0.0..1.0);
        let mut pause = SimRuntime::sleep(checks.every.mul_f64(phase));
        loop {
            pause.await;
            pause = SimRuntime::sleep(checks.every);
            let servers = self.servers.borrow().clone();
            join_all(servers.into_iter().map(|server| self.check(server, &checks))).await;
        }
    }

    async fn check(&self, server: Socket, checks: &Checks) {
        let answer = self.rpc.ask(server, checks.question.clone(), checks.every).await;
        let mut health = self.health.borrow_mut();
        let health = health.entry(server).or_default();
        let contrary = (answer == Some(Answer::Done)) == health.out;
        health.contrary_checks = if contrary { health.contrary_checks + 1 } else { 0 };
        if health.contrary_checks >= if health.out { checks.rise } else { checks.fall } {
            (health.out, health.contrary_checks) = (!health.out, 0);
        }
    }
}
