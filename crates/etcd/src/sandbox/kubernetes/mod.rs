//! Real API servers, controllers, proxies and clients, each started whenever its machine has power.

mod clients;
mod curl;
mod daemon;
mod proxy;
mod servers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use quorumlab_model::change::{Machine, Service};
use quorumlab_model::event::EventKind;
use quorumlab_model::kubernetes::{ApiClient, ApiReport};
use quorumlab_model::request::{Answer, Request, RequestId};
use tokio::sync::watch;
use tokio::task::JoinSet;

use self::clients::Workers;
use super::client::NOT_LISTENING;
use super::network::{MachineId, Network};
use super::{DISKS, emit};
use crate::kubernetes::ApiBrief;

const API_PORT: u16 = 6443;
/// It is good only inside the sandbox, which nothing else can reach.
const TOKEN: &str = "quorumlab";

/// What every process of the layer is configured from, and what they have shown.
struct Layer {
    brief: ApiBrief,
    /// By their ids.
    machines: Vec<Machine>,
    /// The API servers that have ever been ready.
    served: watch::Sender<BTreeSet<MachineId>>,
    has_had_controllers: watch::Sender<bool>,
    /// Each Node object by name, with its kubelet and whether it is ready.
    nodes: Mutex<BTreeMap<String, (MachineId, ApiClient, bool)>>,
}

impl Layer {
    fn hosts_of(&self, service: Service) -> impl Iterator<Item = MachineId> {
        let hosts = self.machines.iter().enumerate();
        hosts.filter(move |(_, it)| it.services.contains(&service)).map(|(id, _)| MachineId(id))
    }

    fn report(&self, host: MachineId, report: ApiReport) {
        emit(EventKind::Api { node: self.machines[host.0].name.clone(), report });
    }

    fn mark(&self, node: &str, ready: bool) {
        let mut nodes = self.nodes.lock().expect("nothing panics while holding it");
        if let Some((host, kubelet, is_ready)) = nodes.get_mut(node)
            && std::mem::replace(is_ready, ready) != ready
        {
            self.report(*host, ApiReport::NodeMarked { kubelet: *kubelet, ready });
        }
    }
}

fn file(name: &str) -> PathBuf {
    Path::new(DISKS).join(name)
}

pub struct ControlPlane {
    layer: Arc<Layer>,
    /// Dropping a machine's tasks kills their processes.
    daemons: BTreeMap<MachineId, JoinSet<()>>,
    workers: BTreeMap<MachineId, Arc<Workers>>,
}

impl ControlPlane {
    pub fn new(brief: ApiBrief, machines: &[Machine]) -> io::Result<Self> {
        let (served, has_had_controllers, nodes) = Default::default();
        let layer = Layer { brief, machines: machines.into(), served, has_had_controllers, nodes };
        fs::write(file(servers::TOKENS), format!("{TOKEN},admin,1,system:masters\n"))?;
        fs::write(file(servers::KUBECONFIG), servers::kubeconfig())?;
        fs::write(file(proxy::CONFIG), proxy::config(&layer))?;
        Ok(Self { layer: Arc::new(layer), daemons: BTreeMap::new(), workers: BTreeMap::new() })
    }

    pub fn boot(&mut self, host: MachineId, network: &Network) {
        let daemons = self.daemons.entry(host).or_default();
        let front_end = self.layer.hosts_of(Service::Balancer).next();
        for service in self.layer.machines.get(host.0).into_iter().flat_map(|it| &it.services) {
            let (layer, network) = (self.layer.clone(), network.clone());
            if *service == Service::Api {
                daemons.spawn(servers::api_server(layer.clone(), host, network.clone()));
                daemons.spawn(servers::controllers(layer, host, network));
                continue;
            }
            if *service == Service::Balancer || front_end.is_none() {
                daemons.spawn(proxy::run(layer.clone(), network.clone()));
            }
            if *service == Service::Workers {
                let workers = Workers::new(layer, host, network, front_end.unwrap_or(host));
                self.workers.insert(host, Arc::new(workers));
            }
        }
    }

    pub fn power_off(&mut self, host: MachineId) {
        self.daemons.remove(&host);
        self.workers.remove(&host);
    }

    /// `None` unless the request is one for the API.
    pub fn ask(
        &self,
        via: MachineId,
        id: RequestId,
        request: &Request,
    ) -> Option<impl Future<Output = Answer> + use<>> {
        let (client, server) = match request {
            Request::ApiPut { client, .. } => (*client, None),
            Request::ApiConnect { client, server } => (*client, Some(server.clone())),
            _ => return None,
        };
        let workers = self.workers.get(&via).cloned();
        Some(async move {
            match (workers, server) {
                (None, _) => Answer::Refused(NOT_LISTENING.into()),
                (Some(workers), Some(server)) => workers.connect_to(client, &server).await,
                (Some(workers), None) => workers.write(client, id).await,
            }
        })
    }
}
