use crate::support::{Folder, Ran, VPN_CUT};

#[test]
fn a_bad_scenario_is_refused_with_its_line_the_cause_and_the_nearest_word() {
    for (line, parts) in [
        ("powr-off a1", ["powr-off", "x.scenario:2", "^^^", "power-off"]),
        ("power-off leadr", ["leadr", "x.scenario:2", "^^^", "leader"]),
        ("set electon 2s", ["electon", "x.scenario:2", "^^^", "election"]),
        ("expect convergd within 1s", ["convergd", "x.scenario:2", "^^^", "converged"]),
        ("wait 500", ["unit", "x.scenario:2", "^^^", "250ms"]),
        ("set election 400ms", ["heartbeat", "x.scenario:2", "^^^", ""]),
    ] {
        let text = format!("cluster 3\n{line}\nexpect converged within 5s\n");
        Folder::new().with("x.scenario", &text).run("run x.scenario").refuses(&parts);
    }
}

#[test]
fn a_bad_topology_is_refused_at_its_own_line() {
    Folder::new()
        .with("x.scenario", "cluster lab.toml\nexpect converged within 5s\n")
        .with("lab.toml", "[nodes.cp1]\nsitee = \"office\"\n")
        .run("run x.scenario")
        .refuses(&["sitee", "lab.toml:2", "site"]);
}

#[test]
fn a_missing_file_is_named() {
    let folder = Folder::new().with("x.scenario", "cluster gone.toml\nexpect elections = 0\n");
    folder.run("run nope.scenario").refuses(&["nope.scenario"]);
    folder.run("run x.scenario").refuses(&["gone.toml", "x.scenario:1"]);
}

#[test]
fn a_run_that_could_check_nothing_is_refused() {
    let folder = Folder::new().with("x.scenario", "cluster 3\nwait 1s\n").with("none/a.txt", "");
    folder.run("run x.scenario").refuses(&["no expectation", "x.scenario:2"]);
    folder.run("run none").refuses(&["no scenario", "none"]);
}

#[test]
fn every_file_is_read_before_anything_runs() {
    let folder = Folder::new()
        .with("a.scenario", VPN_CUT)
        .with("y.scenario", "cluster 3\ncutt a1 a2\n")
        .with("z.scenario", "cluster 3\nhael\n");
    let ran = Ran::from(folder.command("run .").env("RUST_LOG", "openraft=info"));
    let ran = ran.refuses(&["y.scenario:2", "z.scenario:2"]);
    assert!(!ran.stderr.contains("INFO"), "{}", ran.stderr);
}

#[test]
fn a_step_that_turns_out_to_make_no_sense_is_an_error_at_its_line() {
    let text = "cluster 3\npromote a2\nexpect converged within 5s\n";
    Folder::new().with("x.scenario", text).run("run x.scenario").refuses(&["a2", "x.scenario:2"]);
}

#[test]
fn bad_flags_are_refused() {
    let folder = Folder::new().with("x.scenario", VPN_CUT);
    for (flags, parts) in [
        ("--set electon=2s", ["electon", "election"]),
        ("--set election", ["election", "="]),
        ("--set election=100ms", ["election", "heartbeat"]),
        ("--seeds 0", ["--seeds", "1..="]),
        ("--seeds 99999999999", ["--seeds", "1..="]),
        ("--jobs 100000", ["--jobs", "1..="]),
        ("--seed 18446744073709551615", ["18446744073709551615", "smaller seed"]),
    ] {
        folder.run(&format!("run x.scenario {flags}")).refuses(&parts);
    }
}

#[test]
fn a_trace_that_would_not_fit_in_memory_is_refused_before_the_run() {
    for steps in ["wait 3h\nexpect elections = 0", "expect writes commit via a for 1d"] {
        let folder = Folder::new().with("x.scenario", &format!("cluster 3\n{steps}\n"));
        folder
            .run("run x.scenario --trace t.jsonl")
            .refuses(&["events in a trace", "limit of 3000000"]);
        assert!(!folder.path("t.jsonl").exists());
    }
}

#[test]
fn a_study_refuses_more_seeds_than_it_could_hold() {
    for study in ["check 3", "sizes", "tune 3"] {
        Folder::new().run(&format!("{study} --seeds 100001")).refuses(&["at most 100000 --seeds"]);
    }
}

#[test]
fn a_terminal_is_never_handed_a_file_s_control_characters() {
    let folder = Folder::new()
        .with("bad.scenario", "cluster 3\n\u{1b}]0;title\u{7}\u{9b}2J\n")
        .with("say\u{9b}.scenario", "cluster 1\nexpect elections = 0\n");
    for arguments in ["run bad.scenario", "run say\u{9b}.scenario --seeds 1"] {
        let ran = Ran::from(folder.command(arguments).env("CLICOLOR_FORCE", "1"));
        let shown = ran.stdout + &ran.stderr;
        assert!(shown.contains('\u{fffd}'), "{shown:?}");
        assert!(!shown.contains(['\u{7}', '\u{9b}']) && !shown.contains("\u{1b}]"), "{shown:?}");
    }
}

#[test]
fn an_inventory_given_to_the_wrong_command_keeps_its_password() {
    let folder = Folder::new().with("hosts.ini", "\ncp1 ansible_password=hunter2\n");
    std::fs::write(folder.path("latin1.ini"), b"\ncp1 ansible_password=hunter\xe9\n").unwrap();
    for command in ["history", "run", "rehearse"] {
        for (file, cause) in [("hosts.ini", ""), ("latin1.ini", "not UTF-8")] {
            let ran = folder.run(&format!("{command} {file}"));
            let ran = ran.refuses(&[&format!("{file}:2"), cause]);
            assert!(!ran.stderr.contains("hunter"), "{}", ran.stderr);
        }
    }
}
