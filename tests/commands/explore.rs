use serde_json::json;

use crate::support::Folder;

const TWO_SITES: &str =
    "[nodes]\nx = { site = 'east' }\ny = { site = 'east' }\nz = { site = 'west' }\n";

#[test]
fn a_finding_is_a_file_that_fails_alone_and_passes_without_its_defect() {
    let folder = Folder::new().with("cluster.toml", TWO_SITES);
    let search = "explore cluster.toml --set defect=vote-not-persisted --out found.scenario --json";
    let finding = folder.run(search).exits(3).json()["finding"].clone();
    assert_eq!(
        (&finding["invariant"], &finding["file"]),
        (&json!("durable-vote"), &json!("found.scenario"))
    );

    let text = folder.read("found.scenario");
    let honest = text.replace("set defect vote-not-persisted\n", "");
    let elsewhere = Folder::new().with("found.scenario", &text).with("honest.scenario", &honest);
    elsewhere.run("run found.scenario").exits(3).prints(&["durable-vote"]);
    elsewhere.run("run honest.scenario").exits(0);
}

#[test]
fn shards_add_up_to_the_whole_search() {
    let elections = |flags: &str| {
        let report =
            Folder::new().run(&format!("explore 3 --cases 6 --json {flags}")).exits(0).json();
        assert!(report["finding"].is_null());
        report["reached"]["elections"].as_u64().unwrap()
    };
    assert_eq!(elections("--shard 0/2") + elections("--shard 1/2"), elections("--jobs 1"));
}

#[test]
fn the_report_says_what_was_reached() {
    let ran = Folder::new().run("explore --cases 2").exits(0);
    ran.prints(&["NOTHING FOUND in 2 cases", "elections", "truncations"]).fits_a_terminal();
}

#[test]
fn a_bad_output_or_shard_is_refused_before_the_search() {
    let folder = Folder::new().with("cluster.toml", TWO_SITES);
    folder.run("explore cluster.toml --out cluster.toml").refuses(&["one of the inputs"]);
    folder.run("explore --shard 3/2").refuses(&["I/N"]);
}

#[test]
fn history_judges_a_trace_and_a_jepsen_log() {
    let folder = Folder::new()
        .with(
            "load.scenario",
            "cluster 1+1+1\nset shared-requests 100/s\nexpect writes commit via all for 2s\n",
        )
        .with(
            "bad.log",
            "INFO jepsen.util - 0 :invoke :read nil\nINFO jepsen.util - 0 :ok :read 1\n",
        )
        .with("cut.log", "INFO jepsen.util - 0 :invoke :read nil\nINFO jepsen.util - 0 :ok\n");
    folder.run("run load.scenario --seeds 1 --trace good.jsonl").exits(0);
    assert_eq!(folder.run("history good.jsonl --json").exits(0).json()["verdict"], "linearizable");
    folder
        .run("run load.scenario --seeds 1 --trace bad.jsonl --set defect=read-without-quorum")
        .exits(3);
    folder.run("history bad.jsonl").exits(3);
    folder.run("history bad.log").exits(3).prints(&["NOT LINEARIZABLE", "line 2"]);
    folder.run("history cut.log").refuses(&["cut.log:2"]);
}
