//! A site's clients. One that keeps its connection writes through a `kubectl proxy` of its own, so
//! that the connection and its health check are client-go's.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard};

use quorumlab_model::Name;
use quorumlab_model::change::Service;
use quorumlab_model::kubernetes::{ApiClient, ApiReport};
use quorumlab_model::request::{Answer, RequestId};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::super::network::{MachineId, Network};
use super::servers::KUBECONFIG;
use super::{API_PORT, Layer, curl, daemon, file};

pub struct Workers {
    layer: Arc<Layer>,
    host: MachineId,
    network: Network,
    balancer: String,
    kept: Mutex<BTreeMap<ApiClient, Session>>,
    /// Clients look for their servers one at a time, or they would take each other's turns.
    searching: tokio::sync::Mutex<()>,
}

struct Session {
    url: String,
    server: Option<MachineId>,
    _kubectl: Child,
}

impl Workers {
    pub(super) fn new(
        layer: Arc<Layer>,
        host: MachineId,
        network: Network,
        balancer: MachineId,
    ) -> Self {
        let balancer = format!("https://{}:{API_PORT}", balancer.address());
        let (kept, searching) = Default::default();
        Self { layer, host, network, balancer, kept, searching }
    }

    fn kept(&self) -> MutexGuard<'_, BTreeMap<ApiClient, Session>> {
        self.kept.lock().expect("nothing panics while holding it")
    }

    async fn new_session(&self) -> Result<Session, Answer> {
        let mut command = Command::new(&self.layer.brief.programs.kubectl);
        command.args(["proxy", "--port=0", "--server", &self.balancer, "--kubeconfig"]);
        command.arg(file(KUBECONFIG)).stdout(Stdio::piped()).stderr(Stdio::null());
        // With no home, it would leave its cache in the user's folder.
        command.arg("--cache-dir").arg(file("kubectl-cache"));
        let failure = |why| Answer::Refused(format!("kubectl proxy does not start: {why}"));
        let mut kubectl =
            daemon::spawn(&mut command, &self.network).map_err(|it| failure(it.to_string()))?;
        let mut said = String::new();
        _ = BufReader::new(kubectl.stdout.as_mut().expect("it was piped"))
            .read_line(&mut said)
            .await;
        let address = said.trim().strip_prefix("Starting to serve on ");
        let url = format!("http://{}", address.ok_or_else(|| failure(said.clone()))?);
        Ok(Session { url, server: None, _kubectl: kubectl })
    }

    /// Connects until the balancer gives that server. The other connections stay open meanwhile,
    /// so that a balancer that counts them moves on.
    pub async fn connect_to(&self, client: ApiClient, wanted: &Name) -> Answer {
        let _turn = self.searching.lock().await;
        let mut others = Vec::new();
        for _ in 0..3 * self.layer.hosts_of(Service::Api).count() {
            let Ok(session) = self.new_session().await else { break };
            let url = format!("{}/version", session.url);
            let response = curl::request(&self.layer, &self.network, &url, None).await;
            let Some(server) = response.ok().and_then(|it| it.server) else { break };
            if self.layer.machines[server.0].name == *wanted {
                self.kept().insert(client, session);
                self.note_server(client, server);
                return Answer::Done;
            }
            others.push(session);
        }
        Answer::Unknown(format!("the balancer did not give {wanted}"))
    }

    pub async fn write(&self, client: ApiClient, id: RequestId) -> Answer {
        self.try_to_write(client, id).await.map_or_else(|failure| failure, |()| Answer::Done)
    }

    async fn try_to_write(&self, client: ApiClient, id: RequestId) -> Result<(), Answer> {
        if client != ApiClient::Fresh && !self.kept().contains_key(&client) {
            let session = self.new_session().await?;
            self.kept().insert(client, session);
        }
        let name = match client {
            // Probes overlap, and writes to one object would wait for each other.
            ApiClient::Fresh => format!("fresh-{}", id.0 % 64),
            ApiClient::Kept(number) | ApiClient::Kubelet(number) => {
                format!("m{}-{number}", self.host.0)
            }
        };
        let space = if client.is_kubelet() { "kube-node-lease" } else { "default" };
        // The node controller asks only whether this time has moved on.
        let time = format!("2000-01-01T00:00:00.{:06}Z", id.0 % 1_000_000);
        let lease = json!({ "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
            "metadata": { "name": name }, "spec": { "renewTime": time } });
        let path = format!("/apis/coordination.k8s.io/v1/namespaces/{space}/leases/{name}");
        self.apply(client, &path, lease).await?;
        if client.is_kubelet() { self.report_ready(client, name, &time).await } else { Ok(()) }
    }

    /// A kubelet registers its node, and says that it is ready whenever it finds it marked.
    async fn report_ready(
        &self,
        kubelet: ApiClient,
        name: String,
        time: &str,
    ) -> Result<(), Answer> {
        let nodes = || self.layer.nodes.lock().expect("nothing panics while holding it");
        let is_ready = nodes().get(&name).map(|(.., is_ready)| *is_ready);
        let mut node = json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": name } });
        let path = format!("/api/v1/nodes/{name}");
        if is_ready.is_none() {
            self.apply(kubelet, &path, node.clone()).await?;
        }
        if is_ready != Some(true) {
            let ready = json!({ "type": "Ready", "status": "True", "lastHeartbeatTime": time });
            node["status"] = json!({ "conditions": [ready] });
            self.apply(kubelet, &format!("{path}/status"), node).await?;
            nodes().entry(name.clone()).or_insert((self.host, kubelet, true));
            self.layer.mark(&name, true);
        }
        Ok(())
    }

    async fn apply(&self, client: ApiClient, path: &str, object: Value) -> Result<(), Answer> {
        let url = self.kept().get(&client).map_or(&self.balancer, |it| &it.url).clone() + path;
        let response = curl::request(&self.layer, &self.network, &url, Some(object)).await?;
        response.server.into_iter().for_each(|server| self.note_server(client, server));
        match response.answer() {
            Answer::Done => Ok(()),
            failure => Err(failure),
        }
    }

    fn note_server(&self, client: ApiClient, server: MachineId) {
        if self.kept().get_mut(&client).is_none_or(|it| it.server.replace(server) != Some(server)) {
            let server = self.layer.machines[server.0].name.clone();
            self.layer.report(self.host, ApiReport::Connected { client, server });
        }
    }
}
