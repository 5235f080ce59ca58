//! What the Kubernetes API's processes and standing clients have shown so far.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::kubernetes::{ApiClient, ApiReport};
use quorumlab_model::request::Answer;

use super::requests::{Sent, error_in};

#[derive(Default)]
pub struct ApiView {
    /// The machines whose API server has ever served.
    pub servers: BTreeSet<Name>,
    pub has_had_controllers: bool,
    /// By the machine of their site's workers.
    clients: BTreeMap<Name, BTreeMap<ApiClient, ClientState>>,
}

#[derive(Default)]
pub struct ClientState {
    /// Where its latest connection led.
    pub server: Option<Name>,
    /// When it sent the request that it is waiting on.
    pub waits_since: Option<Duration>,
    pub last_failed: bool,
    pub last_committed: Option<Duration>,
    /// Only a kubelet's node can be.
    pub is_not_ready: bool,
}

impl ApiView {
    pub fn workers(&self) -> impl Iterator<Item = &Name> {
        self.clients.keys()
    }

    pub fn clients(
        &self,
        workers: &Name,
    ) -> impl Iterator<Item = (ApiClient, &ClientState)> + Clone {
        self.clients.get(workers).into_iter().flatten().map(|(client, state)| (*client, state))
    }

    pub fn client(&self, workers: &Name, client: ApiClient) -> Option<&ClientState> {
        self.clients.get(workers)?.get(&client)
    }

    fn state(&mut self, workers: &Name, client: ApiClient) -> &mut ClientState {
        self.clients.entry(workers.clone()).or_default().entry(client).or_default()
    }

    pub(super) fn observe(&mut self, node: &Name, report: &ApiReport) {
        match report {
            ApiReport::Serving => drop(self.servers.insert(node.clone())),
            ApiReport::ControllersElected => self.has_had_controllers = true,
            ApiReport::Connected { client, server } => {
                self.state(node, *client).server = Some(server.clone());
            }
            ApiReport::NodeMarked { kubelet, ready } => {
                self.state(node, *kubelet).is_not_ready = !ready;
            }
        }
    }

    pub(super) fn sent(&mut self, sent: &Sent) {
        if let Some(client) = sent.client {
            self.state(&sent.via, client).waits_since = Some(sent.at);
        }
    }

    pub(super) fn answered(&mut self, sent: &Sent, answer: &Answer, now: Duration) {
        let Some(client) = sent.client else { return };
        let state = self.state(&sent.via, client);
        state.waits_since = None;
        if sent.operation.is_some() {
            state.last_failed = error_in(answer).is_some();
            state.last_committed = if state.last_failed { state.last_committed } else { Some(now) };
        }
    }
}
