//! `compare` and `run --engine etcd`. The ignored tests need etcd; `.ci/etcd` runs them.

use crate::support::{Folder, NO_QUORUM, Ran, VPN_CUT};

const API: &str = "cluster 3\nexpect api up from a within 5s\n";
const STALL: &str = "cluster 3\ndisk leader stall\nexpect writes commit via follower within 9s\n";

#[test]
fn without_etcd_it_says_what_to_install() {
    let folder = Folder::new().with("vpn.scenario", VPN_CUT);
    let advice = if cfg!(target_os = "linux") { "apt-get install etcd-server" } else { "Linux" };
    for command in ["compare vpn.scenario", "run vpn.scenario --engine etcd"] {
        Ran::from(folder.command(command).env("PATH", folder.path("."))).refuses(&[advice]);
        folder.run(&format!("{command} --etcd ./missing")).refuses(&[advice]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_is_not_etcd_is_refused() {
    let folder = Folder::new().with("vpn.scenario", VPN_CUT);
    folder.run("compare vpn.scenario --etcd true").refuses(&["does not say that it is etcd"]);
}

#[test]
fn the_simulator_takes_no_etcd_program() {
    let folder = Folder::new().with("vpn.scenario", VPN_CUT);
    folder.run("run vpn.scenario --engine sim --etcd etcd").refuses(&["--engine sim runs none"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_does_not_start_outside_its_namespace() {
    Folder::new().run("etcd-sandbox").refuses(&["only for quorumlab's own use"]);
}

#[test]
#[ignore = "needs etcd"]
fn what_etcd_cannot_run_is_skipped_and_does_not_pass() {
    let folder = Folder::new()
        .with("api.scenario", API)
        .with("hours.scenario", "cluster 3\nwait 120m\nexpect elections = 0\n")
        .with("openraft.scenario", "cluster 3\nset behaviour openraft\nexpect elections = 0\n")
        .with("stall.scenario", STALL);
    let reasons =
        ["kubernetes-server", "120 minutes", "plain openraft", "line 2 needs a disk fault"];
    let ran = folder.run("compare . --kubernetes .");
    ran.exits(1).prints(&reasons).prints(&["0 agree, 0 differ, 4 skipped"]);
    let report = folder.run("run stall.scenario --engine etcd --json").exits(1).json();
    assert_eq!(report["scenarios"][0]["passed"], false);
    assert_eq!(report["scenarios"][0]["skipped"], reasons[3]);
}

#[test]
#[ignore = "needs etcd"]
fn failing_alike_is_agreement_and_a_disagreement_exits_1() {
    let folder = Folder::new().with("no-quorum.scenario", NO_QUORUM).with(
        "quota.scenario",
        // An empty etcd database is already larger than this; the simulator counts only the data.
        "cluster 1\nset quota 4KB\nset writes 0/s\nput k v via a1\nwait 1s\nexpect elections = 0\n",
    );
    let ran = folder.run("compare .").exits(1);
    // A command to copy is never wrapped.
    assert!(ran.stdout.lines().all(|line| line.len() <= 100 || line.contains("quorumlab run")));
    ran.prints(&[
        "AGREE",
        "fails on both",
        "DIFFER",
        "passes in the simulator, fails on etcd",
        "database space exceeded",
        "1 agree, 1 differ",
    ]);
}

#[test]
#[ignore = "needs etcd"]
fn a_cluster_can_begin_with_a_learner_and_serve_a_linearizable_history() {
    let scenario = "cluster inline\n[nodes.a1]\n[nodes.a2]\nroles = [\"learner\"]\nend\n\
        set shared-requests 50/s\nexpect learners a2\npromote a2\nexpect voters a1,a2\n\
        put k v via a1\nget k via a1\nexpect value v\nexpect converged within 20s\n";
    let report = Folder::new().with("l.scenario", scenario).run("compare . --json").exits(0).json();
    let compared = &report["scenarios"][0];
    assert_eq!(compared["etcd"]["passed"], true);
    assert!(compared["expectations"][3]["etcd"]["elapsed_ms"]["median"].is_number());
}

#[test]
#[ignore = "needs etcd"]
fn etcd_is_asked_for_the_writes_that_it_acknowledged() {
    let two_copies = "cluster 3\nset writes 0/s\nelect a1\nput early 1 via a3\nisolate a3\n\
                      put late 2 via a1\nwait 1s\nexpect lost-writes = 0\n";
    let folder = Folder::new()
        .with("1.scenario", &format!("{two_copies}power-off a1,a2\nexpect lost-writes = 0\n"))
        .with(
            "2.scenario",
            &format!("{two_copies}wipe a1,a2\nheal\nwait 8s\nexpect lost-writes = 1\n"),
        );
    folder.run("run . --engine etcd --jobs 2").exits(0).prints(&[
        "2 writes acknowledged, all found among a1, a2",
        "2 writes acknowledged, 1 on no remaining disk",
    ]);
}

#[test]
#[ignore = "needs etcd"]
fn a_member_that_missed_the_last_write_is_not_caught_up_on_etcd() {
    let scenario = "cluster 3\nset writes 0/s\nelect a1\nisolate a3\nput k v via a1\n\
                    expect caught-up a3 within 1s\n";
    let ran = Folder::new().with("x.scenario", scenario).run("run x.scenario --engine etcd");
    ran.exits(1).prints(&["FAILED line 6", "needs entry"]);
}

#[test]
fn cases_stand_in_for_paths_and_only_they_are_saved() {
    let folder = Folder::new().with("vpn.scenario", VPN_CUT);
    folder.run("compare").refuses(&["PATH"]);
    folder.run("compare --cases 0").refuses(&["--cases"]);
    folder.run("compare vpn.scenario --save found").refuses(&["--cases"]);
    folder.run("compare --cases 2 --seed 18446744073709551615").refuses(&["past the last"]);
    folder.run("compare --cases 1 --save vpn.scenario").refuses(&["cannot write vpn.scenario"]);
}

#[test]
#[ignore = "needs etcd"]
fn only_a_log_that_was_asked_to_be_long_is_skipped() {
    let scenario = |set| format!("cluster 1\n{set}\nexpect writes commit via a1 within 5s\n");
    let folder = Folder::new()
        .with("long.scenario", &scenario("set log-index 10000000"))
        .with("usual.scenario", &scenario(""));
    folder.run("compare .").exits(0).prints(&["needs a long log", "1 agree, 0 differ, 1 skipped"]);
    folder.run("run long.scenario --engine etcd --set log-index=0").exits(0).prints(&["young"]);
}

#[test]
#[ignore = "needs etcd"]
fn a_generated_case_that_keeps_differing_is_saved_and_passes_in_the_simulator() {
    let folder = Folder::new();
    // An empty etcd database is already over this quota, so no write commits there.
    let ran = folder.run("compare --cases 1 --seed 3 --save found --set quota=12KB --json");
    let report = ran.exits(1).json();
    assert_eq!(report["agreement"], 0.0);
    let compared = &report["scenarios"][0];
    assert_eq!(compared["attempts"], 2);
    assert_eq!(compared["case"]["scenario"], folder.read("found/case-3.scenario"));
    folder.run("run found").exits(0);
}

#[test]
#[ignore = "needs etcd"]
fn three_plans_lose_no_write_on_etcd_and_pause_for_less_than_an_election() {
    let folder = Folder::new();
    for (number, goal) in ["2+1 --to 1+1+1", "3 --to 1", "2+1 --maintain a1,b"].iter().enumerate() {
        let file = format!("{number}.scenario");
        folder.run(&format!("plan {goal} --seeds 1 --out {file}")).exits(0);
        let scenario = folder.read(&file);
        assert!(
            scenario.ends_with("expect lost-writes = 0\nexpect write-gap <= 2s\n"),
            "{scenario}"
        );
    }
    folder
        .run("compare . --jobs 3 --sim-seeds 2 --best-of 3")
        .exits(0)
        .prints(&["passes on both"; 3]);
}
