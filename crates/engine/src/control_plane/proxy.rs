//! nginx, HAProxy and KubePrism: which API server a new connection gets, and which are passed over.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};
use std::time::Duration;

use openraft::AsyncRuntime;
use quorumlab_model::request::Answer;
use quorumlab_model::topology::{Haproxy, HealthCheck, Proxy};
use quorumlab_node::Address;
use rand::RngExt;
use tokio::sync::oneshot;

use super::Listed;
use super::connection::{Connection, now, sleep};
use super::process::{Process, Question, Reply};
use crate::SimRuntime;
use crate::net::Socket;
use crate::runtime::within;

/// nginx's `fail_timeout`.
const SHUNNED_FOR: Duration = Duration::from_secs(10);
const PRISM_CHECK_EVERY: Duration = Duration::from_secs(20);
const PRISM_USER_TIMEOUT: Duration = Duration::from_secs(30);
/// KubePrism counts each failure down and each passed check up, and uses no server below zero.
const PRISM_SCORE: i32 = 3;

#[derive(Default)]
struct Upstream {
    is_out: bool,
    /// HAProxy's checks in a row that disagree with `is_out`.
    contrary_checks: u32,
    shunned_until: Duration,
    score: i32,
    /// The decade of its round trip. KubePrism uses only the nearest servers that are in.
    tier: u32,
    sessions: Vec<Weak<Connection>>,
}

impl Upstream {
    fn load(&mut self) -> usize {
        self.sessions.retain(|it| it.upgrade().is_some_and(|it| !it.is_closed()));
        self.sessions.len()
    }

    fn add_to_score(&mut self, change: i32) {
        self.score = (self.score + change).clamp(-PRISM_SCORE, PRISM_SCORE);
        self.is_out = self.score < 0;
    }
}

pub(super) struct Balancing {
    process: Rc<Process>,
    program: Proxy,
    servers: Listed,
    upstreams: RefCell<BTreeMap<Socket, Upstream>>,
    turn: Cell<usize>,
}

impl Balancing {
    pub fn start(process: Rc<Process>, program: Proxy, servers: Listed) -> Rc<Self> {
        let (upstreams, turn) = Default::default();
        let proxy = Rc::new(Self { process, program, servers, upstreams, turn });
        if program == Proxy::KubePrism {
            proxy.process.spawn(proxy.clone().keep_scoring());
        }
        proxy.enlist_servers();
        proxy
    }

    /// The proxy goes on dialling even if the client gives up.
    pub async fn open(self: &Rc<Self>, wanted: Option<Address>) -> Result<Rc<Connection>, Answer> {
        let (proxy, (sender, opened)) = (self.clone(), oneshot::channel());
        self.process.spawn(async move { drop(sender.send(proxy.dial(wanted).await)) });
        opened.await.expect("its task ends only with the process")
    }

    async fn dial(self: &Rc<Self>, wanted: Option<Address>) -> Result<Rc<Connection>, Answer> {
        self.enlist_servers();
        let tries = match self.program {
            Proxy::Nginx => self.servers.borrow().len(),
            Proxy::Haproxy(haproxy) => 1 + haproxy.retries as usize,
            Proxy::KubePrism => 1,
        };
        let mut tried = BTreeSet::new();
        while let Some(server) = self.pick(wanted, &tried).filter(|_| tried.len() < tries) {
            tried.insert(server);
            let connection = Connection::new(&self.process, server);
            self.upstream(server, |it| it.sessions.push(Rc::downgrade(&connection)));
            if connection.connect(None, self.program.connect_timeout()).await.is_some() {
                let is_prism = self.program == Proxy::KubePrism;
                connection.user_timeout.set(is_prism.then_some(PRISM_USER_TIMEOUT));
                return Ok(connection);
            }
            match self.program {
                Proxy::Nginx if tries > 1 => {
                    self.upstream(server, |it| it.shunned_until = now() + SHUNNED_FOR);
                }
                Proxy::KubePrism => self.upstream(server, |it| it.add_to_score(-1)),
                Proxy::Nginx | Proxy::Haproxy(_) => {}
            }
        }
        Err(Answer::Refused("the balancer reaches no API server".into()))
    }

    fn pick(&self, wanted: Option<Address>, tried: &BTreeSet<Socket>) -> Option<Socket> {
        let mut servers = self.servers.borrow().clone();
        servers.retain(|it| self.upstream(*it, |it| !it.is_out && it.shunned_until <= now()));
        let nearest = servers.iter().map(|it| self.upstream(*it, |it| it.tier)).min()?;
        servers.retain(|it| self.upstream(*it, |it| it.tier == nearest) && !tried.contains(it));
        if let Some(wanted) = wanted {
            return servers.into_iter().find(|server| server.machine == wanted);
        }
        let counts_load = match self.program {
            Proxy::Nginx => true,
            Proxy::Haproxy(haproxy) => haproxy.least_connections,
            Proxy::KubePrism => false,
        };
        let loads = Vec::from_iter(servers.iter().map(|it| self.upstream(*it, Upstream::load)));
        let least = loads.iter().min().copied()?;
        let fit = servers.into_iter().zip(loads).filter(|(_, load)| !counts_load || *load == least);
        let fit = Vec::from_iter(fit.map(|(server, _)| server));
        Some(fit[self.turn.replace(self.turn.get() + 1) % fit.len()])
    }

    fn upstream<T>(&self, server: Socket, act: impl FnOnce(&mut Upstream) -> T) -> T {
        act(self.upstreams.borrow_mut().entry(server).or_default())
    }

    fn enlist_servers(self: &Rc<Self>) {
        for &server in self.servers.borrow().iter() {
            if !self.upstreams.borrow().contains_key(&server) {
                self.upstream(server, |it| it.score = 1);
                if let Proxy::Haproxy(haproxy) = self.program
                    && haproxy.check != HealthCheck::None
                {
                    self.process.spawn(self.clone().keep_checking(server, haproxy));
                }
            }
        }
    }

    async fn keep_checking(self: Rc<Self>, server: Socket, haproxy: Haproxy) {
        sleep(haproxy.check_every.mul_f64(SimRuntime::thread_rng().random())).await;
        loop {
            let passed = self.passes(server, haproxy).await.unwrap_or(false);
            self.upstream(server, |it| {
                it.contrary_checks = if passed == it.is_out { it.contrary_checks + 1 } else { 0 };
                if it.contrary_checks >= if it.is_out { haproxy.rise } else { haproxy.fall } {
                    (it.is_out, it.contrary_checks) = (!it.is_out, 0);
                    if it.is_out && haproxy.close_sessions {
                        it.sessions.iter().filter_map(Weak::upgrade).for_each(|it| it.close());
                    }
                }
            });
            sleep(haproxy.check_every).await;
        }
    }

    async fn passes(&self, server: Socket, haproxy: Haproxy) -> Option<bool> {
        let timeout = haproxy.connect_timeout.min(haproxy.check_every);
        let connection = Connection::dial(&self.process, server, timeout).await?;
        if haproxy.check != HealthCheck::Readyz {
            return Some(true);
        }
        let reply = within(haproxy.check_timeout, connection.ask(Question::Ready)).await??;
        Some(reply == Reply::Answer(Answer::Done))
    }

    /// KubePrism checks one server after another.
    async fn keep_scoring(self: Rc<Self>) {
        loop {
            let (start, servers) = (now(), self.servers.borrow().clone());
            for server in servers {
                let dialled = now();
                let timeout = self.program.connect_timeout();
                let passed = Connection::dial(&self.process, server, timeout).await.is_some();
                // A simulated dial takes two round trips, and a real check only one.
                let tier = ((now() - dialled) / 2).as_micros().max(1).ilog10();
                self.upstream(server, |it| {
                    it.add_to_score(if passed { 1 } else { -1 });
                    it.tier = if passed { tier } else { it.tier };
                });
            }
            sleep((start + PRISM_CHECK_EVERY).saturating_sub(now())).await;
        }
    }
}
