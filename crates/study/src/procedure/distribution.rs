//! How each installer runs etcd.

use quorumlab_model::settings::Preset;

use super::Tested;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// No preset was given: etcd as a systemd service.
    Etcd,
    Kubespray,
    Kubeadm,
    Talos,
    K3s,
    Rke2,
}

impl Distribution {
    pub(crate) fn of(preset: Option<Preset>) -> Self {
        match preset {
            None => Self::Etcd,
            Some(Preset::Kubespray) => Self::Kubespray,
            Some(Preset::Kubeadm) => Self::Kubeadm,
            Some(Preset::Talos) => Self::Talos,
            Some(Preset::K3s) => Self::K3s,
            Some(Preset::Rke2) => Self::Rke2,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::Kubespray => "kubespray",
            Self::Kubeadm => "kubeadm",
            Self::Talos => "talos",
            Self::K3s => "k3s",
            Self::Rke2 => "rke2",
        }
    }

    /// Whether a member with no data adds and promotes itself when it starts.
    pub(crate) fn joins_by_itself(self) -> bool {
        matches!(self, Self::Talos | Self::K3s | Self::Rke2)
    }

    /// What the tests do with most of its commands.
    pub fn tested(self) -> Tested {
        match self {
            Self::Etcd | Self::Kubespray | Self::Kubeadm => Tested::Run,
            Self::Talos => Tested::Parsed,
            Self::K3s | Self::Rke2 => Tested::NotRun,
        }
    }

    /// The systemd unit that runs etcd, or runs what does.
    pub(super) fn unit(self) -> &'static str {
        match self {
            Self::Etcd | Self::Kubespray | Self::Talos => "etcd",
            Self::Kubeadm => "kubelet",
            Self::K3s => "k3s",
            Self::Rke2 => "rke2-server",
        }
    }

    pub(super) fn usual_data_dir(self) -> Option<String> {
        match self {
            Self::Etcd => None,
            Self::Kubespray | Self::Kubeadm | Self::Talos => Some("/var/lib/etcd".into()),
            Self::K3s | Self::Rke2 => {
                Some(format!("/var/lib/rancher/{}/server/db/etcd", self.as_str()))
            }
        }
    }

    /// Where a member's own machine shows etcd's flags.
    pub(super) fn flags_are(self) -> String {
        match self {
            Self::Etcd => "in the unit that \"systemctl cat etcd\" shows, or a file that it names",
            Self::Kubespray => "in /etc/etcd.env",
            Self::Kubeadm => "in /etc/kubernetes/manifests/etcd.yaml",
            Self::Talos => "in the output of \"talosctl processes\"",
            Self::K3s | Self::Rke2 => "in the file named config in etcd's data folder",
        }
        .into()
    }
}
