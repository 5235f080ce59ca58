//! No command says yes without evidence. `sim/tests/driver` has the expectations one by one.

use serde_json::{Value, json};

use crate::support::{Folder, Ran, VPN_CUT};

/// c1 is wired to the others, and every packet is lost.
const UNREACHABLE: &str = r#"
nodes = { a1 = { site = "a" }, b1 = { site = "b" }, c1 = { site = "c" } }
links.north = { between = ["a", "b"] }
links.south = { between = ["b", "c"], loss = "100%" }
"#;

fn on(file: &str, text: &str, command: &str) -> Ran {
    Folder::new().with(file, text).run(&format!("{command} {file} --seeds 1"))
}

fn rehearse(runbook: &str) -> Ran {
    on("x.scenario", &runbook.replace("; ", "\n"), "rehearse --json")
}

fn outcomes(ran: Ran) -> Value {
    ran.json()["steps"].as_array().unwrap().iter().map(|step| step["outcome"].clone()).collect()
}

#[test]
fn every_report_of_a_run_shows_the_evidence() {
    let text = "cluster 2+1\nelect a1\ncut a b\nexpect writes fail via b for 5s\n";
    let evidence = "250 writes sent through b1, none committed";
    let folder = Folder::new().with("x.scenario", text);
    let ran = folder.run("run x.scenario --seeds 2 --junit x.xml --html x.html").exits(0);
    ran.fits_a_terminal().prints(&["ok line 4", "seed 0:", evidence]);
    assert!(folder.read("x.xml").contains(evidence) && folder.read("x.html").contains(evidence));
    let report = folder.run("run x.scenario --seed 7 --seeds 1 --json").json();
    let shown = &report["scenarios"][0]["expectations"][0]["evidence"];
    assert!(shown["seed"] == 7 && shown["text"].as_str().unwrap().starts_with(evidence));
    folder.run("rehearse x.scenario --seeds 1").exits(0).prints(&["ok line 4", evidence]);
}

#[test]
fn the_evidence_is_that_of_the_first_seed_that_failed() {
    let text = VPN_CUT.replace("2.2E", "1.8E");
    let report =
        Folder::new().with("x.scenario", &text).run("run x.scenario --json").exits(1).json();
    let run = &report["scenarios"][0];
    assert_ne!(run["failed_seeds"][0], 0);
    assert_eq!(run["expectations"][0]["evidence"]["seed"], run["failed_seeds"][0]);
}

#[test]
fn an_outage_is_excused_only_by_lines_that_cover_it() {
    let outage = "cluster 2+2+1; elect a1; power-off b; power-off a2";
    for (lines, code) in [
        ("expect writes fail via c for 1s", 1),
        ("expect writes fail via a1 for 1s", 1),
        ("wait 3s; expect no-leader in b,c for 1s", 1),
        ("expect api down from c for 1s", 1),
        ("expect reads fail via all for 1s", 1),
        ("expect writes fail via a,c for 1s", 0),
        ("expect api down from a for 1s; expect no-leader in c1 for 1s", 0),
    ] {
        rehearse(&format!("{outage}; {lines}")).exits(code);
    }
    // b1 was cut off before the step, so the step is not what stopped its writes.
    rehearse("cluster 2+1; elect a1; cut a b; stop a2; expect writes fail via a for 1s").exits(0);
}

#[test]
fn a_long_gap_is_an_outage_though_it_ends_by_itself() {
    let flapping = |down| format!("cluster 1+1; flap a b down {down} up 1m; wait 15s");
    assert_eq!(outcomes(rehearse(&flapping("3s")).exits(0)), json!(["ok", "ok"]));
    // The link fails again in the middle of the last wait.
    let runbook = "cluster 1+1\nflap a b down 12s up 20s\nexpect writes fail via all for 1s\n\
                   wait 20s\nwait 30s\n";
    assert_eq!(outcomes(rehearse(runbook).exits(1)), json!(["outage", "outage", "outage"]));
    let runbook = "cluster 1+1\nset longest-retry 1s\nflap a b down 9900ms up 1m\n";
    on("x.scenario", runbook, "rehearse").exits(1).prints(&["OUTAGE", "and then they resume"]);
}

#[test]
fn each_outage_needs_a_line_of_its_own() {
    let (flap, dead) = ("cluster 3; flap a1,a2 all down 15s up 1h", "wait 30s; power-off a2,a3");
    let line = "expect writes fail via all for 1s";
    rehearse(&format!("{flap}; {line}; {dead}")).exits(1);
    rehearse(&format!("{flap}; {dead}; {line}")).exits(1);
    rehearse(&format!("{flap}; {line}; {dead}; {line}")).exits(0);
    rehearse("cluster 2+1; elect a1; cut a b; freeze a; expect writes fail via b for 1s").exits(1);
    let wiped =
        "cluster 3; elect a1; isolate a3; put k v via a1; wipe a1,a2; expect lost-writes > 0";
    rehearse(wiped).exits(1);
    rehearse(&format!("{wiped}; {line}")).exits(0);
}

#[test]
fn the_steps_that_end_a_long_outage_are_not_blamed_for_it() {
    let runbook =
        "cluster 3; stop a2,a3; expect writes fail via all for 12s; start a2; start a3; wait 2s";
    assert_eq!(outcomes(rehearse(runbook).exits(0)), json!(["outage", "ok", "ok", "ok"]));
}

#[test]
fn a_refusal_under_try_is_shown_and_fails_nothing() {
    let ran = rehearse("cluster 3; stop a1; wait 8s; try add voter a4 in a; try put k v via a2");
    assert_eq!(outcomes(ran.exits(0)), json!(["ok", "ok", "refused", "ok"]));
    assert_eq!(
        outcomes(rehearse("cluster 1; try add voter a2 in a broken").exits(1)),
        json!(["outage"])
    );
}

#[test]
fn a_cluster_that_never_commits_meets_no_requirement() {
    let topology = "nodes.a1 = { site = \"a\" }\nnodes.a2 = { site = \"a\", started = false }\n";
    on("t.toml", topology, "check --require link")
        .exits(1)
        .prints(&["FAIL --require link: no write commits", "No write commits"]);
    Folder::new().run("check 3 --require link --seeds 1").exits(0).prints(&["no link to lose"]);
}

#[test]
fn a_voter_that_cannot_be_reached_has_failed_already() {
    on("t.toml", UNREACHABLE, "check").prints(&[
        "tolerates 0 member failures",
        "[unwritable-voter]",
        "c1",
    ]);
}

#[test]
fn tune_counts_the_writes_that_hang() {
    for watch in ["4s", "100ms"] {
        let report = on("t.toml", UNREACHABLE, &format!("tune --json --watch {watch}")).json();
        for candidate in report["candidates"].as_array().unwrap() {
            assert_eq!(candidate["fit"], "unsteady", "{candidate}");
        }
    }
}

#[test]
fn the_link_between_two_sites_with_the_longest_names_can_fail() {
    let [one, other] = ["p", "q"].map(|letter| letter.repeat(253));
    let topology = format!("nodes.n1.site = \"{one}\"\nnodes.n2.site = \"{other}\"\n");
    on("t.toml", &topology, "check").exits(0).prints(&["Writes stop after 5 of 5"]);
}

#[test]
fn a_finding_in_a_users_stores_is_not_passed_on_the_built_in_one() {
    let finding = "cluster 3\nset application my_store::Tested\nwait 1s\nexpect lost-writes = 0\n";
    for command in ["run", "rehearse", "compare"] {
        let ran = on("x.scenario", finding, command);
        ran.refuses(&["x.scenario:2", "my_store::Tested", "cargo test"]);
    }
    on("x.scenario", &finding.replace("my_store::", "../"), "run").refuses(&["letters, digits"]);
}
