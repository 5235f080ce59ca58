//! The log of what the etcd layer decides.

use crate::support::{Folder, Ran, VPN_CUT};

fn logged(scenario: &str, level: &str, flags: &str) -> Ran {
    let folder = Folder::new().with("x.scenario", scenario);
    let mut run = folder.command(&format!("run x.scenario --seeds 1 {flags}"));
    Ran::from(run.env("RUST_LOG", format!("quorumlab={level}")))
}

#[track_caller]
fn line_with<'a>(text: &'a str, parts: &[&str]) -> &'a str {
    let line = text.lines().find(|line| parts.iter().all(|part| line.contains(part)));
    line.unwrap_or_else(|| panic!("no line has {parts:?} in:\n{text}"))
}

fn seconds(line: &str) -> f64 {
    line.split_whitespace().next().unwrap().trim_end_matches('s').parse().expect(line)
}

#[test]
fn a_step_down_is_logged_at_the_time_that_the_timeline_gives() {
    // Under load, the step waits for an fsync after the decision.
    for flags in ["--seed 0", "--seed 1", "--set fsync=30ms --set writes=200/s"] {
        let ran = logged(VPN_CUT, "info", flags);
        let (_, after_cut) = ran.stdout.split_once("> cut a b").unwrap();
        let told = seconds(line_with(after_cut, &["b1 steps down"]));
        let why = "steps down: it heard only 1 of 3 voters";
        let logged = seconds(line_with(&ran.stderr, &[" b1 ", why]));
        assert!((told - logged).abs() <= 0.000_501, "{told} in the timeline, {logged} in the log");
    }
}

#[test]
fn lines_from_before_the_first_step_are_stamped_apart() {
    let log = logged(VPN_CUT, "info", "--json").exits(0).stderr;
    let forming = log.lines().take_while(|line| line.starts_with("boot+")).count();
    assert!(log.lines().take(forming).any(|line| line.contains("role=Leader")), "{log}");
    let times: Vec<_> = log.lines().skip(forming).map(seconds).collect();
    assert!(times.len() > 5 && times.is_sorted(), "{log}");
}

#[test]
fn logging_changes_no_trace() {
    let hash = |level| {
        logged(VPN_CUT, level, "--json").exits(0).json()["scenarios"][0]["trace_hash"].clone()
    };
    assert!(hash("off").is_string());
    assert_eq!(hash("off"), hash("trace"));
}

#[test]
fn each_decision_is_logged_with_its_reason() {
    let partitions = "cluster 3
        set longest-retry 1s
        elect a1
        cut a1 a3
        wait 8s
        isolate a1
        wait 3s
        heal
        wait 8s
        stop leader
        wipe follower
        start all
        wait 5s
        expect lost-writes = 0";
    let membership = "cluster 3
        set pre-vote off
        set quota 1kB
        set detect-dead 5s
        elect a1
        add learner n1 in a
        wait 1s
        try put k v via n1
        wait 1s
        promote n1
        remove n1
        add learner n2 in a broken
        try promote n2
        try add learner n3 in a
        wait 5s
        power-off a3
        wait 8s
        try remove a2
        wait 1s
        expect lost-writes = 0";
    let log = [partitions, membership].map(|text| logged(text, "debug", "").stderr).concat();
    for parts in [
        &["INFO", "asks for pre-votes: its election timeout ran out", "silent_ticks="][..],
        &["INFO", "campaigns: its election timeout ran out", "term="],
        &["INFO", " a2 ", "ignores a candidate", "candidate=a3"],
        &["DEBUG", "passes its quorum check", "heard=2 quorum=2 voters=3"],
        &["INFO", " a1 ", "fails its quorum check", "heard=1 quorum=2 voters=3"],
        &["INFO", "begins a hand-over", "heir="],
        &["INFO", "is connected to a peer"],
        &["INFO", " a1 ", "loses a peer: it has been silent for 5", "peer=a3"],
        &["INFO", "loses a peer: its process has ended"],
        &["INFO", "exits: it was told to stop"],
        &["INFO", "exits: a peer knows it as a member, but its disk is empty"],
        &["INFO", " n1 ", "exits: it was removed"],
        &["INFO", "accepts a change in its strict check", "add learner n1", "healthy=3"],
        &["INFO", "refuses a change in its strict check", "remove a2", "healthy=2", "unhealthy"],
        &["INFO", "refuses a change", "add learner n3", "too many learner"],
        &["INFO", "accepts a promotion", "learner=n1"],
        &["INFO", "refuses a promotion", "learner=n2"],
        &["DEBUG", " n1 ", "refuses a request: it is a learner"],
        &["DEBUG", "over its quota", "quota=1000"],
        &["DEBUG", "holds a request back: it knows no leader"],
        &["DEBUG", "forwards a request to the leader", "leader=a1"],
    ] {
        line_with(&log, parts);
    }
}
