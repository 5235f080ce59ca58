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
    folder.run("explore cluster.toml --junit cluster.toml").refuses(&["one of the inputs"]);
    folder.run("explore --out same --junit same").refuses(&["another output"]);
    folder.run("explore --shard 3/2").refuses(&["I/N"]);
}

#[test]
fn junit_passes_only_a_search_that_tested_something() {
    let folder = Folder::new();
    folder.run("explore 3 --cases 1 --junit out.xml").exits(0);
    let xml = folder.read("out.xml");
    assert!(xml.contains("NOTHING FOUND in 1 case") && !xml.contains('\u{1b}'), "{xml}");
    assert!(!xml.contains("<failure") && !xml.contains("<error"), "{xml}");

    folder.run("explore 3 --time 0s --junit out.xml").exits(1);
    assert!(folder.read("out.xml").contains(r#"<error message="no write committed"#));
}

#[cfg(unix)]
fn press_ctrl_c(child: &std::process::Child) {
    let kill = format!("kill -INT {}", child.id());
    std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
}

/// Presses Ctrl-C once standard error has shown `cue`, and gives the exit code.
#[cfg(unix)]
fn interrupt(command: &mut std::process::Command, cue: &str) -> Option<i32> {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let cued = lines.any(|line| line.unwrap().contains(cue));
    press_ctrl_c(&child);
    drop(lines);
    let code = child.wait().unwrap().code();
    assert!(cued, "it exited {code:?} without showing {cue:?}");
    code
}

#[cfg(unix)]
#[test]
fn ctrl_c_before_any_finding_is_no_pass() {
    let folder = Folder::new();
    let mut search = folder.command("explore 3 --time 1m --jobs 1 --junit out.xml");
    assert_eq!(interrupt(search.env("RUST_LOG", "openraft=info"), "INFO"), Some(1));
    assert!(folder.read("out.xml").contains(r#"<error message="interrupted"#));
}

/// No machine finishes a case of this in the time that these tests give it.
const LONG_CASE: &str = "explore 9 --set heartbeat=1ms --set election=50s --jobs 1";

#[test]
fn the_time_limit_ends_a_case_which_then_counts_for_nothing() {
    let report = Folder::new().run(&format!("{LONG_CASE} --time 200ms --json")).exits(1).json();
    assert_eq!((&report["cases"], &report["reached"]["elections"]), (&json!(0), &json!(0)));
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_case_which_then_counts_for_nothing() {
    let folder = Folder::new();
    let mut search = folder.command(&format!("{LONG_CASE} --junit out.xml"));
    assert_eq!(interrupt(search.env("RUST_LOG", "openraft=info"), "INFO"), Some(1));
    assert!(folder.read("out.xml").contains("nothing found in 0 cases"));
}

/// Opening a pipe that nobody reads stands in for code that never returns.
#[cfg(unix)]
#[test]
fn a_second_ctrl_c_ends_the_process_whatever_it_is_doing() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let mut search = folder.command(&format!("{LONG_CASE} --junit pipe"));
    search.env("RUST_LOG", "openraft=info").stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = search.spawn().unwrap();
    assert!(BufReader::new(child.stderr.take().unwrap()).lines().next().is_some());
    press_ctrl_c(&child);
    let mut report = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(report.any(|line| line.unwrap().contains("INTERRUPTED")));
    press_ctrl_c(&child);
    assert_eq!(child.wait().unwrap().signal(), Some(signal_hook::consts::SIGINT));
}

#[cfg(unix)]
#[test]
fn ctrl_c_while_shrinking_keeps_the_finding() {
    let folder = Folder::new();
    let search = "explore --set defect=early-flush --jobs 1 --out found.scenario --junit out.xml";
    assert_eq!(interrupt(&mut folder.command(search), "Shrinking"), Some(3));
    folder.run("run found.scenario").exits(3);
    let xml = folder.read("out.xml");
    let (_, failure) = xml.split_once("<failure").expect(&xml);
    let (failure, _) = failure.split_once("</failure>").expect(&xml);
    assert!(failure.contains("set defect early-flush"), "{xml}");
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
