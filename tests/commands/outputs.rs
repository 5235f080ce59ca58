use std::fs::File;

use quorumlab_model::event::EventKind;
use quorumlab_model::{Source, trace};

use crate::support::{Folder, NO_QUORUM, Ran, VPN_CUT};

#[test]
fn junit_has_a_case_a_scenario_and_keeps_text_as_text() {
    let folder = Folder::new().with("ok.scenario", VPN_CUT).with("<b>&\"\u{1}.scenario", NO_QUORUM);
    folder.run("run . --seeds 2 --junit out.xml").exits(1);
    let xml = folder.read("out.xml");
    assert!(xml.contains(r#"tests="2""#) && xml.contains(r#"failures="1""#), "{xml}");
    assert!(xml.contains("&lt;b&gt;&amp;&quot;") && xml.contains("quorumlab run"), "{xml}");
    assert!(!xml.contains("<b>") && !xml.contains(['\u{1}', '\u{1b}']), "{xml}");
}

#[test]
fn the_trace_is_of_the_first_failing_seed_or_else_the_first() {
    let folder = Folder::new()
        .with("ok.scenario", VPN_CUT)
        .with("some.scenario", "cluster 3\nexpect leader in a1,a2 within 1ms\n");
    let read = || trace::read(&Source::new("t", &folder.read("t.jsonl"))).unwrap();

    folder.run("run ok.scenario --seed 4 --seeds 2 --trace t.jsonl").exits(0);
    let trace = read();
    assert_eq!((trace.header.seed, trace.header.steps[2].as_str()), (4, "cut a b"));
    assert!(trace.events.iter().any(|event| matches!(event.kind, EventKind::Message { .. })));

    let report = folder.run("run some.scenario --json --trace t.jsonl").exits(1).json();
    assert_eq!(report["scenarios"][0]["failed_seeds"][0], read().header.seed);

    folder.run("run . --trace t.jsonl").refuses(&["--trace", "one scenario"]);
}

#[test]
fn a_bad_output_path_is_refused_before_the_run() {
    let folder = Folder::new()
        .with("s/x.scenario", "cluster lab.toml\nexpect elections = 0\n")
        .with("s/lab.toml", "[nodes.cp1]\n");
    for (flags, cause) in [
        ("--junit missing/out.xml", "missing/out.xml"),
        ("--junit s", "directory"),
        ("--junit ./s/../s/x.scenario", "one of the inputs"),
        ("--trace s/lab.toml", "one of the inputs"),
        ("--trace out --junit ./out", "another output"),
    ] {
        folder.run(&format!("run s --seeds 10000000 {flags}")).refuses(&["cannot write", cause]);
    }
    assert_eq!(folder.read("s/lab.toml"), "[nodes.cp1]\n");
    assert!(!folder.path("out").exists());
}

#[cfg(unix)]
#[test]
fn an_output_may_be_a_stream_or_a_link() {
    let folder = Folder::new().with("x.scenario", VPN_CUT).with("real.xml", "old");
    folder.run("run x.scenario --seeds 1 --junit /dev/stdout").exits(0).prints(&["<testsuites"]);
    folder.run("run x.scenario --seeds 1 --junit /dev/null --trace /dev/null").exits(0);

    let log = File::create(folder.path("log")).unwrap();
    Ran::from(folder.command("run x.scenario --seeds 1 --junit log").stdout(log)).exits(0);
    assert!(folder.read("log").contains("PASS") && folder.read("log").contains("<testsuites"));

    std::os::unix::fs::symlink("real.xml", folder.path("link.xml")).unwrap();
    folder.run("run x.scenario --seeds 1 --junit link.xml").exits(0);
    assert!(
        folder.path("link.xml").is_symlink() && folder.read("real.xml").contains("<testsuites")
    );
}

#[cfg(unix)]
#[test]
fn a_link_to_a_file_that_is_not_there_yet_stays_a_link() {
    let folder = Folder::new().with("s/x.scenario", VPN_CUT);
    for (link, file) in [("s/latest.xml", "new.xml"), ("lost.xml", "missing/new.xml")] {
        std::os::unix::fs::symlink(file, folder.path(link)).unwrap();
    }
    folder.run("run s --seeds 1 --junit s/latest.xml").exits(0);
    assert!(folder.read("s/new.xml").contains("<testsuites"));
    folder.run("run s --seeds 1 --junit lost.xml").refuses(&["cannot write lost.xml"]);
    assert!(folder.path("s/latest.xml").is_symlink() && folder.path("lost.xml").is_symlink());
}

/// A folder that has been removed stands in for a read-only one, which root could write to.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_takes_no_file_is_refused_before_the_study() {
    let folder = Folder::new();
    for study in ["check 1", "sizes --max 1", "tune 1 --watch 1s"] {
        std::fs::create_dir(folder.path("gone")).unwrap();
        let gone = File::open(folder.path("gone")).unwrap();
        std::fs::remove_dir(folder.path("gone")).unwrap();
        let mut command = folder.command(&format!("{study} --seeds 1 --save /dev/stdin"));
        Ran::from(command.stdin(gone)).refuses(&["cannot write /dev/stdin"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn whatever_is_printed_to_a_full_disk_is_an_error() {
    let folder = Folder::new().with("x.scenario", VPN_CUT).with(
        "h.log",
        "INFO jepsen.util - 0 :invoke :read nil\nINFO jepsen.util - 0 :ok :read nil\n",
    );
    for arguments in [
        "--help",
        "-h",
        "--version",
        "help",
        "help run",
        "check --help",
        "completions bash",
        "schema",
        "import 3",
        "history h.log",
        "run x.scenario --seeds 1",
        "run x.scenario --seeds 1 --json",
        "run lesson:1",
        "check 1 --seeds 1",
        "sizes --max 1 --seeds 1",
        "tune 1 --watch 1s --seeds 1",
        "rehearse x.scenario --seeds 1",
        "explore 1 --cases 1",
    ] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        Ran::from(folder.command(arguments).stdout(full))
            .refuses(&["cannot write standard output"]);
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_exit_code_nor_the_files() {
    let folder = Folder::new().with("x.scenario", NO_QUORUM);
    let closed = || std::io::pipe().unwrap().1;
    for (arguments, code) in [
        ("run x.scenario --seeds 1 --junit out.xml --trace -", 1),
        ("run x.scenario --seeds 1 --json", 1),
        ("completions bash", 0),
        ("schema", 0),
        ("--help", 0),
        ("--version", 0),
        ("help run", 0),
    ] {
        assert_eq!(Ran::from(folder.command(arguments).stdout(closed())).exits(code).stderr, "");
    }
    assert!(folder.read("out.xml").contains("<failure"));
    Ran::from(folder.command("run nope.scenario").stderr(closed())).exits(2);
    let mut logging = folder.command("run x.scenario --seeds 1");
    Ran::from(logging.env("RUST_LOG", "info").stderr(closed())).exits(1);
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let folder = Folder::new().with("x.scenario", NO_QUORUM);
    let coloured = |variables: &[&str]| {
        let mut command = folder.command("run x.scenario --seeds 1");
        Ran::from(command.envs(variables.iter().map(|name| (name, "1")))).stdout.contains('\u{1b}')
    };
    assert!(!coloured(&[]));
    assert!(coloured(&["CLICOLOR_FORCE"]));
    assert!(!coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}
