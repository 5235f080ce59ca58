use serde_json::{Value, json};

use crate::support::{Folder, Ran};

fn rehearse(runbook: &str, flags: &str) -> Ran {
    Folder::new().with("x.scenario", runbook).run(&format!("rehearse x.scenario {flags}"))
}

/// One key of each entry of a list.
pub fn column(report: &Value, list: &str, key: &str) -> Value {
    report[list].as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

const REPLACE_DEAD: &str = "\
cluster 1+1+1
power-off c1
wait 8s
remove c1
add member c2 in c
";

#[test]
fn replacing_a_dead_member_is_ok_and_shows_when_there_is_no_margin() {
    let report = rehearse(REPLACE_DEAD, "--json").exits(0).json();
    assert_eq!((&report["seeds"], &report["warnings"]), (&json!(3), &json!([])));
    assert_eq!(column(&report, "steps", "line"), json!([2, 3, 4, 5]));
    assert_eq!(column(&report, "steps", "outcome"), json!(["ok", "ok", "ok", "ok"]));
    let bare = json!(["a1", "b1", "a", "b", "a-b"]);
    assert_eq!(column(&report, "steps", "fatal"), json!([bare, bare, bare, []]));
    assert_eq!(report["steps"][2]["voters"], json!(["a1", "b1"]));
    assert_eq!(report["steps"][3]["voters"], json!(["a1", "b1", "c2"]));
}

#[test]
fn the_table_fits_a_terminal_and_says_what_it_rests_on() {
    rehearse(REPLACE_DEAD, "--seeds 1").exits(0).fits_a_terminal().prints(&[
        "PASS x.scenario",
        "4 remove c1 ok 2 2",
        "a1, b1, site a",
        "5 add member c2 in c ok 3 2",
        "none",
        "behaviour etcd",
        "20 ms",
    ]);
}

#[test]
fn a_handover_leaves_a_shorter_gap_than_a_power_cut() {
    let gap = |verb| {
        let report = rehearse(&format!("cluster 3\n{verb} leader\n"), "--json --seeds 1").json();
        report["steps"][0]["outage_ms"]["max"].as_f64().unwrap()
    };
    assert!(gap("stop") < 500.0 && gap("power-off") > 800.0);
}

#[test]
fn it_goes_on_past_a_refusal_and_warns_that_only_the_strict_check_refused() {
    let runbook = "cluster 3\npower-off a3\nwait 8s\nadd voter a4 in a broken\nremove a3\n";
    let flags = "--seeds 1 --set detect-dead=5s --set etcd-version=3.6.11";
    let report = rehearse(runbook, &format!("--json {flags}")).exits(1).json();
    assert_eq!(column(&report, "steps", "outcome"), json!(["ok", "ok", "refused", "ok"]));
    assert!(report["steps"][2]["error"].as_str().unwrap().contains("unhealthy cluster"));
    assert_eq!(column(&report, "warnings", "line"), json!([4]));
    assert_eq!(column(&report, "warnings", "code"), json!(["blind-window"]));

    let foreseen = runbook.replace("broken\n", "\nexpect refused\n");
    let ran = rehearse(&foreseen, flags).exits(0).fits_a_terminal();
    ran.prints(&["1 warning", "blind window", "and writes stop. Remove"]);
    // On 3.4 a sound joiner soon gets past the silent peer.
    let ran = rehearse(&foreseen, "--seeds 1 --set etcd-version=3.4.23").exits(0);
    ran.prints(&["1 warning", "blind window", "if the new member fails to start"]);

    let report = rehearse(runbook, "--json --seeds 1 --set strict-reconfig=off").exits(1).json();
    assert_eq!(column(&report, "steps", "outcome"), json!(["ok", "ok", "outage", "refused"]));
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn a_refusal_that_needs_no_death_to_be_noticed_has_no_blind_window() {
    let runbook = "cluster 3\nadd voter a4 in a broken\nwait 6s\nremove a3\nremove a2\n";
    let runbook = runbook.replace("cluster 3", "cluster 3\nelect a1");
    let report = rehearse(&runbook, "--json --seeds 1").exits(1).json();
    assert_eq!(report["steps"][4]["outcome"], "refused");
    let last = report["warnings"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["line"], &last["code"]), (&json!(6), &json!("strict-check-only")));
}

#[test]
fn removing_a_live_member_is_tried_just_after_another_has_died() {
    let ran = rehearse("cluster 3\nelect a1\nremove a3\n", "--seeds 1").exits(0);
    ran.prints(&["warning: [blind-window] line 3: if", "a2 dies just before", "blind window"]);
    let report = rehearse("cluster 5\nremove follower\n", "--json --seeds 1").exits(0).json();
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn an_outage_and_a_loss_fail_unless_the_runbook_expects_them() {
    let runbook = |outage: &str, loss: &str| {
        format!(
            "cluster 2+1\nelect a1\ncut a b\nput k v via a1\npower-off a\nwait 1s\n{outage}\n\
             force-new-cluster b1\nexpect writes commit via b within 10s\n{loss}\n"
        )
    };
    let (outage, loss) = ("expect writes fail via b for 1s", "expect lost-writes > 0");
    for (outage, loss, passed) in
        [("", "", [false, false]), (outage, "", [true, false]), (outage, loss, [true, true])]
    {
        let ran = rehearse(&runbook(outage, loss), "--json --seeds 1");
        let report = ran.exits(i32::from(!passed[1])).json();
        let outcomes = json!(["ok", "ok", "ok", "outage", "outage", "data-loss"]);
        assert_eq!(column(&report, "steps", "outcome"), outcomes);
        assert_eq!([3, 5].map(|row| report["steps"][row]["passed"] == true), passed);
        assert!(report["steps"][5]["lost_writes"].as_u64() >= Some(1));
    }
}

#[test]
fn a_cluster_with_no_power_is_an_outage_even_without_background_writes() {
    let runbook = "cluster 1\nset writes 0/s\npower-off all\npower-on all\n";
    let report = rehearse(runbook, "--json --seeds 1").exits(1).json();
    assert_eq!(column(&report, "steps", "outcome"), json!(["outage", "ok"]));
}

#[test]
fn forcing_a_new_cluster_beside_a_live_one_is_a_split_brain() {
    let runbook = "cluster 2+1\nelect a1\ncut a b\nforce-new-cluster b1\n";
    rehearse(runbook, "--seeds 1").exits(1).prints(&["DATA-LOSS", "line 4: split brain"]);
}

#[test]
fn a_false_expectation_fails_a_rehearsal_and_its_junit_report() {
    let folder = Folder::new().with("x.scenario", "cluster 3\nremove a3\nexpect voters a1,a3\n");
    let ran = folder.run("rehearse x.scenario --seeds 1 --junit out.xml");
    ran.exits(1).prints(&["FAIL", "x.scenario:3", "^^^"]);
    assert!(folder.read("out.xml").contains(r#"failures="1""#));
}

#[test]
fn a_broken_invariant_in_any_trial_exits_3() {
    let runbook = "cluster 3\nset defect early-flush\nset fsync 50ms\nput k v via leader\n\
                   power-off all\npower-on all\n";
    rehearse(runbook, "").exits(3).prints(&["BROKEN", "the invariant", "quorumlab rehearse"]);
}

#[test]
fn the_result_does_not_depend_on_jobs() {
    let with =
        |jobs| rehearse("cluster 2+1\nstop leader\n", &format!("--json --jobs {jobs}")).stdout;
    assert_eq!(with(1), with(3));
}

#[test]
fn a_runbook_with_no_step_too_many_or_a_senseless_one_is_refused() {
    rehearse("cluster 3\n", "").refuses(&["no step"]);
    rehearse(&format!("cluster 3\n{}", "heal\n".repeat(201)), "")
        .refuses(&["200", "x.scenario:202"]);
    rehearse("cluster 3\npromote a1\n", "").refuses(&["x.scenario:2"]);
}

/// The lines and messages of the warnings that have this code.
fn warnings(runbook: &str, flags: &str, code: &str) -> Vec<(u64, String)> {
    let report = rehearse(runbook, &format!("--json --seeds 1 {flags}")).json();
    let found = report["warnings"].as_array().unwrap().iter().filter(|it| it["code"] == code);
    found.map(|it| (it["line"].as_u64().unwrap(), it["message"].as_str().unwrap().into())).collect()
}

#[test]
fn a_step_that_depends_on_the_version_warns_until_one_is_given() {
    let runbook = "cluster 5\nelect a1\nstop a5\nwait 8s\nadd learner a6 in a\nremove a5\n";
    let [(line, message)] = &warnings(runbook, "", "depends-on-version")[..] else { panic!() };
    assert_eq!(*line, 5);
    let outcomes = "is ok on 3.5.30, 3.6.11; it is refused on 3.4.23, 3.5.16, 3.6.6.";
    assert!(message.contains(outcomes), "{message}");
    rehearse(runbook, "--seeds 1").fits_a_terminal().prints(&["[depends-on-version] line 5"]);
    for flags in ["--set etcd-version=3.6.11", "--set behaviour=openraft"] {
        assert_eq!(warnings(runbook, flags, "depends-on-version"), []);
    }
}

#[test]
fn an_outage_that_the_blind_window_let_through_says_so() {
    let runbook = "cluster 3\nelect a1\npower-off a3\nwait 9s\nremove a2\n";
    let found = warnings(runbook, "--set detect-dead=60s", "blind-window");
    let [(5, message)] = &found[..] else { panic!("{found:?}") };
    assert!(message.contains("accepted only because") && message.contains("detect-dead"));
    // No window is to blame for this one.
    assert_eq!(warnings("cluster 1\nadd voter a2 in a broken\n", "", "blind-window"), []);
}

#[test]
fn promoting_a_dead_learner_warns_where_it_costs_writes_or_the_tolerance() {
    // With no writes, a learner stays within 90% of a log of any length.
    let dead_learner = |voters: usize, steps: &str| {
        let runbook = format!("cluster {voters}\nset writes 0/s\n{steps}\n");
        warnings(&runbook, "", "dead-learner").pop().map(|(_, message)| message)
    };
    let says = |voters, steps: &str, words: &str| {
        let message = dead_learner(voters, steps).unwrap_or_default();
        assert!(message.contains(words), "{voters} voters, {steps}: {message}");
    };
    let join = "add learner n in a\nwait 2s\n";
    let dies = format!("{join}power-off n\nwait 2s\npromote n");
    says(1, &dies, "n is down, but it is promoted, and then writes stop");
    says(3, &dies, "the loss of any other voter stops writes");
    says(3, &format!("{join}promote n"), "if n catches up and then dies");
    says(1, "add member n in a", "cannot be removed without a quorum");
    assert_eq!(dead_learner(2, "add member n in a"), None);
    assert_eq!(dead_learner(4, &dies), None);

    let young = format!("cluster 3\nset log-index 0\n{join}promote n\n");
    assert_eq!(warnings(&young, "", "dead-learner"), []);
}

const SHARED_HOST: &str = "cluster inline
nodes.cp1 = { site = 'dc', domains = ['pve1'] }
nodes.cp2.site = 'dc'
nodes.cp3.site = 'dc'
nodes.new = { site = 'dc', roles = ['spare'], domains = ['pve1'] }
domains.pve1 = { kind = 'host', within = ['feed'] }
domains.feed.kind = 'power'
end
add member new in dc
wait 10s
remove cp3
";

#[test]
fn a_domain_is_fatal_once_a_spare_has_joined_in_it() {
    let report = rehearse(SHARED_HOST, "--json --seeds 1").exits(0).json();
    assert_eq!(report["steps"][2]["fatal"], json!(["dc", "feed", "pve1"]));
    let [(11, message)] = &warnings(SHARED_HOST, "", "weaker-layout")[..] else { panic!() };
    assert!(message.contains("power feed or host pve1"), "{message}");
    assert_eq!(warnings(&SHARED_HOST.replace("remove cp3", "remove cp1"), "", "weaker-layout"), []);
}

#[test]
fn a_restart_must_wait_for_the_last_member_to_be_back() {
    let runbook = |gate: &str| format!("cluster 3\nstop a1\nstart a1\n{gate}\nstop a2\nstart a2\n");
    let [(5, message)] = &warnings(&runbook(""), "", "not-back-yet")[..] else { panic!() };
    assert!(message.contains("does not wait for a1"), "{message}");
    rehearse(&runbook(""), "--seeds 1 --set start-up=30s").exits(1).prints(&["stop a2 OUTAGE"]);
    let cut_off = runbook("").replace("stop a2", "isolate a2");
    assert_eq!(warnings(&cut_off, "", "not-back-yet").len(), 1);
    let gated = runbook("expect converged within 60s");
    assert_eq!(warnings(&gated, "--set start-up=30s", "not-back-yet"), []);
    assert_eq!(warnings(&runbook("").replace("cluster 3", "cluster 5"), "", "not-back-yet"), []);
}

#[test]
fn a_quota_that_fills_during_a_wait_is_an_outage() {
    let runbook = "cluster 3\nset value-size 20KB\nset quota 10MB\nwait 55s\nstop a3\nstart a3\n";
    rehearse(runbook, "--seeds 1").exits(1).prints(&["start a3 OUTAGE"]);
}

#[test]
fn no_request_goes_to_the_member_that_was_just_removed() {
    let runbook = "cluster 5\nset etcd-version 3.6.11\nelect a1\nremove a1\nadd learner b1 in b\n";
    let report = rehearse(runbook, "--json --seeds 2").json();
    assert!(!report["steps"][2]["error"].to_string().contains("connection"), "{report}");
}

#[test]
fn the_work_grows_with_the_steps_and_not_with_a_wait() {
    let simulated = |steps: &str| {
        let report = rehearse(&format!("cluster 3\nset writes 2/s\n{steps}"), "--json --seeds 2");
        report.exits(0).json()["simulated_ms"].as_f64().unwrap() / 1000.0
    };
    let round = "stop a1\nstart a1\nwait 6s\nelect a2\nwait 6s\n";
    assert!(simulated(&round.repeat(10)) < 12.0 * simulated(round));
    let patch = |wait| simulated(&format!("stop a1\nwait {wait}\nstart a1\nwait 6s\nstop a2\n"));
    assert!((patch("620s") - patch("20s") - 600.0).abs() < 30.0);
}

#[test]
fn a_short_cut_hides_nothing_that_a_long_absence_causes() {
    // After a minute a1 needs the whole store, and until it has that a2 cannot be spared.
    let runbook = "cluster 1+1+1\nset data 1GB\nset writes 100/s\nset start-up 0s\nset etcd-version 3.6.11\n\
                   link a all bandwidth 200Mbit\nelect c1\nstop a1\nwait 60s\nstart a1\nstop b1\n";
    rehearse(runbook, "--seeds 1").exits(1).prints(&["stop b1 OUTAGE"]);
    // Only once the death has been noticed is the removal refused.
    let runbook = "cluster 3\nset writes 2/s\nset etcd-version 3.6.11\nelect a1\npower-off a3\nwait 10m\nremove a2\n";
    let report = rehearse(runbook, "--json --seeds 1").exits(1).json();
    assert_eq!(
        (&report["steps"][3]["outcome"], &report["steps"][3]["writes_stop"]),
        (&json!("refused"), &json!(false))
    );
}
