//! The programs of the Kubernetes API layer, and which of them a plan lacks.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use quorumlab_judge::{EngineError, Setup};
use quorumlab_model::change::Service;
use quorumlab_model::scenario::{Action, Step};
use quorumlab_model::topology::{Holding, NodeRole, Proxy};
use quorumlab_model::{Name, Plan};
use serde::{Deserialize, Serialize};

use crate::programs::find_system_tool;

const FROM_CONDA: &str = "conda-forge: kubernetes-server and kubernetes-client; or name their \
                          folder with --kubernetes DIR";
const FROM_DEBIAN: &str = "Debian: apt-get install nginx libnginx-mod-stream haproxy curl";

/// Where to look for Kubernetes' own programs. With no folder, they are on PATH.
#[derive(Clone, Debug, Default)]
pub struct Installation {
    pub folder: Option<PathBuf>,
}

/// What a sandbox needs to run the API layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApiBrief {
    pub programs: ApiPrograms,
    pub proxy: Proxy,
    pub uses_own_member: bool,
    pub node_grace: Duration,
    pub first_controllers: Option<Name>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApiPrograms {
    pub api_server: PathBuf,
    pub controllers: PathBuf,
    pub kubectl: PathBuf,
    pub curl: PathBuf,
    /// nginx or HAProxy.
    pub proxy: PathBuf,
    /// nginx's module for TCP, unless that is built in.
    pub stream_module: Option<PathBuf>,
}

impl Installation {
    /// What a plan that asks about the API needs, and cannot have.
    pub fn lack(&self, plan: &Plan) -> Option<String> {
        let balancer = plan.topology.balancer.clone().unwrap_or_default();
        let adds = |step: &Step| {
            matches!(step, Step::Act(Action::Add { .. }) | Step::Try(Action::Add { .. }))
        };
        let mut nodes = plan.topology.nodes.values();
        if plan.scenario.steps.iter().any(|step| adds(&step.value)) {
            Some("API servers that follow a new member".into())
        } else if nodes.any(|node| !node.started && node.roles.contains(&NodeRole::Api)) {
            Some("an API server beside a member that never started".into())
        } else {
            self.programs(balancer.proxy(plan.settings.preset)).err()
        }
    }

    /// `None` for a run that does not ask about the API.
    pub fn brief(&self, setup: &Setup) -> Result<Option<ApiBrief>, EngineError> {
        if setup.machines.iter().all(|machine| !machine.services.contains(&Service::Workers)) {
            return Ok(None);
        }
        let (proxy, programs) = (self.programs(setup.balancer.proxy(setup.settings.preset)))
            .map_err(|lack| EngineError::Unavailable(format!("this run needs {lack}")))?;
        Ok(Some(ApiBrief {
            programs,
            proxy,
            uses_own_member: setup.settings.preset.uses_own_member(),
            node_grace: setup.settings.node_grace(),
            first_controllers: setup.first_holders.get(&Holding::Controllers).cloned(),
        }))
    }

    fn programs(&self, proxy: Option<Proxy>) -> Result<(Proxy, ApiPrograms), String> {
        let (proxy, program) = match proxy {
            Some(nginx @ Proxy::Nginx) => (nginx, "nginx"),
            Some(haproxy @ Proxy::Haproxy(_)) => (haproxy, "haproxy"),
            Some(Proxy::KubePrism) => return Err("KubePrism, which runs only in Talos".into()),
            None => return Err("a virtual address, which the sandbox's network cannot move".into()),
        };
        let own = |name: &str| {
            let path = self.folder.as_ref().map_or(name.into(), |folder| folder.join(name));
            which::which(&path).map_err(|_| format!("{} ({FROM_CONDA})", path.display()))
        };
        let system = |name| find_system_tool(name).ok_or(format!("{name} ({FROM_DEBIAN})"));
        let mut programs = ApiPrograms {
            api_server: own("kube-apiserver")?,
            controllers: own("kube-controller-manager")?,
            kubectl: own("kubectl")?,
            curl: system("curl")?,
            proxy: system(program)?,
            stream_module: None,
        };
        if proxy == Proxy::Nginx {
            programs.stream_module = stream_module(&programs.proxy)?;
        }
        Ok((proxy, programs))
    }
}

fn stream_module(nginx: &Path) -> Result<Option<PathBuf>, String> {
    let built = Command::new(nginx).arg("-V").output().map(|it| it.stderr).unwrap_or_default();
    let built = String::from_utf8_lossy(&built);
    if built.split_whitespace().any(|flag| flag == "--with-stream") {
        return Ok(None);
    }
    let folder = built.split_whitespace().find_map(|flag| flag.strip_prefix("--modules-path="));
    let module = folder.map(|folder| Path::new(folder).join("ngx_stream_module.so"));
    module
        .filter(|it| it.exists())
        .map(Some)
        .ok_or(format!("nginx's stream module ({FROM_DEBIAN})"))
}
