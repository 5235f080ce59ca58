use std::net::TcpListener;

use crate::support::{Folder, NO_QUORUM, VPN_CUT};

#[test]
fn a_lesson_asks_shows_and_explains_without_a_terminal() {
    let told = ["Predict:", "c) It never commits", "PASS", "b1 steps down", "Answer: c)", "Why:"];
    Folder::new().run("run lesson:vpn").exits(0).prints(&told).fits_a_terminal();
}

#[test]
fn with_json_a_lesson_is_an_ordinary_scenario() {
    let document = Folder::new().run("run lesson:2 --json --seeds 2").exits(0).json();
    assert_eq!(document["scenarios"][0]["file"], "lesson:two-voters");
    assert_eq!(document["scenarios"][0]["seeds"], 2);
}

#[test]
fn an_unknown_lesson_lists_the_others() {
    for command in ["run", "play"] {
        Folder::new().run(&format!("{command} lesson:vnp")).refuses(&["`vnp`", "majority", "vpn"]);
    }
}

#[test]
fn a_replay_changes_no_result_and_shows_the_scenario_that_failed() {
    let folder = Folder::new().with("a.scenario", VPN_CUT).with("b.scenario", NO_QUORUM);
    let plain = folder.run("run . --json --seeds 2").exits(1);
    assert_eq!(folder.run("run . --json --seeds 2 --html out.html").exits(1).stdout, plain.stdout);
    assert!(folder.read("out.html").contains(r#""verdict":"line 3 failed, on 2 of 2 seeds""#));
}

#[test]
fn a_replay_never_replaces_its_scenario() {
    let folder = Folder::new().with("a.scenario", VPN_CUT);
    folder.run("run a.scenario --html a.scenario").refuses(&["one of the inputs"]);
}

#[test]
fn play_refuses_a_bad_script_and_a_busy_port() {
    let folder = Folder::new().with("a.scenario", "cluster 3\ncutt a1 a2\n");
    folder.run("play a.scenario").refuses(&["a.scenario:2", "`cut`"]);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    folder.run(&format!("play --port {port}")).refuses(&["cannot serve", "--port"]);
}
