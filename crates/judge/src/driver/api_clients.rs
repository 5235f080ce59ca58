//! The standing clients of the Kubernetes API, in each site that the script asks about.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::kubernetes::{ApiClient, RENEW_EVERY, write_every};
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};
use quorumlab_model::scenario::{Expectation, Step};
use rand::{Rng, RngExt};

use super::testbed::Testbed;
use super::ticker::Ticker;
use crate::EngineError;
use crate::observed::{ClientState, Observed};

/// Makes a client of one kind from its number.
type Kind = fn(u16) -> ApiClient;

#[derive(Default)]
pub struct ApiClients {
    /// By the machine of the site's workers.
    sites: BTreeMap<Name, Site>,
    ticker: Option<Ticker>,
    /// What each `ApiConnect` in flight is for.
    connecting: BTreeMap<RequestId, (Name, ApiClient)>,
}

#[derive(Default)]
struct Site {
    has_writers: bool,
    has_kubelets: bool,
    /// The clients that are to be connected before the first step, each to its API server.
    unplaced: BTreeMap<ApiClient, Name>,
    /// When each kubelet next renews its lease.
    renewals: BTreeMap<ApiClient, Duration>,
}

impl Site {
    fn kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        let kinds: [(bool, Kind); 2] =
            [(self.has_writers, ApiClient::Kept), (self.has_kubelets, ApiClient::Kubelet)];
        kinds.into_iter().filter_map(|(is_wanted, kind)| is_wanted.then_some(kind))
    }
}

impl ApiClients {
    /// Gives each site a client of each kind for each API server that is serving.
    pub fn start(&mut self, seen: &Observed) {
        for step in &seen.plan.scenario.steps {
            let (site, is_about_nodes) = match &step.value {
                Step::Expect(
                    Expectation::ApiSteady { from, .. } | Expectation::ApiSuccess { from, .. },
                ) => (from, false),
                Step::Expect(
                    Expectation::NodesReady { site, .. } | Expectation::NodesNotReady { site, .. },
                ) => (site, true),
                _ => continue,
            };
            let site = self.sites.entry(seen.inventory.workers_of(site)).or_default();
            site.has_writers |= !is_about_nodes;
            site.has_kubelets |= is_about_nodes;
        }
        for site in self.sites.values_mut() {
            let each = |kind: Kind| (0..).map(kind).zip(seen.api.servers.iter().cloned());
            site.unplaced = site.kinds().flat_map(each).collect();
        }
        self.ticker = (!self.sites.is_empty())
            .then_some(Ticker { next: seen.now, every: write_every(&seen.plan.settings) });
    }

    /// Whether each client has its connection, and has written through it.
    pub fn are_placed(&self, seen: &Observed) -> bool {
        self.sites.iter().all(|(workers, site)| {
            let mut connected = seen.api.clients(workers).filter(|(_, it)| it.server.is_some());
            site.unplaced.is_empty() && connected.all(|(_, it)| it.last_committed.is_some())
        })
    }

    pub fn give_up_placing(&mut self) {
        self.sites.values_mut().for_each(|site| site.unplaced.clear());
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.ticker.as_ref().map(|ticker| ticker.next)
    }

    pub fn learn(&mut self, id: RequestId, answer: &Answer) {
        if let Some((workers, client)) = self.connecting.remove(&id)
            && !matches!(answer, Answer::Unknown(_))
        {
            self.sites.entry(workers).or_default().unplaced.remove(&client);
        }
    }

    pub fn send_due(
        &mut self,
        testbed: &mut Testbed,
        rng: &mut impl Rng,
    ) -> Result<(), EngineError> {
        let now = testbed.now();
        if !self.ticker.as_mut().is_some_and(|ticker| ticker.tick(now)) {
            return Ok(());
        }
        for (workers, site) in &mut self.sites {
            let seen = testbed.seen();
            let mut moves = site.unplaced.clone();
            if moves.is_empty() {
                moves.extend(site.kinds().filter_map(|kind| newcomer(kind, workers, seen)));
            }
            let is_idle = |client: &ApiClient| {
                seen.api.client(workers, *client).is_none_or(|it| it.waits_since.is_none())
            };
            moves.retain(|client, _| is_idle(client));
            let mut writers = site.due(workers, seen, rng);
            writers.retain(|client| is_idle(client) && !moves.contains_key(client));
            for (client, server) in moves {
                let request = Request::ApiConnect { client, server };
                let id = testbed.send(workers, request, Purpose::Client)?;
                self.connecting.insert(id, (workers.clone(), client));
            }
            for client in writers {
                let key = format!("/quorumlab/client/{workers}/{client:?}");
                let value = testbed.seen().requests.next_id().0.to_string();
                testbed.send(workers, Request::ApiPut { key, value, client }, Purpose::Client)?;
            }
        }
        Ok(())
    }
}

impl Site {
    fn due(&mut self, workers: &Name, seen: &Observed, rng: &mut impl Rng) -> Vec<ApiClient> {
        let mut due = Vec::new();
        // Sites that connect in step would each get the same server from a shared round robin.
        if self.unplaced.is_empty() && (self.has_writers || rng.random_ratio(1, 4)) {
            due.extend((!rng.random_ratio(1, 10)).then_some(ApiClient::Fresh));
        }
        let clients = seen.api.clients(workers);
        for (client, state) in clients.filter(|(_, it)| it.server.is_some()) {
            let is_due = match client {
                ApiClient::Fresh => false,
                ApiClient::Kept(_) => true,
                ApiClient::Kubelet(_) => {
                    let phase = || seen.now + RENEW_EVERY.mul_f64(rng.random());
                    let renewal = self.renewals.entry(client).or_insert_with(phase);
                    let is_time = *renewal <= seen.now;
                    *renewal += if is_time { RENEW_EVERY } else { Duration::ZERO };
                    is_time || state.last_failed || state.last_committed.is_none()
                }
            };
            due.extend(is_due.then_some(client));
        }
        due
    }
}

/// While all is well, a client goes to an API server that the balancer uses and that has none, as
/// after a restart. It comes from a server that has two, or else it is new.
fn newcomer(kind: Kind, workers: &Name, seen: &Observed) -> Option<(ApiClient, Name)> {
    let vacant = seen.api.client(workers, ApiClient::Fresh)?.server.as_ref()?;
    let is_unwell = |state: &ClientState| state.last_failed || state.waits_since.is_some();
    if seen.api.clients(workers).any(|(_, state)| is_unwell(state)) {
        return None;
    }
    let server_of = |client| seen.api.client(workers, client).map(|it| it.server.as_ref());
    let clients = Vec::from_iter((0..).map(kind).map_while(|it| Some((it, server_of(it)?))));
    if clients.iter().any(|(_, server)| *server == Some(vacant)) {
        return None;
    }
    let mut taken = BTreeSet::new();
    let spare = clients.iter().find(|(_, server)| server.is_none_or(|it| !taken.insert(it)));
    Some((spare.map_or(kind(clients.len() as u16), |(client, _)| *client), vacant.clone()))
}
