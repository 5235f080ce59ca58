//! `check` as a gate, and the files that it writes.

use crate::check::{HYPERVISOR, INVENTORY};
use crate::support::Folder;

#[test]
fn require_fails_on_a_fatal_failure_of_its_kind_alone() {
    let folder = Folder::new();
    folder.run("check 2+1 --seeds 1 --require member,link").exits(0).prints(&["PASS", "PASS"]);
    folder.run("check 1+1+1 --seeds 1 --require site").exits(0);
    let ran = folder.run("check 2+1 --seeds 1 --require link --require SITE --junit gate.xml");
    ran.exits(1).prints(&["PASS", "FAIL --require site: writes stop after the loss of site a"]);
    assert!(folder.read("gate.xml").contains(r#"failures="1""#));
    folder.run("check 2+1 --require stie").refuses(&["did you mean `site`?"]);
}

#[test]
fn require_can_name_one_failure() {
    let folder = Folder::new().with("hosts.ini", INVENTORY);
    let gate = |arguments: &str| folder.run(&format!("check {arguments} --seeds 1"));
    gate("2+1 --require Site:B,link:a-b,member:a1").exits(0).prints(&["PASS --require site:b"]);
    gate("2+1 --require site:a").exits(1).prints(&["FAIL --require site:a: writes stop"]);
    gate("2+1 --require site:c").refuses(&["unknown site", "`c`"]);
    gate("hosts.ini --site office=cp1 --require site:office").exits(1).prints(&["is unknown"]);
}

#[test]
fn require_fails_on_what_is_not_placed() {
    let hosts = |third: &str| {
        format!(
            "nodes.n1 = {{ site = 'dc', domains = ['h1'] }}\n\
             nodes.n2 = {{ site = 'dc', domains = ['h2'] }}\n\
             nodes.n3.site = '{third}'\ndomains = {{ h1.kind = 'host', h2.kind = 'host' }}"
        )
    };
    let folder = Folder::new()
        .with("hosts.ini", INVENTORY)
        .with("beside.toml", &hosts("dc"))
        .with("apart.toml", &hosts("far"));
    let gate = |arguments: &str| folder.run(&format!("check {arguments} --seeds 1"));
    gate("hosts.ini --require site").exits(1).prints(&["FAIL", "unknown", "--site NAME=PATTERN"]);
    gate("hosts.ini --require link").exits(1);
    gate("hosts.ini --require member").exits(0);
    gate("hosts.ini --require site --site x=cp1 --site y=cp2 --site z=cp3").exits(0);
    gate("3 --require power").exits(1).prints(&["no member or link names a power domain"]);
    gate("beside.toml --require host").exits(1).prints(&["the host domain of n3 is unknown"]);
    gate("apart.toml --require host").exits(0);
}

#[test]
fn saved_rows_stand_alone_and_state_what_was_found() {
    let folder = Folder::new().with("cluster.toml", HYPERVISOR);
    folder.run("check cluster.toml --seeds 2 --save out/rows --set election=1500ms").exits(0);
    std::fs::remove_file(folder.path("cluster.toml")).unwrap();
    let report = folder.run("run out/rows --seed 5 --seeds 2 --json").exits(0).json();
    assert_eq!(report["scenarios"].as_array().unwrap().len(), 11);
    let saved = folder.read("out/rows/link-tunnel-leader-in-colo.scenario");
    for line in [
        "set election 1.5s",
        "elect cp3",
        "fail tunnel",
        "writes commit via cp1,cp2",
        "writes fail via cp3",
    ] {
        assert!(saved.contains(line), "no {line:?} in:\n{saved}");
    }
}

#[test]
fn odd_names_stay_text_and_stay_in_the_folder() {
    let topology =
        "nodes.'../<b>|x' = { site = 'leader' }\nnodes.all.site = 'a b'\nnodes.ALL.site = 'a b'";
    let folder = Folder::new().with("cluster.toml", topology);
    folder.run("check cluster.toml --seeds 1 --save rows --runbook rows/book.md").exits(0);
    folder.run("run rows --seeds 1").exits(0);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
    let book = folder.read("rows/book.md");
    assert!(book.contains(r"../\<b\>\|x") && !book.contains("<b>"), "{book}");
}

#[test]
fn the_runbook_has_rehearsed_steps_for_what_is_fatal() {
    let folder = Folder::new();
    folder.run("check 2+1 --seeds 1 --runbook book.md").exits(0);
    let book = folder.read("book.md");
    let parts = [
        "## Start from the symptom",
        "Rehearsed in the simulator for a1, a2, b1, site a,",
        "member remove",
        "Confirm out of band",
        "Choose the survivor by its index",
        "Remove --force-new-cluster",
        "alarm disarm",
        "## Split brain",
        "--data-dir=",
        "| site a | fails | 1 of 3 | STOP |",
    ];
    let mut rest = book.as_str();
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{rest}")).1;
    }
    assert!(!book.contains("oses up to") && !book.contains("did not work"), "{book}");
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::new().with("cluster.toml", HYPERVISOR);
    folder.run("check cluster.toml --runbook cluster.toml").refuses(&["one of the inputs"]);
    folder.run("check 3 --save cluster.toml").refuses(&["cannot write cluster.toml"]);
    assert_eq!(folder.read("cluster.toml"), HYPERVISOR);
}

#[test]
fn a_broken_invariant_exits_3_and_is_saved_for_replay() {
    let folder = Folder::new();
    let flags = "--seeds 1 --set defect=timeout-as-success --save rows";
    let report = folder.run(&format!("check 2+1 {flags} --json")).exits(3).json();
    let saved = report["violations"][0]["scenario"].as_str().unwrap();
    folder.run(&format!("run rows/{saved}")).exits(3);
    folder.run(&format!("check 2+1 {flags}")).exits(3).prints(&["BROKEN", saved]);
}

#[test]
fn the_runbook_makes_room_for_a_learner_and_owns_up_to_steps_that_fail() {
    let folder = Folder::new()
        .with("learner.toml", "nodes = { a = {}, b = {}, c = {}, d.roles = ['learner'] }")
        .with("stuck.toml", "nodes = { a = {}, b.started = false }");
    for (name, fails) in [("learner", false), ("stuck", true)] {
        folder.run(&format!("check {name}.toml --seeds 1 --runbook book.md")).exits(0);
        assert_eq!(folder.read("book.md").contains("did not work in rehearsal"), fails, "{name}");
    }
}
