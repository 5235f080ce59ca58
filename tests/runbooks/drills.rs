//! Every procedure in turn on one real cluster, which must be whole after each.

use crate::cluster::Cluster;
use crate::operator::{Cast, NAMES, Operator};
use crate::page::Page;
use crate::sandbox::{MACHINES, Sandbox};

const ODD_NAMES: [&str; 3] = ["-a$(id)", "b;`id`&", "c's |*"];

/// etcd 3.4 is the one on `PATH`.
fn operator(distribution: &'static str, minor: u8, names: [&'static str; 3]) -> Operator {
    let folder =
        (minor == 5).then(|| std::env::var("ETCD_3_5").expect("ETCD_3_5 names its folder"));
    let mut cluster = Cluster::start(Sandbox::new(folder.as_deref()), distribution, names);
    let version = cluster.status(0)["version"].as_str().unwrap().to_owned();
    assert!(version.starts_with(&format!("3.{minor}.")), "{version}");
    let members = cluster.must(0, "member list -w json");
    let files = match (distribution, minor) {
        // Every value is then a variable.
        ("etcd", 4) => "3".to_owned(),
        ("etcd", _) => "members.json".to_owned(),
        _ => format!("members.json --set preset={distribution}"),
    };
    let page = Page::write(
        &format!("{files} --set etcd-version={version}"),
        &[("members.json", &members)],
    );
    Operator::new(cluster, page)
}

fn bring_back(operator: &mut Operator) {
    for down in [&[2][..], &[1, 2]] {
        down.iter().for_each(|&machine| operator.cluster.power_off(machine));
        operator.cluster.is_on = [true; 3];
        operator.follow("Bring the missing members back", Cast { concerned: down, working: 0 });
        operator.cluster.assert_whole();
    }
}

fn free_space(operator: &mut Operator) {
    let fill = "put /ballast \"$(head -c 90000 /dev/urandom | base64)\"";
    let refusal = (0..200).find_map(|_| {
        operator.cluster.etcdctl(0, fill).err().filter(|error| error.contains("space exceeded"))
    });
    assert!(refusal.is_some());
    operator.variables.insert("QUOTA_BYTES", "100000000".into());
    let cast = Cast { concerned: &[0], working: 0 };
    let followed = operator.follow_with("Free space", cast, |cluster, step| {
        if step.contains("raise the quota") {
            let sizes = MACHINES.map(|machine| cluster.status(machine)["dbSize"].as_u64().unwrap());
            assert!(sizes.iter().all(|size| *size < 1_000_000), "{sizes:?}");
        }
        true
    });
    assert_eq!(followed, Ok(()));
    operator.cluster.must(0, "del /ballast");
    operator.cluster.assert_whole();
}

fn replace(operator: &mut Operator) {
    operator.cluster.power_off(2);
    operator.cluster.write(0, "while-one-was-dead");
    operator.follow("Replace a dead voter", Cast { concerned: &[2], working: 0 });
    operator.cluster.assert_whole();
}

fn mend_corruption(operator: &mut Operator) {
    operator.cluster.raise_corrupt_alarm(1);
    assert!(operator.cluster.etcdctl(1, "put k v").unwrap_err().contains("corrupt"));
    operator.follow("data is corrupt", Cast { concerned: &[1], working: 0 });
    operator.cluster.assert_whole();
}

fn end_split_brain(operator: &mut Operator) {
    let cluster = &mut operator.cluster;
    cluster.power_off(0);
    cluster.connect(0, false);
    let force = match cluster.distribution {
        "kubeadm" => {
            "sed -i 's/^    - etcd$/&\\n    - --force-new-cluster/' /etc/kubernetes/manifests/etcd.yaml"
        }
        _ => "echo ETCD_FORCE_NEW_CLUSTER=true >>/etc/etcd.env",
    };
    cluster.sandbox.must(0, force);
    cluster.power_on(0);
    cluster.must(0, "put /kept/of-the-side-given-up lost");
    cluster.write(1, "of-the-side-kept");
    let cast = Cast { concerned: &[0], working: 1 };
    let followed = operator.follow_with("Keep one side", cast, |cluster, step| {
        if step.contains("List the members") {
            cluster.connect(0, true);
        }
        true
    });
    assert_eq!(followed, Ok(()));
    // The flag was left behind, as it often is. This restart would obey it.
    operator.cluster.power_off(0);
    operator.cluster.power_on(0);
    operator.cluster.assert_whole();
}

/// The survivor is killed before it has saved its commit index, which can make 3.4 drop a write.
fn refound(operator: &mut Operator) -> Result<(), String> {
    operator.cluster.write(2, "just-before-the-outage");
    operator.cluster.power_off(0);
    operator.cluster.power_off(1);
    let cast = Cast { concerned: &[2], working: 2 };
    operator.follow_with("Go on from one survivor", cast, |cluster, step| {
        if step.contains("Stop etcd everywhere") {
            cluster.sandbox.must(2, "systemctl crash && systemctl boot && sleep 1");
        }
        true
    })
}

fn restore(operator: &mut Operator) -> Result<(), String> {
    let cast = Cast { concerned: &[0], working: 0 };
    let cluster = &mut operator.cluster;
    cluster.sandbox.must(0, "rm -f etcd-*.db");
    operator.follow("Save a snapshot", cast);
    let cluster = &mut operator.cluster;
    operator.variables.insert("SNAPSHOT", cluster.sandbox.must(0, "realpath etcd-*.db"));
    cluster.must(0, "put /kept/after-the-snapshot lost");
    for machine in MACHINES {
        cluster.power_off(machine);
        cluster.sandbox.must(machine, &format!("rm -r '{}'/*", cluster.data_dir));
    }
    cluster.power_on(0);
    operator.follow_with("Restore a snapshot", cast, |_, _| true)
}

fn every_procedure(distribution: &'static str, minor: u8, names: [&'static str; 3]) {
    let operator = &mut operator(distribution, minor, names);
    // The page has the members' first ids, so each member is removed once at most.
    for drill in [bring_back, free_space, replace, mend_corruption, end_split_brain] {
        drill(operator);
    }

    assert_eq!(refound(operator), Ok(()));
    let cluster = &mut operator.cluster;
    cluster.sandbox.must(2, &format!("ls '{}'/member.copy-*/snap/db", cluster.data_dir));
    // With the flag still set, this restart would leave it alone again.
    cluster.power_off(2);
    cluster.power_on(2);
    cluster.assert_whole();

    let revision =
        |cluster: &mut Cluster| cluster.status(0)["header"]["revision"].as_u64().unwrap();
    let before = revision(cluster);
    assert_eq!(restore(operator), Ok(()));
    operator.cluster.assert_whole();
    assert_eq!(revision(&mut operator.cluster) > before + 1000, minor == 5);
    assert_eq!(operator.untried(), [""; 0]);
    plans(operator, minor);
}

/// A maintenance window, a shrink and, where no installer is needed for it, the way back.
fn plans(operator: &mut Operator, minor: u8) {
    let distribution = operator.cluster.distribution;
    let version = operator.cluster.status(0)["version"].as_str().unwrap().to_owned();
    let three = operator.cluster.must(0, "member list -w json");
    let (preset, [all, fewer]) = match (distribution, minor) {
        ("etcd", 4) => (String::new(), ["3", "2"]),
        ("etcd", _) => (String::new(), ["three.json", "two.toml"]),
        _ => (format!("--set preset={distribution}"), ["three.json", "two.toml"]),
    };
    let mut follow = |goal: String| {
        let files = [("three.json", &*three), ("two.toml", "nodes = { a1 = {}, a2 = {} }")];
        operator.page =
            Page::of("plan", &format!("{goal} {preset} --set etcd-version={version}"), &files);
        operator.follow("Carry out the plan", Cast { concerned: &[2], working: 1 });
        assert_eq!(operator.untried(), [""; 0]);
        operator.cluster.must(1, "member list").lines().count()
    };
    assert_eq!(follow(format!("{all} --maintain a1,a3")), 3);
    assert_eq!(follow(format!("{all} --to {fewer}")), 2);
    if distribution == "etcd" {
        assert_eq!(follow(format!("{fewer} --to {all}")), 3);
        operator.cluster.assert_whole();
    }
}

macro_rules! on_real_etcd {
    ($($test:ident: $distribution:literal, $minor:literal, $names:ident;)*) => {$(
        #[test]
        #[ignore = "needs etcd 3.4, etcd 3.5, kubeadm and curl"]
        fn $test() {
            every_procedure($distribution, $minor, $names);
        }
    )*};
}

on_real_etcd! {
    etcd_3_4_with_nothing_known_and_odd_names: "etcd", 4, ODD_NAMES;
    etcd_3_5: "etcd", 5, NAMES;
    kubespray_3_4: "kubespray", 4, NAMES;
    kubespray_3_5: "kubespray", 5, NAMES;
    kubeadm_3_4: "kubeadm", 4, NAMES;
    kubeadm_3_5: "kubeadm", 5, NAMES;
}

#[test]
#[ignore = "needs etcd 3.4"]
fn a_restore_without_its_data_dir_fails_the_drill() {
    let operator = &mut operator("etcd", 4, NAMES);
    let lines = operator.page.text.lines().filter(|line| !line.starts_with("  --data-dir="));
    operator.page = Page::read(lines.collect::<Vec<_>>().join("\n"));
    let error = restore(operator).unwrap_err();
    assert!(error.contains("Restore it") && error.contains("No such file"), "{error}");
    assert!(operator.untried().iter().any(|block| block.contains("alarm disarm")));
}

#[test]
#[ignore = "needs etcd 3.4"]
fn without_the_rebuild_the_last_check_finds_that_the_members_differ() {
    // Any election saves the commit index, so the survivor dies first, and is given three chances.
    let attempt = |_| {
        let operator = &mut operator("etcd", 4, NAMES);
        // The write must wait for the survivor, or it could save the entry and its commit at once.
        operator.cluster.power_off(0);
        operator.cluster.write(2, "just-before-the-outage");
        operator.cluster.sandbox.must(2, "sleep 0.3");
        [2, 1].into_iter().for_each(|machine| operator.cluster.power_off(machine));
        operator.cluster.power_on(2);
        let is_skipped = |step: &str| step.contains("Choose") || step.contains("its own snapshot");
        let cast = Cast { concerned: &[2], working: 2 };
        operator.follow_with("Go on from one survivor", cast, |_, step| !is_skipped(step)).err()
    };
    let error = (0..3).find_map(attempt).expect("3.4 drops a write from a log that is forced");
    assert!(error.contains("cluster is whole") && error.contains("hashkv"), "{error}");
}
