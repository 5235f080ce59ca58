//! kube-apiserver and kube-controller-manager, with as little else as they will run with.

use std::sync::Arc;
use std::time::Duration;

use quorumlab_model::event::EventKind;
use quorumlab_model::kubernetes::ApiReport;
use quorumlab_model::request::Answer;
use serde_json::json;
use tokio::process::Command;

use super::super::emit;
use super::super::network::{MachineId, Network};
use super::{API_PORT, Layer, TOKEN, curl, daemon, file};

pub const TOKENS: &str = "tokens.csv";
pub const KUBECONFIG: &str = "kubeconfig";
const ASK_READY_EVERY: Duration = Duration::from_millis(500);

/// It leads to the API server on the same machine.
pub fn kubeconfig() -> String {
    let server = format!("https://127.0.0.1:{API_PORT}");
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{ "name": "lab", "cluster": { "server": server, "insecure-skip-tls-verify": true } }],
        "users": [{ "name": "lab", "user": { "token": TOKEN } }],
        "contexts": [{ "name": "lab", "context": { "cluster": "lab", "user": "lab" } }],
        "current-context": "lab",
    });
    config.to_string()
}

pub async fn api_server(layer: Arc<Layer>, host: MachineId, network: Network) {
    let members = (0..layer.machines.len()).filter(|&id| layer.machines[id].seat.is_some());
    let keeps_to_own = layer.brief.uses_own_member && layer.machines[host.0].seat.is_some();
    let members = members.filter(|&id| id == host.0 || !keeps_to_own);
    let urls = Vec::from_iter(members.map(|id| MachineId(id).client_url()));
    let certificates = file(&format!("api-{}", host.0));
    // It makes this key for its own certificate, before it reads it.
    let key = certificates.join("apiserver.key");
    let mut command = Command::new(&layer.brief.programs.api_server);
    command.args([
        format!("--etcd-servers={}", urls.join(",")),
        format!("--advertise-address={}", host.address()),
        format!("--secure-port={API_PORT}"),
        format!("--cert-dir={}", certificates.display()),
        format!("--token-auth-file={}", file(TOKENS).display()),
        format!("--service-account-key-file={}", key.display()),
        format!("--service-account-signing-key-file={}", key.display()),
        format!("--strict-transport-security-directives=max-age={}", host.0),
    ]);
    command.args([
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--authorization-mode=AlwaysAllow",
        "--anonymous-auth=false",
    ]);
    daemon::keep_running(command, network, |_| {}).await;
}

/// They start once their API server is ready, which is reported from here.
pub async fn controllers(layer: Arc<Layer>, host: MachineId, network: Network) {
    let url = format!("https://127.0.0.1:{API_PORT}/readyz");
    while !curl::request(&layer, &network, &url, None)
        .await
        .is_ok_and(|it| it.answer() == Answer::Done)
    {
        tokio::time::sleep(ASK_READY_EVERY).await;
    }
    layer.served.send_modify(|served| _ = served.insert(host));
    layer.report(host, ApiReport::Serving);

    let name = &layer.machines[host.0].name;
    if layer.brief.first_controllers.as_ref().is_some_and(|first| first != name) {
        _ = layer.has_had_controllers.subscribe().wait_for(|has_had| *has_had).await;
    }
    let mut command = Command::new(&layer.brief.programs.controllers);
    command.args([
        format!("--kubeconfig={}", file(KUBECONFIG).display()),
        format!("--node-monitor-grace-period={}ms", layer.brief.node_grace.as_millis()),
    ]);
    command.args(["--controllers=nodelifecycle", "--secure-port=0", "--v=2"]);
    let heed = |line: &str| {
        if line.contains("uccessfully acquired lease") {
            layer.has_had_controllers.send_replace(true);
            layer.report(host, ApiReport::ControllersElected);
        } else if line.contains("leaderelection lost") {
            emit(EventKind::ControllersRestarted { node: name.clone() });
        } else if let Some(node) = marked_node(line) {
            layer.mark(node, false);
        }
    };
    daemon::keep_running(command, network, heed).await;
}

fn marked_node(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("status=\"NodeNotReady\" node=\"")?;
    rest.split('"').next()
}
