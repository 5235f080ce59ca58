use serde_json::json;

use crate::support::{Folder, NO_QUORUM, VPN_CUT};

#[test]
fn a_pass_shows_each_expectation_with_its_spread_and_what_was_assumed() {
    let ran = Folder::new().with("vpn.scenario", VPN_CUT).run("run vpn.scenario --seeds 3");
    let ran = ran.exits(0).fits_a_terminal().prints(&[
        "PASS vpn.scenario",
        "3 seeds",
        "steps-down b1",
        "median",
        "converged",
        "behaviour etcd",
        "20 ms",
    ]);
    assert_eq!(ran.stderr, "");
}

#[test]
fn one_seed_is_told_as_a_timeline() {
    let text = VPN_CUT.to_owned() + "add learner b2 in b\nexpect learners b2\n";
    let text = text.replace("add learner", "wait 6s\nadd learner");
    let ran = Folder::new().with("x.scenario", &text).run("run x.scenario --seeds 1").exits(0);
    ran.fits_a_terminal()
        .prints(&["0.000 s > elect b1", "# The tunnel drops.", "> cut a b", "b1 steps down"])
        .prints(&["> cut a b", "becomes leader", "the first write commits, via a", "> heal"])
        .prints(&["> heal", "b1 discards", "> add learner b2 in b", "learners b2"]);
}

#[test]
fn a_failure_shows_the_line_what_led_up_to_it_and_a_command_that_replays_it() {
    let folder = Folder::new().with("it's down.scenario", NO_QUORUM);
    let ran = folder.run("run . --seed 7 --seeds 2 --set 'rtt=35ms'").exits(1).fits_a_terminal();
    let ran = ran.prints(&["FAIL", "down.scenario:3", "^^^", "> power-off a", "loses power"]);
    let (_, replay) = ran.stdout.split_once("  quorumlab ").unwrap();
    let replay = replay.lines().next().unwrap();
    let report = folder.run(&format!("{replay} --json")).exits(1).json();
    assert_eq!(report["scenarios"][0]["failed_seeds"], json!([7]));
    assert!(report["scenarios"][0]["assumptions"].to_string().contains("35 ms"), "{report}");
}

#[test]
fn a_false_expectation_of_each_kind_exits_1() {
    for steps in [
        "elect a1\nexpect leader in b within 2s",
        "expect no-leader in all for 1s",
        "elect a1\nexpect steps-down a1 within 2s",
        "power-off a\nexpect writes commit via b within 2s",
        "cut a b\nexpect writes commit via b for 1s",
        "expect writes fail via a for 1s",
        "power-off a\nexpect reads succeed via b within 2s",
        "cut a b\nexpect reads succeed via b for 1s",
        "expect reads fail via a for 1s",
        "freeze b\nexpect stale-reads succeed via b within 1s",
        "cut a b\nexpect stale-reads fail via b for 1s",
        "power-off a\nexpect api up from b within 2s",
        "expect api down from a for 1s",
        "elect a1\ncut a b\nput k v via a1\nexpect caught-up b1 within 2s",
        "cut a b\nexpect converged within 3s",
        "expect voters a1,a2",
        "expect learners b1",
        "put k v via a1\nget k via b1\nexpect value w",
        "put k v via a1\nexpect refused",
        "power-off a\nput k v via b1\nexpect refused \"no such text\"",
        "wait 1s\nexpect elections > 0",
        "wait 2s\nexpect write-latency via b < 1ms",
        "wait 2s\nexpect write-success via a < 50%",
        "wait 1s\nexpect lost-writes > 0",
        "wait 1s\nexpect writable-clusters = 2",
    ] {
        let folder = Folder::new().with("x.scenario", &format!("cluster 2+1\n{steps}\n"));
        let ran = folder.run("run x.scenario --seeds 1 --json");
        assert_eq!(ran.code, Some(1), "{steps}\n{ran:?}");
        let expectation = &ran.json()["scenarios"][0]["expectations"][0];
        assert_eq!(expectation["line"], steps.lines().count() + 1, "{steps}");
        assert_eq!(expectation["passed"], false, "{steps}");
    }
}

#[test]
fn a_refused_step_fails_and_what_it_kept_from_running_does_not_pass() {
    let text = "cluster 2+1\npower-off a\nput k v via b1\nexpect no-leader in b for 1s\n";
    let folder = Folder::new().with("x.scenario", text);
    folder.run("run x.scenario --seeds 2").exits(1).prints(&[
        "not run",
        "x.scenario:3",
        "timed out",
    ]);
    let report = folder.run("run x.scenario --seeds 2 --json").exits(1).json();
    assert_eq!(report["scenarios"][0]["expectations"][0]["passed"], false);
}

#[test]
fn a_broken_invariant_exits_3_even_beside_a_failure() {
    let text = "cluster 3\nset defect early-flush\nset fsync 50ms\nwait 2s\nexpect elections = 0\n";
    let folder = Folder::new().with("a.scenario", NO_QUORUM).with(
        "b.scenario",
        &text.replace("wait 2s", "put k v via leader\npower-off all\npower-on all\nwait 5s"),
    );
    folder.run("run . --seeds 5").exits(3).fits_a_terminal().prints(&["BROKEN", "invariant"]);
    let report = folder.run("run b.scenario --seeds 5 --json").exits(3).json();
    let violation = &report["scenarios"][0]["violations"][0];
    assert!(violation["invariant"].is_string() && violation["seed"].is_u64(), "{report}");
}

#[test]
fn json_has_the_documented_keys() {
    let folder = Folder::new().with("x.scenario", VPN_CUT);
    let report = folder.run("run x.scenario --seeds 4 --json").exits(0).json();
    let scenario = &report["scenarios"][0];
    for (key, value) in [
        ("file", json!("x.scenario")),
        ("passed", json!(true)),
        ("seeds", json!(4)),
        ("failed_seeds", json!([])),
        ("violations", json!([])),
        ("behaviour", json!("etcd")),
    ] {
        assert_eq!(scenario[key], value, "{key}");
    }
    assert!(scenario["simulated_ms"].as_f64().unwrap() > 4.0 * 5000.0);
    let steps_down = &scenario["expectations"][0];
    assert_eq!((&steps_down["line"], &steps_down["passed"]), (&json!(5), &json!(true)));
    let spread =
        ["min", "median", "p99", "max"].map(|key| steps_down["elapsed_ms"][key].as_f64().unwrap());
    assert!(spread.is_sorted() && 900.0 < spread[0] && spread[3] <= 2200.0, "{spread:?}");
}

#[test]
fn a_folder_runs_each_file_once_and_ends_with_the_failures_and_a_tally() {
    let folder = Folder::new()
        .with("s/b/deep.scenario", VPN_CUT)
        .with("s/a.scenario", NO_QUORUM)
        .with("s/notes.txt", "not a scenario");
    let ran = folder.run("run s s/a.scenario --seeds 2").exits(1).fits_a_terminal();
    ran.prints(&["FAIL s/a.scenario", "PASS s/b/deep.scenario", "behaviour etcd", "steps-down b1"])
        .prints(&["steps-down b1", "s/a.scenario:3", "2 ms fsync", "1 passed, 1 failed"]);
}

#[test]
fn a_flag_beats_the_scenario_and_a_pinned_seed_runs_alone() {
    let text = VPN_CUT.replace("elect b1", "set behaviour openraft\nset seed 9\nelect b1");
    let folder = Folder::new().with("x.scenario", &text);
    let report = folder.run("run x.scenario --json").exits(1).json();
    assert_eq!(report["scenarios"][0]["failed_seeds"], json!([9]));
    folder.run("run x.scenario --set behaviour=etcd").exits(0).prints(&["seed 9"]);
}

#[test]
fn values_that_would_fill_the_memory_end_the_run() {
    let text = "cluster 5\nset value-size 1MB\nset writes 10000/s\nwait 1m\nexpect elections = 0\n";
    let ran = Folder::new().with("big.scenario", text).run("run big.scenario --seeds 1");
    ran.refuses(&["over the limit of 1GiB", "value-size"]);
}
