use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::check::HYPERVISOR;
use crate::rehearse::column;
use crate::support::Folder;

/// A voter on each of three hosts.
const HOSTS: &str = "
nodes.cp1 = { site = 'dc', domains = ['pve1'] }
nodes.cp2 = { site = 'dc', domains = ['pve2'] }
nodes.cp3 = { site = 'dc', domains = ['pve3'] }
domains = { pve1.kind = 'host', pve2.kind = 'host', pve3.kind = 'host', pve4.kind = 'host' }
";

fn plan(folder: &Folder, arguments: &str, code: i32) -> Value {
    folder.run(&format!("plan {arguments} --seeds 1 --json")).exits(code).json()
}

#[test]
fn a_move_has_gates_a_hand_over_commands_and_a_way_back() {
    let folder = Folder::new();
    folder.run("plan 2+1 --to 1+1+1 --seeds 1 --out p.scenario --runbook p.md").exits(0).prints(&[
        "PLAN 4 steps, with no outage and no lost write",
        "the loss of: site a.",
        "add learner c1 in c ok 3+1L",
        "promote c1",
        "elect a1",
        "remove a2 ok 3 2",
        "member add --learner",
        "Back out: Remove c1",
        "endpoint health",
        "move-leader",
        "A removal cannot be undone",
    ]);
    let scenario = folder.read("p.scenario");
    assert!(
        !scenario.contains("\nwait") && scenario.contains("expect voters a1,b1,c1"),
        "{scenario}"
    );
    assert!(folder.read("p.md").contains("```sh"));
}

#[test]
fn the_order_is_the_one_with_the_fewest_fatal_failures() {
    // Adding first would put two of four voters on pve1, and removing first would leave only two.
    let target = HOSTS.replace("nodes.cp1", "nodes.new1").replace("nodes.cp2", "nodes.new2");
    let target = target.replace("['pve2']", "['pve4']");
    let folder = Folder::new().with("now.toml", HOSTS).with("to.toml", &target);
    let report = plan(&folder, "now.toml --to to.toml", 0);
    let steps = column(&report, "steps", "text");
    assert_eq!((&steps[0], &steps[3]), (&json!("add learner new2 in dc"), &json!("remove cp1")));
    let on_pve1 = column(&report, "steps", "fatal").to_string().matches("pve1").count();
    assert_eq!((on_pve1, &report["exposure"]), (0, &json!(["dc"])), "{steps}");
}

#[test]
fn five_voters_are_not_cut_to_three_on_the_way() {
    let target =
        "nodes = { a3.site = 'a', a4.site = 'a', a5.site = 'a', x.site = 'a', y.site = 'a' }";
    let report =
        plan(&Folder::new().with("to.toml", target), "5 --to to.toml --set etcd-version=3.6.11", 0);
    let quorums = column(&report, "steps", "quorum");
    assert!(quorums.as_array().unwrap().iter().all(|it| it.as_u64() >= Some(3)), "{quorums}");
}

#[test]
fn a_voter_that_never_started_goes_first() {
    let dead = HOSTS.replace("['pve3']", "['pve3'], started = false");
    let folder =
        Folder::new().with("now.toml", &dead).with("to.toml", &HOSTS.replace("cp3", "cp4"));
    assert_eq!(plan(&folder, "now.toml --to to.toml", 0)["steps"][0]["text"], "remove cp3");
}

#[test]
fn each_installer_joins_and_leaves_in_its_own_way() {
    for (preset, join, words) in [
        ("talos", "add member a2 in a", "reset --graceful=true"),
        ("kubeadm", "add member a2 in a", "kubeadm token create"),
        // kubespray would add a voter outright, and one of two is no quorum.
        ("kubespray", "add learner a2 in a", "member add --learner"),
    ] {
        let folder = Folder::new().with("to.toml", "nodes.a2.site = 'a'");
        let report = plan(&folder, &format!("1 --to to.toml --set preset={preset}"), 0);
        assert_eq!(report["steps"][0]["text"], join);
        assert!(report["runbook"].to_string().contains(words), "{preset}");
    }
}

#[test]
fn maintenance_takes_one_at_a_time_and_says_what_could_go_together() {
    let folder = Folder::new().with("c.toml", HOSTS);
    let report = plan(&folder, "c.toml --maintain PVE1,pve2 --maintain pve4", 0);
    let steps = ["elect cp3", "stop cp1", "fail pve1", "repair pve1", "start cp1", "stop cp2"];
    assert_eq!(column(&report, "steps", "text").as_array().unwrap()[..6], steps);
    assert_eq!(report["together"][0], json!({"name": "pve1", "with_any_one_of": ["pve4"]}));
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn where_every_order_stops_writes_it_says_why_and_what_would_help() {
    let folder = Folder::new().with("c.toml", HYPERVISOR);
    let ran = folder.run("plan c.toml --maintain cp3,hypervisor --seeds 1 --out p.scenario");
    let ran = ran.exits(1).fits_a_terminal().prints(&[
        "NO PLAN Every order stops writes: no quorum is left while host hypervisor is down.",
        "Take cp2 off host hypervisor",
        "OUTAGE",
    ]);
    assert!(!folder.path("p.scenario").exists() && !ran.stdout.contains("etcdctl"));

    let apart = "nodes = { x.site = 'x', y.site = 'y' }\nlinks.wan.between = ['x', 'y']";
    let report = plan(&Folder::new().with("to.toml", apart), "1 --to to.toml", 1);
    assert_eq!((&report["possible"], &report["runbook"]), (&json!(false), &Value::Null));
    assert!(report["remedy"].as_str().unwrap().starts_with("Link a to x"));
}

#[test]
fn an_order_that_fails_in_rehearsal_is_no_plan() {
    let ran = Folder::new().run("plan 1 --to 1+1 --seeds 1 --set rtt=3s");
    ran.exits(1).prints(&["NO PLAN The safest order fails in rehearsal"]);
}

#[test]
fn a_cluster_that_is_down_already_is_not_blamed_on_a_step() {
    let ran = Folder::new().run("plan 3 --to 4 --seeds 1 --set data=3GB");
    ran.exits(1).prints(&["fails its health check before any step", "space exceeded", "Mend that"]);
}

#[test]
fn a_member_list_that_contradicts_the_topology_is_not_passed_over() {
    let two = "a1, started, cp1, http://192.0.2.1:2380, http://192.0.2.1:2379, false\n\
               a2, started, cp2, http://192.0.2.2:2380, http://192.0.2.2:2379, false\n";
    let folder = Folder::new().with("c.toml", HOSTS).with("m.txt", two);
    let folder = folder.with("r.scenario", "cluster c.toml m.txt\nstop cp1\n");
    let difference = "cp3 is a member in c.toml, but not in the member list";
    folder.run("plan c.toml m.txt --maintain cp1").refuses(&[difference]);
    for command in ["rehearse r.scenario --seeds 1", "run r.scenario"] {
        assert!(folder.run(command).stderr.contains("cp3 is a member in"), "{command}");
    }
}

#[test]
fn the_targets_links_count() {
    let nodes = "nodes = { a1.site = 'a', b1.site = 'b', c1.site = 'c' }\n";
    let star = "links = { ab.between = ['a', 'b'], ac.between = ['a', 'c'] }\n";
    let carried =
        star.replace("ab.between = ['a', 'b']", "ab = { between = ['a', 'b'], domains = ['isp'] }");
    let carried = carried
        .replace("ac.between = ['a', 'c']", "ac = { between = ['a', 'c'], domains = ['isp'] }");
    let folder = Folder::new().with("star.toml", &format!("{nodes}{star}"));
    let folder = folder.with("isp.toml", &format!("{nodes}{carried}domains.isp.kind = 'carrier'"));
    assert!(plan(&folder, "star.toml --to isp.toml", 0)["exposure"].to_string().contains("isp"));
    let warning = &plan(&folder, "1+1+1 --to star.toml", 0)["warnings"][0];
    assert_eq!(warning["code"], "kept-links");
    assert!(warning["message"].as_str().unwrap().ends_with("the loss of site a"), "{warning}");
}

#[test]
fn a_learner_is_asked_before_it_is_promoted_and_each_stop_has_its_hand_over() {
    let four = format!("{HOSTS}nodes.cp4.site = 'dc'\n");
    let learner = format!("{four}nodes.cp4.roles = ['learner']\n");
    let folder = Folder::new().with("now.toml", &learner).with("to.toml", &four);
    folder.run("plan now.toml --to to.toml --seeds 1").prints(&["The status shows cp4"]);
    let runbook = plan(&folder, "now.toml --maintain cp1,cp3", 0)["runbook"].to_string();
    assert_eq!(runbook.matches("Move the leadership to cp2").count(), 2);
}

#[test]
fn nothing_to_do_is_a_plan() {
    Folder::new().run("plan 3 --to 3 --seeds 1").exits(0).prints(&["There is nothing to do"]);
}

#[test]
fn a_senseless_or_oversized_goal_is_refused() {
    let folder = Folder::new()
        .with("none.toml", "nodes.w.roles = ['worker']")
        .with("hosts.toml", HOSTS)
        .with("off.toml", &HOSTS.replace(", domains = ['pve2']", ""))
        .with("moved.toml", "nodes.a1.site = 'b'")
        .with("two.toml", "nodes = { a1 = {}, x.roles = ['learner'], y.roles = ['learner'] }");
    for (arguments, says) in [
        ("3 --to none.toml", "no voters"),
        ("3 --to moved.toml", "different sites"),
        ("hosts.toml --to off.toml", "different domains"),
        ("3 --to 16", "over the limit of 15"),
        ("15 --to 1+14", "voters that join or leave"),
        ("1 --to two.toml", "is unknown"),
        ("3 --maintain a9", "unknown node, domain, site or link `a9`"),
        ("3 --maintain ,", "names nothing"),
        ("3", "--to"),
        ("3 --to 5 --maintain a1", "cannot be used with"),
        ("3 --to moved.toml --out moved.toml", "one of the inputs"),
    ] {
        folder.run(&format!("plan {arguments}")).refuses(&[says]);
    }
}

/// Six machines in three sites, each of which is out of the cluster, a voter or a learner.
fn topology(roles: &[u8]) -> (String, [Vec<String>; 2]) {
    let (mut text, mut members) =
        (String::from("domains.shared.kind = 'host'\n"), [vec![], vec![]]);
    for (number, role) in roles.iter().enumerate() {
        let is_learner = *role == 5 && members[1].is_empty() && !members[0].is_empty();
        if *role > 2 || number == 5 && members[0].is_empty() {
            let (site, role) =
                (["a", "b", "c"][number % 3], if is_learner { "learner" } else { "voter" });
            let domains = if number % 3 == 0 { "['shared']" } else { "[]" };
            text += &format!(
                "nodes.m{number} = {{ site = '{site}', roles = ['{role}'], domains = {domains} }}\n"
            );
            members[usize::from(is_learner)].push(format!("m{number}"));
        }
    }
    (text, members)
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(5, |asked| asked.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 10,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_plan_passes_on_fresh_seeds_and_ends_at_its_target(
        from in vec(0..6_u8, 6),
        to in vec(0..6_u8, 6),
        version in proptest::sample::select(&["3.4.23", "3.5.16", "3.6.11"][..]),
        seed in 10..1000_u32,
    ) {
        let (target, [voters, learners]) = topology(&to);
        let folder = Folder::new().with("from.toml", &topology(&from).0).with("to.toml", &target);
        plan(&folder, &format!("from.toml --to to.toml --set etcd-version={version} --out p.scenario"), 0);
        let report = folder.run(&format!("rehearse p.scenario --json --seed {seed} --seeds 1")).exits(0).json();
        let last = report["steps"].as_array().unwrap().last().unwrap();
        prop_assert_eq!([&last["voters"], &last["learners"]], [&json!(voters), &json!(learners)]);
    }
}
