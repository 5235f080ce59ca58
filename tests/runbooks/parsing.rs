//! Gives each command that is marked "only parsed" to the real program, where it has no cluster.

use crate::page::{Mark, Page};
use crate::sandbox::Sandbox;

const CLUSTER: &str = "nodes.a1.address = '198.18.0.1'\nnodes.a2.address = '198.18.0.2'\n\
                       nodes.a3.address = '198.18.0.3'";
const VARIABLES: &str = "MEMBER_ID=8e9e05c52164694d QUOTA_BYTES=4294967296 SNAPSHOT=etcd.db \
                         NEW_ADDRESS=198.18.0.3 MACHINE_CONFIG=controlplane.yaml";

/// The programs say these only once they have accepted every argument.
const FOR_WANT_OF_A_CLUSTER: [&str; 3] =
    ["connection refused", "failed to load admin kubeconfig", "unable to select an IP"];

fn parses(sandbox: &mut Sandbox, script: &str) -> Result<(), String> {
    match sandbox.run(0, &format!("{VARIABLES}\n{script}")) {
        Err(output) if !FOR_WANT_OF_A_CLUSTER.iter().any(|it| output.contains(it)) => {
            Err(format!("{script}\n{output}"))
        }
        _ => Ok(()),
    }
}

fn only_parsed(preset: &str) -> Vec<String> {
    let files = [("c.toml", CLUSTER), ("to.toml", &CLUSTER.replace("a3", "a4"))];
    let asked = [("check", ""), ("plan", "--maintain a1"), ("plan", "--to to.toml")];
    let pages = asked.map(|(command, goal)| {
        Page::of(command, &format!("c.toml {goal} --set preset={preset}"), &files)
    });
    let marked = pages.iter().flat_map(Page::blocks).filter(|block| block.mark == Mark::OnlyParsed);
    let mut blocks: Vec<_> = marked.map(|block| block.text.clone()).collect();
    blocks.sort();
    blocks.dedup();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
#[ignore = "needs talosctl and etcd"]
fn talosctl_accepts_every_command() {
    let mut sandbox = Sandbox::new(None);
    sandbox.must(
        0,
        "talosctl gen config test https://198.18.0.1:6443 && talosctl config merge talosconfig",
    );
    // It opens a snapshot before it connects.
    sandbox.must(0, "echo 127.0.0.1 localhost >/etc/hosts; timeout 5 etcd --data-dir data || true");
    sandbox.must(0, "cp data/member/snap/db etcd.db");
    for block in only_parsed("talos") {
        if block.contains("--recover-from=./copy") {
            sandbox.must(0, "for n in 1 2 3; do install -D etcd.db copy-198.18.0.$n/db; done");
        }
        assert_eq!(parses(&mut sandbox, &block), Ok(()));
        sandbox.must(0, "rm -rf copy-*");
    }
    let client = "talosctl --endpoints=198.18.0.1 --nodes=198.18.0.1";
    for wrong in ["reset --gracefully=false", "etcd remove-member", "etcd remove-member node1"] {
        assert!(parses(&mut sandbox, &format!("{client} {wrong}")).is_err(), "{wrong}");
    }
}

#[test]
#[ignore = "needs kubeadm"]
fn kubeadm_accepts_every_command() {
    let mut sandbox = Sandbox::new(None);
    for block in only_parsed("kubeadm") {
        // Each line on its own, since the first to miss the cluster would end the block.
        let (key, lines) = block.split_once(" &&\n").unwrap();
        for line in lines.split(" &&\n") {
            assert_eq!(parses(&mut sandbox, &format!("{key} && {line}")), Ok(()));
        }
    }
    assert!(parses(&mut sandbox, "kubeadm token create --print-the-join-command").is_err());
}
