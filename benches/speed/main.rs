//! `make bench`: speed and memory of the real binary, with every check on, against their targets.

mod baseline;
mod measure;

use std::fmt::Write;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use measure::{Usage, exiting, median, middle, once, wall_seconds_together};
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_quorumlab");
const BASELINE_SECONDS: u64 = 2000;
/// openraft's own `tests-turmoil` fuzzer; docs/performance.md has the method.
const FUZZER_SPEED: f64 = 3.6;

const TWO_CORE_ROUNDS: usize = 11;

const FAULTS: &str = "let victim = leader\npower-off victim\nwait 5s\npower-on victim\nwait 5s\n\
                      isolate leader\nwait 5s\nheal\nwait 5s\n";

const RUNBOOK: &str = "cluster 2+2+1\npower-off a2\nwait 10s\nremove a2\nadd learner a3 in a\n\
                       wait 5s\npromote a3\nstop b1\n";

const WINDOW: &str = "cluster 2+1\nstop a1\nwait 20m\nstart a1\nstop a2\nwait 1m\nstart a2\n\
                      stop b1\nstart b1\n";

/// Health checks name no version, so the way out is also tried under each one.
const ONE_DOWN: &str = "\
a1, started, cp1, http://192.0.2.1:2380, http://192.0.2.1:2379, false
a2, started, cp2, http://192.0.2.2:2380, http://192.0.2.2:2379, false
a3, started, cp3, http://192.0.2.3:2380, http://192.0.2.3:2379, false
http://192.0.2.1:2379 is healthy: successfully committed proposal: took = 4ms
http://192.0.2.2:2379 is healthy: successfully committed proposal: took = 4ms
http://192.0.2.3:2379 is unhealthy: failed to commit proposal: context deadline exceeded
";

struct Bench {
    folder: TempDir,
    missed: usize,
}

impl Bench {
    fn file(&self, name: &str, text: &str) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }

    fn run(&self, voters: u32, writes: u32, steps: &str, seeds: u32, jobs: u32) -> Command {
        let text = format!(
            "cluster {voters}\nset writes {writes}/s\n{steps}\nexpect leader in all within 9s\n"
        );
        let (seeds, jobs) = (seeds.to_string(), jobs.to_string());
        quorumlab(&[
            "run",
            &self.file("b.scenario", &text),
            "--json",
            "--seeds",
            &seeds,
            "--jobs",
            &jobs,
        ])
    }

    fn at_least(&mut self, what: &str, measured: f64, target: f64) {
        self.judge(what, measured, format!("at least {target}"), measured >= target);
    }

    fn at_most(&mut self, what: &str, measured: f64, target: f64) {
        self.judge(what, measured, format!("at most {target}"), measured <= target);
    }

    fn judge(&mut self, what: &str, measured: f64, target: String, met: bool) {
        self.missed += usize::from(!met);
        show(if met { "met" } else { "MISSED" }, what, measured, &target);
    }
}

fn show(verdict: &str, what: &str, measured: f64, target: &str) {
    println!("{verdict:<7}{what:<58}{measured:>9.2}  {target}");
}

fn quorumlab(args: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(args);
    command
}

/// Simulated seconds per CPU second.
fn speed(run: &Usage) -> f64 {
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    report["scenarios"][0]["simulated_ms"].as_f64().unwrap() / 1000.0 / run.cpu_seconds
}

fn speed_table(bench: &Bench) {
    println!("Simulated seconds per CPU second, and peak memory\n");
    println!("voters {:>16}{:>16}{:>16}", "idle", "10 writes/s", "with faults");
    let faults: String = (0..5).map(|n| FAULTS.replace("victim", &format!("victim{n}"))).collect();
    for voters in [3, 5, 9] {
        print!("{voters:>6} ");
        for (writes, steps) in [(0, "wait 100s"), (10, "wait 100s"), (10, &faults)] {
            let run = median(&mut bench.run(voters, writes, steps, 5, 1));
            print!("{:>9.0} {:>3.0} MB", speed(&run), run.peak_megabytes);
        }
        println!();
    }
}

fn speed_targets(bench: &mut Bench) {
    let baseline = median(Command::new(env::current_exe().unwrap()).arg("baseline"));
    let baseline = BASELINE_SECONDS as f64 / baseline.cpu_seconds;
    println!("\nBaseline, 3 voters at 10 writes/s on bare tokio: {baseline:.0}\n");

    let three = median(&mut bench.run(3, 10, &format!("wait {BASELINE_SECONDS}s"), 1, 1));
    bench.at_least("3 voters, 10 writes/s: speed", speed(&three), 300.0);
    bench.at_least("  as a share of the baseline", speed(&three) / baseline, 0.4);
    bench.at_most("  peak MB", three.peak_megabytes, 100.0);
    let nine = median(&mut bench.run(9, 4, "wait 500s", 1, 1));
    bench.at_least(
        "9 voters, 4 writes/s: times openraft's fuzzer",
        speed(&nine) / FUZZER_SPEED,
        50.0,
    );
    let longer = once(&mut bench.run(3, 10, &format!("wait {}s", 10 * BASELINE_SECONDS), 1, 1));
    bench.at_most(
        "CPU time of a run ten times as long",
        longer.cpu_seconds / three.cpu_seconds,
        11.0,
    );
}

/// Two processes share no lock and no heap, and two copies of the binary not even their code. So
/// those two figures tell a fault of ours from a limit of the machine.
fn two_core_target(bench: &mut Bench) {
    let run = |seeds, jobs| bench.run(3, 10, "wait 20s", seeds, jobs);
    let copy = bench.folder.path().join("copy");
    fs::copy(BINARY, &copy).unwrap();
    let from_copy = || {
        let mut command = Command::new(&copy);
        command.args(run(50, 1).get_args());
        command
    };
    // In turns, since a shared machine's speed drifts.
    let round = |_| {
        let one = once(&mut run(100, 1)).wall_seconds;
        let threads = once(&mut run(100, 2)).wall_seconds;
        let processes = wall_seconds_together([run(50, 1), run(50, 1)]);
        let copies = wall_seconds_together([run(50, 1), from_copy()]);
        [threads, processes, copies].map(|two| one / two)
    };
    let rounds: Vec<[f64; 3]> = (0..TWO_CORE_ROUNDS).map(round).collect();
    let [threads, processes, copies] = [0, 1, 2].map(|it| middle(rounds.clone(), |r| r[it])[it]);
    bench.at_least("two cores against one", threads, 1.8);
    show("", "  as two processes", processes, "");
    show("", "  as two processes, from two copies of the binary", copies, "");
}

fn command_targets(bench: &mut Bench) {
    let check = median(&mut quorumlab(&["check", "2+1", "--jobs", "2"]));
    bench.at_most("check 2+1: seconds", check.wall_seconds, 3.0);
    let tangled = bench.file("tangled.toml", include_str!("tangled.toml"));
    let check = median(&mut quorumlab(&["check", &tangled, "--seeds", "2", "--jobs", "2"]));
    bench.at_most("check five voters with slow timeouts: CPU seconds", check.cpu_seconds, 10.0);
    let rehearse =
        median(&mut quorumlab(&["rehearse", &bench.file("r.scenario", RUNBOOK), "--jobs", "2"]));
    bench.at_most("rehearse five steps on five voters: seconds", rehearse.wall_seconds, 15.0);
    let outputs = bench.file("one-down.txt", ONE_DOWN);
    let diagnose = |_| exiting(1, &mut quorumlab(&["diagnose", &outputs, "--jobs", "2"]));
    let diagnose = middle((0..3).map(diagnose).collect(), |run| run.wall_seconds);
    bench.at_most("diagnose three voters, one of them down: seconds", diagnose.wall_seconds, 2.0);

    let explore = once(&mut quorumlab(&["explore", "--cases", "1000", "--jobs", "1"]));
    bench.at_least("explore: cases per CPU second", 1000.0 / explore.cpu_seconds, 30.0);

    let mut nodes = String::from("NAME STATUS ROLES AGE VERSION ZONE\n");
    for number in 0..5003 {
        let roles = if number < 3 { "control-plane" } else { "<none>" };
        writeln!(nodes, "node-{number} Ready {roles} 9d v1.33.1 zone-{}", number % 3).unwrap();
    }
    let large = once(&mut quorumlab(&["check", &bench.file("nodes.txt", &nodes), "--jobs", "2"]));
    bench.at_most("check 5,000 workers: seconds", large.wall_seconds, 10.0);
    bench.at_most("  peak MB", large.peak_megabytes, 1000.0);
}

fn operator_targets(bench: &mut Bench) {
    let rehearse = |bench: &Bench, text: &str| {
        median(&mut quorumlab(&["rehearse", &bench.file("r.scenario", text), "--jobs", "2"]))
            .cpu_seconds
    };
    bench.at_most(
        "rehearse a window with a wait of 20 min: CPU seconds",
        rehearse(bench, WINDOW),
        15.0,
    );
    let rounds = |count| {
        format!(
            "cluster 1+1+1\n{}",
            "stop a1\nstart a1\nwait 5s\nstop b1\nstart b1\n".repeat(count)
        )
    };
    let growth = rehearse(bench, &rounds(10)) / rehearse(bench, &rounds(1));
    bench.at_most("CPU time of rehearsing ten times the steps", growth, 12.0);

    let moved = ["d", "d", "e", "e", "f"].iter().enumerate();
    let moved: String =
        moved.map(|(number, site)| format!("nodes.new{number}.site = '{site}'\n")).collect();
    let plan = median(&mut quorumlab(&[
        "plan",
        "2+2+1",
        "--to",
        &bench.file("to.toml", &moved),
        "--jobs",
        "2",
    ]));
    bench.at_most("plan moving five voters to three new sites: seconds", plan.wall_seconds, 10.0);
    let layouts = median(&mut quorumlab(&["layouts", "2+1", "1+1+1", "2+2+1", "--jobs", "2"]));
    bench.at_most("compare three layouts: seconds", layouts.wall_seconds, 10.0);
}

fn memory_targets(bench: &mut Bench) {
    let day = once(&mut bench.run(3, 10, "wait 24h", 1, 1));
    bench.at_most("a simulated day: peak MB", day.peak_megabytes, 200.0);
    let [few, many] =
        [1000, 100_000].map(|seeds| once(&mut bench.run(3, 0, "", seeds, 2)).peak_megabytes);
    bench.at_most("100,000 seeds: MB above 1,000 seeds", many - few, 10.0);
}

fn main() -> ExitCode {
    let asked = |word: &str| env::args().any(|arg| arg == word);
    if asked("baseline") {
        baseline::run(3, 10, Duration::from_secs(BASELINE_SECONDS));
        return ExitCode::SUCCESS;
    }
    let mut bench = Bench { folder: TempDir::new().unwrap(), missed: 0 };
    speed_table(&bench);
    speed_targets(&mut bench);
    two_core_target(&mut bench);
    command_targets(&mut bench);
    operator_targets(&mut bench);
    if !asked("quick") {
        memory_targets(&mut bench);
    }
    ExitCode::from(u8::from(bench.missed > 0))
}
