use serde_json::{Value, json};

use crate::support::Folder;

pub const HYPERVISOR: &str = include_str!("../../scenarios/topologies/vpn-shared-hypervisor.toml");
const EXTERNAL: &str = include_str!("../../scenarios/topologies/external-etcd.toml");
pub const INVENTORY: &str = "[kube_control_plane]\ncp[1:3]\n[etcd]\ncp[1:3]\n";

/// Three sites in a row, so that the outer two talk through the middle one.
const CHAIN: &str = r#"
nodes = { w1 = { site = "west" }, m1 = { site = "middle" }, e1 = { site = "east" } }
links.left.between = ["west", "middle"]
links.right.between = ["middle", "east"]
"#;

pub fn check(topology: &str, flags: &str) -> Value {
    let folder = Folder::new().with("cluster.toml", topology);
    folder.run(&format!("check cluster.toml --json --seeds 2 {flags}")).exits(0).json()
}

pub fn shorthand(arguments: &str) -> Value {
    Folder::new().run(&format!("check {arguments} --json --seeds 2")).exits(0).json()
}

fn entries<'a>(report: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    report[key].as_array().unwrap().iter()
}

#[track_caller]
pub fn failure<'a>(report: &'a Value, kind: &str, name: &str) -> &'a Value {
    entries(report, "failures").find(|it| it["kind"] == kind && it["name"] == name).unwrap()
}

pub fn codes(report: &Value) -> Vec<&str> {
    entries(report, "warnings").map(|it| it["code"].as_str().unwrap()).collect()
}

#[test]
fn two_and_one_survives_the_small_site_and_the_link_but_not_the_large_site() {
    let report = shorthand("2+1");
    assert_eq!((&report["quorum"], &report["tolerated_failures"]), (&json!(2), &json!(1)));
    assert_eq!(entries(&report, "failures").count(), 6);
    assert!(entries(&report, "failures").all(|it| it["disagrees"] == false));
    assert_eq!(codes(&report), ["two-sites"]);
    assert_eq!(failure(&report, "site", "b")["writable"], json!(["a1", "a2"]));

    let large = failure(&report, "site", "a");
    assert_eq!((&large["writable"], &large["outage_ms"]), (&json!([]), &Value::Null));
    assert_eq!((&large["voters_left"], &large["api_from"]), (&json!(1), &json!([])));
    assert_eq!(large["sides"][0]["stale_readable"], json!(["b1"]));
    assert_eq!(large["sides"][0]["readable"], json!([]));

    let link = failure(&report, "link", "a-b");
    assert_eq!((&link["writable"], &link["api_from"]), (&json!(["a1", "a2"]), &json!(["a"])));
    let (near, far) = (&link["sides"][0], &link["sides"][1]);
    assert_eq!((&near["leader_side"], &far["leader_side"]), (&json!("a"), &json!("b")));
    assert!(near["outage_ms"]["max"].as_f64() < Some(100.0));
    assert!(far["step_down_ms"]["min"].as_f64() > Some(800.0));
    assert_eq!(link["outage_ms"], far["outage_ms"]);
    // Only a leader's loss costs an election.
    let members = entries(&report, "failures").filter(|it| it["kind"] == "member");
    members.for_each(|it| assert!(it["outage_ms"]["min"].as_f64() > Some(800.0), "{it}"));
}

#[test]
fn the_report_gives_the_verdict_then_the_evidence_then_what_to_change() {
    Folder::new().run("check 2+1 --seeds 2").exits(0).fits_a_terminal().prints(&[
        "Writes stop after 1 of 6 single failures: site a.",
        "site a: voters a1, a2",
        "writes commit after worst API from API unsteady",
        "site a fails 1 of 3 STOP",
        "site b fails 2 of 3 in a",
        "link a-b in b 2 of 3 only in a",
        "2 of 3 with site a.",
        "Writes commit without b, and stop without a.",
        "leader in b: it steps down after",
        "Without site a: in b, stale reads only; no API",
        "[two-sites]",
        "move a2 to new-site. Writes then survive site a.",
        "behaviour etcd",
        "20 ms round trip between sites",
        "ingress, CNI and volumes are not modelled",
    ]);
}

#[test]
fn a_domain_takes_down_what_is_within_it() {
    let report = check(HYPERVISOR, "");
    for (kind, name) in [("host", "hypervisor"), ("power", "office-ups")] {
        assert_eq!(failure(&report, kind, name)["survives"], false);
    }
    assert_eq!(failure(&report, "vpn", "vpn-gateway")["writable"], json!(["cp1", "cp2"]));
    assert!(codes(&report).contains(&"majority-in-one-domain"));
    assert_eq!(
        report["suggestions"][0]["changes"],
        json!(["take cp2 off host hypervisor and power office-ups"])
    );
    assert_eq!(
        report["suggestions"][0]["still_fatal"],
        json!([{"kind": "site", "name": "office"}])
    );
    assert_eq!(report["suggestions"][1]["still_fatal"], json!([]));
}

#[test]
fn a_switch_or_an_array_stops_writes_only_under_a_majority() {
    for kind in ["switch", "storage"] {
        let topology = format!(
            r#"
            nodes.n1 = {{ site = "dc", domains = ["big"] }}
            nodes.n2 = {{ site = "dc", domains = ["big"] }}
            nodes.n3 = {{ site = "dc", domains = ["small"] }}
            domains = {{ big.kind = "{kind}", small.kind = "{kind}" }}
            "#
        );
        let report = check(&topology, "");
        assert_eq!(failure(&report, kind, "big")["writable"], json!([]), "{kind}");
        let small = failure(&report, kind, "small");
        assert_eq!(small["writable"], json!(["n1", "n2"]), "{kind}");
        assert!(small["outage_ms"]["min"].as_f64() > Some(800.0), "{small}");
    }
}

#[test]
fn a_site_that_carries_the_others_traffic_is_fatal_until_they_have_a_link() {
    let report = check(CHAIN, "");
    assert_eq!(failure(&report, "site", "middle")["survives"], false);
    assert_eq!(report["suggestions"][0]["changes"], json!(["link east directly to west"]));
}

#[test]
fn a_quorum_is_not_service() {
    let report = check(EXTERNAL, "");
    let main = failure(&report, "site", "main");
    assert_eq!((&main["survives"], &main["api_from"]), (&json!(true), &json!([])));
    assert_eq!(failure(&report, "site", "standby")["api_from"], json!(["main", "witness"]));
    assert_eq!(codes(&report), ["api-lost-with-quorum"]);
}

/// Claim M6.
#[test]
fn workers_do_not_touch_the_quorum() {
    let worker = |n| format!("[nodes.w{n}]\nsite = \"colo\"\nroles = [\"worker\"]\n");
    let (few, many) = (
        check(HYPERVISOR, ""),
        check(
            &((0..300).map(worker).collect::<String>()
                + &HYPERVISOR.replace("[settings]\npreset = \"kubeadm\"", "")),
            "",
        ),
    );
    assert_eq!((&few["workers"], &many["workers"]), (&json!(2), &json!(302)));
    for key in ["quorum", "tolerated_failures", "failures", "simulated_ms"] {
        assert_eq!(few[key], many[key], "{key}");
    }
    assert!(codes(&many).contains(&"stacked-large-cluster"));
    assert!(!codes(&few).contains(&"stacked-large-cluster"));
}

#[test]
fn domains_that_hold_only_workers_share_one_scenario() {
    let with_hosts = |hosts| {
        let host = |n| {
            format!(
                "nodes.w{n} = {{ roles = [\"worker\"], domains = [\"h{n}\"] }}\n\
                 domains.h{n}.kind = \"host\"\n"
            )
        };
        check(&((0..hosts).map(host).collect::<String>() + "nodes.cp = {}"), "")
    };
    let (one, many) = (with_hosts(1), with_hosts(50));
    assert_eq!(failure(&many, "host", "h49")["writable"], json!(["cp"]));
    assert_eq!(one["runs"], many["runs"]);
}

#[test]
fn unknown_placement_gets_no_verdict_on_sites() {
    let folder = Folder::new().with("hosts.ini", INVENTORY);
    let report = folder.run("check hosts.ini --site office=cp1 --seeds 1 --json").exits(0).json();
    assert!(entries(&report, "failures").all(|it| it["kind"] == "member"));
    assert_eq!(codes(&report), ["unknown-placement"]);
    assert_eq!(report["suggestions"], json!([]));

    let report = folder.run("check hosts.ini --seeds 1 --json").exits(0).json();
    let member = failure(&report, "member", "cp1");
    assert_eq!((&member["api_up"], &member["api_from"]), (&json!(true), &Value::Null));
}

#[test]
fn each_warning_has_its_cause() {
    assert_eq!(codes(&shorthand("1")), ["single-voter"]);
    let large = Folder::new().run("check 8 --seeds 1 --json").exits(0).json();
    assert_eq!(codes(&large), ["even-voters", "too-many-voters"]);
    assert_eq!(codes(&shorthand("3+1+1")), ["majority-in-one-site"]);
    assert_eq!(codes(&shorthand("3 --set quota=9GiB")), ["large-quota"]);
    assert_eq!(codes(&shorthand("1+1+1 --set rtt=150ms")), ["timeouts-too-tight"]);

    let folder = Folder::new().with("hosts.ini", INVENTORY);
    assert!(codes(&folder.run("check 3 hosts.ini --seeds 1 --json").json()).contains(&"drift"));
}

#[test]
fn a_voter_that_never_started_has_used_up_the_tolerance() {
    let report =
        check("nodes = { a.site = 'dc', b.site = 'dc', c = { site = 'dc', started = false } }", "");
    assert_eq!(report["tolerated_failures"], 0);
    assert_eq!(codes(&report), ["unstarted-member"]);
    assert_eq!(failure(&report, "member", "a")["survives"], false);
    assert_eq!(report["suggestions"][0]["changes"], json!(["start c"]));
}

#[test]
fn a_run_that_disagrees_with_the_arithmetic_is_flagged_and_gets_no_untested_advice() {
    let ran = Folder::new().run("check 2+1 --seeds 1 --set rtt=8s").exits(0);
    let ran = ran.prints(&["STOP (!)", "member a1 leaves a quorum by arithmetic"]);
    assert!(!ran.stdout.contains("smallest changes"), "{}", ran.stdout);
}

#[test]
fn depth_two_tries_pairs() {
    let report = shorthand("3 --depth 2");
    assert_eq!(failure(&report, "member+member", "a1+a3")["survives"], false);
    Folder::new().run("check 5 --depth 2 --require member --seeds 1").exits(0);
    Folder::new().run("check 3 --depth 2 --require member --seeds 1").exits(1);
    Folder::new().run("check 30 --depth 4").refuses(&["over 2000 combinations"]);
}

#[test]
fn the_result_does_not_depend_on_the_jobs() {
    assert_eq!(shorthand("2+1 --jobs 1"), shorthand("2+1 --jobs 3"));
}
