//! Joining a machine that has nothing installed, which only the installer can do.

use quorumlab_model::Name;

use crate::procedure::Distribution::{Etcd, K3s, Kubeadm, Kubespray, Rke2, Talos};
use crate::procedure::installation::Installation;
use crate::procedure::shell::{chain, variable};
use crate::procedure::{Command, Place, Step, Tested};

impl Installation<'_> {
    pub fn new_machine(&self, working: &[Name]) -> Step {
        let (title, ready) = (
            "Install it, and join it",
            "The cluster commits writes, and does not list the lost member.",
        );
        let forget = self.forget_node();
        let lost = match (&forget, self.distribution) {
            (Some(_), _) => " Set LOST_NODE to the lost machine's name in Kubernetes.",
            (None, Kubespray) => " Take the lost machine out of the inventory.",
            (None, _) => "",
        };
        let step = match self.installer_join(title, &format!("{ready}{lost}")) {
            Some(step) => {
                Step { commands: forget.into_iter().chain(step.commands).collect(), ..step }
            }
            None => Step::new(
                title,
                format!(
                    "{ready} Give the new machine the lost one's name, address, etcd version, \
                     settings and certificates, and do not start etcd. Then join it as you would \
                     the old machine."
                ),
            ),
        };
        step.check([self.member_list(working)]).expect(
            "The list shows it, and not as a learner. If it has another name or address than the \
             lost one, correct the topology and write these steps again.",
        )
    }

    fn forget_node(&self) -> Option<Command> {
        let kubectl = match self.distribution {
            Kubeadm => "kubectl --kubeconfig=/etc/kubernetes/admin.conf",
            K3s => "k3s kubectl",
            Rke2 => "/var/lib/rancher/rke2/bin/kubectl --kubeconfig=/etc/rancher/rke2/rke2.yaml",
            Etcd | Kubespray | Talos => return None,
        };
        let text = format!("{kubectl} delete node {}", variable("LOST_NODE"));
        Some(self.command(Place::WORKING, text).marked(Tested::NotRun))
    }

    /// `None` where no installer joins a member, and `etcdctl` must.
    pub(super) fn installer_join(&self, title: &str, ready: &str) -> Option<Step> {
        let servers = self.api_servers();
        let (needs, command) = match self.distribution {
            Kubeadm if self.voters.iter().all(|it| servers.contains(it)) => {
                let invite = chain([
                    "key=$(kubeadm certs certificate-key)".into(),
                    "kubeadm init phase upload-certs --upload-certs --certificate-key=\"$key\""
                        .into(),
                    "kubeadm token create --print-join-command --certificate-key=\"$key\"".into(),
                ]);
                let needs = "The new machine has a container runtime, the kubelet and kubeadm. The \
                             last block prints a \"kubeadm join\" command: run that on the new machine.";
                (needs, self.command(Place::WORKING, invite).marked(Tested::Parsed))
            }
            Etcd | Kubeadm => return None,
            Kubespray => {
                let play = |playbook| {
                    format!(
                        "ansible-playbook --inventory={} --become {playbook} \\\n  \
                         --limit=etcd,kube_control_plane --extra-vars=ignore_assert_errors=yes",
                        variable("INVENTORY")
                    )
                };
                let text = chain(["cluster.yml", "upgrade-cluster.yml"].map(play));
                let needs = "The inventory has this one new machine, last in its groups. Set \
                             INVENTORY to that file, and work in kubespray's folder.";
                (needs, self.command(Place::WORKSTATION, text).marked(Tested::NotRun))
            }
            Talos => {
                let (address, file) = (variable("NEW_ADDRESS"), variable("MACHINE_CONFIG"));
                let text =
                    format!("talosctl apply-config --insecure --nodes={address} --file={file}");
                let needs = "The new machine has booted into maintenance mode. Set NEW_ADDRESS to its \
                             address, and MACHINE_CONFIG to a control plane configuration of this cluster.";
                (needs, self.command(Place::WORKING, text))
            }
            K3s | Rke2 => {
                let needs = "The new machine has the same version and config.yaml as the others, with \
                             the token and a \"server:\" that leads to a working server.";
                (needs, self.command(Place::on("the new machine", []), self.start()))
            }
        };
        Some(Step::new(title, format!("{ready} {needs}")).run([command]))
    }
}
