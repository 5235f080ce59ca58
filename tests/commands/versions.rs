//! Every report names the etcd that it speaks of.

use serde_json::json;

use crate::support::Folder;

const DEFAULT: &str = "3.6.11 (the default)";

fn folder() -> Folder {
    let scenario = "cluster 1\nwait 1s\nexpect elections = 0\n";
    Folder::new().with("x.scenario", scenario).with("y.scenario", scenario)
}

#[test]
fn the_terminal_and_the_json_say_whether_the_version_is_only_the_default() {
    let folder = folder();
    for command in [
        "rehearse x.scenario --seeds 1",
        "check 1 --seeds 1",
        "tune 1 --seeds 1 --watch 1s",
        "explore --cases 1",
    ] {
        folder.run(command).prints(&[&format!("etcd-version {DEFAULT}")]);
        for (flags, expected) in [
            ("", json!(["3.6.11", false])),
            ("--set etcd-version=3.5.16", json!(["3.5.16", true])),
            ("--set behaviour=openraft", json!([null, null])),
        ] {
            let report = folder.run(&format!("{command} {flags} --json")).json();
            assert_eq!(json!([report["etcd_version"], report["etcd_version_given"]]), expected);
        }
    }
}

#[test]
fn run_names_it_for_one_scenario_and_for_several() {
    let folder = folder();
    for command in ["run x.scenario --seeds 1", "run . --seeds 1"] {
        folder.run(command).fits_a_terminal().prints(&[DEFAULT]);
        let given = folder.run(&format!("{command} --set etcd-version=3.4.23"));
        assert!(!given.prints(&["etcd-version 3.4.23"]).stdout.contains("the default"));
        let plain = folder.run(&format!("{command} --set behaviour=openraft"));
        assert!(!plain.exits(0).stdout.contains("etcd-version"));
    }
    assert_eq!(folder.run("run . --json").json()["scenarios"][0]["etcd_version_given"], false);
}

#[test]
fn pages_and_junit_reports_name_it() {
    let folder = folder();
    for command in ["run x.scenario", "rehearse x.scenario", "check 1"] {
        folder.run(&format!("{command} --seeds 1 --html out.html --junit out.xml"));
        for file in ["out.html", "out.xml"] {
            assert!(folder.read(file).contains(DEFAULT), "{command}: {file}");
        }
    }
}
