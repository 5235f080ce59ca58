//! How workers reach the API servers, and the rules of each program that can stand between them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Name;
use crate::keyword::keywords;
use crate::settings::Preset;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Balancer {
    pub kind: BalancerKind,
    pub site: Option<Name>,
    pub check: Option<HealthCheck>,
    /// How long a virtual address stays with a holder that has gone silent.
    pub lease: Option<Duration>,
    /// Whether HAProxy closes its sessions to a server that it marks down.
    pub close_sessions: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BalancerKind {
    /// A proxy on each worker.
    #[default]
    Local,
    Haproxy,
    Vip,
}

keywords!(BalancerKind, "kind of balancer", {
    Local => "local",
    Haproxy => "haproxy",
    Vip => "vip",
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HealthCheck {
    None,
    Tcp,
    Readyz,
}

keywords!(HealthCheck, "health check", {
    None => "none",
    Tcp => "tcp",
    Readyz => "readyz",
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Proxy {
    /// As kubespray installs it on each worker.
    Nginx,
    Haproxy(Haproxy),
    /// Talos's proxy on each worker.
    KubePrism,
}

/// Each field is the HAProxy option of much the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Haproxy {
    pub least_connections: bool,
    pub connect_timeout: Duration,
    pub retries: u32,
    pub check: HealthCheck,
    /// From the end of one check to the start of the next.
    pub check_every: Duration,
    pub check_timeout: Duration,
    /// Checks in a row that take a server out, and that bring it back.
    pub fall: u32,
    pub rise: u32,
    pub close_sessions: bool,
}

impl Haproxy {
    /// kubeadm's guide to high availability, with HAProxy's defaults for the rest.
    const USUAL: Self = Self {
        least_connections: false,
        connect_timeout: Duration::from_secs(5),
        retries: 1,
        check: HealthCheck::Tcp,
        check_every: Duration::from_secs(2),
        check_timeout: Duration::from_secs(10),
        fall: 3,
        rise: 2,
        close_sessions: false,
    };

    /// kubespray's template for each worker. It installs no HAProxy anywhere else.
    const KUBESPRAY: Self = Self {
        least_connections: true,
        connect_timeout: Duration::from_secs(30),
        retries: 5,
        check_every: Duration::from_secs(15),
        check_timeout: Duration::from_secs(30),
        fall: 2,
        ..Self::USUAL
    };
}

impl Proxy {
    pub fn connect_timeout(self) -> Duration {
        match self {
            Self::Nginx => Duration::from_secs(1),
            Self::Haproxy(haproxy) => haproxy.connect_timeout,
            Self::KubePrism => Duration::from_secs(15),
        }
    }
}

impl Balancer {
    /// `None` for a virtual address, which leads straight to an API server.
    pub fn proxy(&self, preset: Preset) -> Option<Proxy> {
        let haproxy = |base: Haproxy| {
            let (check, close_sessions) = (self.check.unwrap_or(base.check), self.close_sessions);
            Proxy::Haproxy(Haproxy { check, close_sessions, ..base })
        };
        Some(match (self.kind, self.has_checks(), preset) {
            (BalancerKind::Vip, ..) => return None,
            (BalancerKind::Local, false, Preset::Talos) => Proxy::KubePrism,
            (BalancerKind::Local, false, _) => Proxy::Nginx,
            (BalancerKind::Local, true, Preset::Kubespray) => haproxy(Haproxy::KUBESPRAY),
            (BalancerKind::Local | BalancerKind::Haproxy, ..) => haproxy(Haproxy::USUAL),
        })
    }

    /// Whether it is an HAProxy that checks its servers.
    pub fn has_checks(&self) -> bool {
        match (self.kind, self.check) {
            (BalancerKind::Vip, _) | (_, Some(HealthCheck::None)) => false,
            (kind, check) => kind == BalancerKind::Haproxy || check.is_some(),
        }
    }

    /// Of a virtual address. Talos holds it through an etcd session, and the others use kube-vip.
    pub fn lease(&self, preset: Preset) -> Duration {
        self.lease.unwrap_or(Duration::from_secs(match preset {
            Preset::Talos => 60,
            Preset::Kubespray => 5,
            Preset::Kubeadm | Preset::K3s | Preset::Rke2 => 15,
        }))
    }
}
