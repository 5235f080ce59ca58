//! nginx or HAProxy, set up by the same rules that the simulator follows.

use std::sync::Arc;

use quorumlab_model::change::Service;
use quorumlab_model::topology::{Haproxy, HealthCheck, Proxy};
use tokio::process::Command;

use super::super::network::Network;
use super::{API_PORT, Layer, TOKEN, daemon, file};

pub const CONFIG: &str = "proxy.conf";

pub fn config(layer: &Layer) -> String {
    let servers = layer.hosts_of(Service::Api).map(|host| format!("{}:{API_PORT}", host.address()));
    let servers = Vec::from_iter(servers);
    match layer.brief.proxy {
        Proxy::Haproxy(options) => haproxy(options, &servers),
        Proxy::Nginx | Proxy::KubePrism => nginx(layer, &servers),
    }
}

fn nginx(layer: &Layer, servers: &[String]) -> String {
    let module = layer.brief.programs.stream_module.iter();
    let module: String = module.map(|it| format!("load_module {};", it.display())).collect();
    let servers: String = servers.iter().map(|server| format!("server {server}; ")).collect();
    let (timeout, pid) = (Proxy::Nginx.connect_timeout().as_millis(), file("nginx.pid"));
    format!(
        "{module}
         daemon off; master_process off; pid {}; error_log stderr;
         events {{ worker_connections 4096; }}
         stream {{
           upstream api {{ least_conn; {servers} }}
           server {{ listen {API_PORT}; proxy_pass api; proxy_connect_timeout {timeout}ms; }}
         }}",
        pid.display()
    )
}

fn haproxy(options: Haproxy, servers: &[String]) -> String {
    let Haproxy { retries, fall, rise, .. } = options;
    let [connect, every, check] =
        [options.connect_timeout, options.check_every, options.check_timeout]
            .map(|it| it.as_millis());
    let balance = if options.least_connections { "leastconn" } else { "roundrobin" };
    let mut lines = vec![format!(
        "global
           maxconn 1000
         listen api
           mode tcp
           bind :{API_PORT}
           balance {balance}
           option redispatch
           retries {retries}
           timeout connect {connect}
           timeout check {check}
           timeout client 15m
           timeout server 15m"
    )];
    let checks = format!("default-server check inter {every} fall {fall} rise {rise}");
    match options.check {
        HealthCheck::None => {}
        HealthCheck::Tcp => lines.push(checks),
        HealthCheck::Readyz => lines.extend([
            "option httpchk".into(),
            format!("http-check send meth GET uri /readyz hdr Authorization 'Bearer {TOKEN}'"),
            format!("{checks} check-ssl verify none"),
        ]),
    }
    let closing = if options.close_sessions { "on-marked-down shutdown-sessions" } else { "" };
    let servers = servers.iter().enumerate();
    lines.extend(servers.map(|(number, address)| format!("server s{number} {address} {closing}")));
    lines.join("\n") + "\n"
}

/// At first it waits for the API servers, so that none is marked down before the run has begun.
pub async fn run(layer: Arc<Layer>, network: Network) {
    let servers = layer.hosts_of(Service::Api).count();
    _ = layer.served.subscribe().wait_for(|served| servers > 0 && served.len() == servers).await;
    let mut command = Command::new(&layer.brief.programs.proxy);
    match layer.brief.proxy {
        Proxy::Haproxy(_) => command.args(["-db", "-f"]),
        Proxy::Nginx | Proxy::KubePrism => command.args(["-e", "stderr", "-c"]),
    };
    command.arg(file(CONFIG));
    daemon::keep_running(command, network, |_| {}).await;
}
