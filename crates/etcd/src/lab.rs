//! An installed etcd, as a [`Lab`].

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use quorumlab_judge::{Engine, EngineError, Lab, Setup};
use quorumlab_model::change::Machine;
use quorumlab_model::settings::EtcdVersion;
use quorumlab_model::{Plan, Settings};

use crate::engine::SandboxEngine;
use crate::kubernetes::{ApiBrief, Installation};
use crate::programs::Programs;
use crate::protocol::{self, Brief};
use crate::stalls::Stalls;
use crate::{SANDBOX_ARGUMENT, unsupported};

/// An etcd that has been found, on a system that allows it a sandbox.
#[derive(Clone, Debug)]
pub struct Etcd {
    programs: Programs,
    version: EtcdVersion,
    kubernetes: Installation,
    /// Without one, the sandbox needs root.
    user_namespace: bool,
    stalls: Stalls,
}

impl Etcd {
    /// The etcd at `path`, or else the one on PATH.
    pub fn find(path: Option<&Path>) -> Result<Self, EngineError> {
        if !cfg!(target_os = "linux") {
            return Err(not_linux());
        }
        let (programs, version) = Programs::find(path)?;
        let unprivileged = Self {
            programs,
            version,
            kubernetes: Installation::default(),
            user_namespace: true,
            stalls: Stalls::default(),
        };
        let privileged = Self { user_namespace: false, ..unprivileged.clone() };
        match unprivileged.try_sandbox() {
            Ok(()) => Ok(unprivileged),
            Err(_) if privileged.try_sandbox().is_ok() => Ok(privileged),
            Err(cause) => Err(EngineError::Unavailable(format!(
                "no permission to make private networks for etcd ({cause}). Run this with sudo, \
                 or allow unprivileged user namespaces and access to /dev/net/tun. A container \
                 needs --privileged"
            ))),
        }
    }

    /// Takes Kubernetes' programs from this folder, and not from PATH.
    pub fn with_kubernetes(self, folder: Option<&Path>) -> Self {
        Self { kubernetes: Installation { folder: folder.map(Into::into) }, ..self }
    }

    pub fn version(&self) -> EtcdVersion {
        self.version
    }

    /// The longest that any run so far has had to wait for a processor.
    pub fn longest_stall(&self) -> Duration {
        self.stalls.longest()
    }

    fn try_sandbox(&self) -> Result<(), EngineError> {
        let settings = Settings::default();
        let (name, fsync) = ("trial".into(), settings.fsync);
        let machine =
            Machine { name, site: None, seat: None, services: Vec::new(), fsync, spikes: None };
        self.start(&settings, 0, vec![machine], None).map(drop)
    }

    fn start(
        &self,
        settings: &Settings,
        seed: u64,
        machines: Vec<Machine>,
        api: Option<ApiBrief>,
    ) -> Result<SandboxEngine, EngineError> {
        let program = std::env::current_exe()
            .map_err(|error| EngineError::Failed(format!("cannot find this program: {error}")))?;
        let mut sandbox = Command::new(&self.programs.unshare);
        if self.user_namespace {
            sandbox.args(["--user", "--map-root-user"]);
        }
        sandbox.args(["--pid", "--fork", "--kill-child"]).arg(program).arg(SANDBOX_ARGUMENT);
        let brief = Brief {
            programs: self.programs.clone(),
            machines,
            seed,
            flags: protocol::flags(settings),
            request_timeout: settings.request_timeout(),
            api,
        };
        SandboxEngine::open(sandbox, &brief, self.stalls.clone())
    }
}

impl Lab for Etcd {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        let api = self.kubernetes.brief(setup)?;
        let mut engine = self.start(&setup.settings, setup.seed, setup.machines.clone(), api)?;
        engine.enrol_learners(setup)?;
        Ok(Box::new(engine))
    }

    fn unsupported(&self, plan: &Plan) -> Option<String> {
        let can_restore = self.programs.etcdctl.is_some() && self.programs.etcdutl.is_some();
        unsupported::reason(plan, can_restore).or_else(|| {
            let lack = plan.scenario.asks_about_api().then(|| self.kubernetes.lack(plan))??;
            Some(format!("it needs {lack}"))
        })
    }
}

pub fn not_linux() -> EngineError {
    let advice = "Run this on Linux or in a Linux virtual machine, or use the simulator";
    EngineError::Unavailable(format!("running etcd needs Linux's network namespaces. {advice}"))
}
