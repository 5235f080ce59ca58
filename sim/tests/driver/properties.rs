//! Properties of the judge itself, on generated scenarios. `PROPTEST_CASES=2000` tries more.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use quorumlab_judge::outcome::{Measure, StepOutcome, Verdict};
use quorumlab_judge::{RunOptions, run};
use quorumlab_sim::Simulator;

use crate::plan;

pub fn config(cases: u32) -> Config {
    Config {
        cases: std::env::var("PROPTEST_CASES").map_or(cases, |asked| asked.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 50,
        failure_persistence: None,
        ..Config::default()
    }
}

fn steps(text: &str, seed: u64) -> Vec<StepOutcome> {
    let options = RunOptions { keep_going: true, record: false };
    let outcome = run(&Simulator::default(), &plan(text), seed, options).unwrap();
    assert_eq!(outcome.violations, [], "{text}");
    outcome.steps
}

fn last_holds(text: &str, seed: u64) -> bool {
    steps(text, seed).last().unwrap().verdict.passed()
}

/// Every cluster here has these.
fn who() -> impl Strategy<Value = &'static str> {
    select(&["all", "a", "b", "a1", "a2", "b1", "a1,b1", "leader", "follower"][..])
}

fn millis() -> impl Strategy<Value = u64> {
    prop_oneof![0..50_u64, 50..600_u64, 600..3000_u64]
}

fn fault() -> impl Strategy<Value = String> {
    let verbs =
        ["power-off", "power-on", "stop", "start", "freeze", "thaw", "isolate", "elect", "wipe"];
    prop_oneof![
        6 => (select(verbs.to_vec()), who()).prop_map(|(verb, who)| format!("try {verb} {who}")),
        1 => select(&["cut a b", "cut a -> b", "heal", "disk a1 stall", "link a b loss 20%"][..])
            .prop_map(String::from),
        1 => (1..2000, 1..2000).prop_map(|(down, up)| format!("flap a b down {down}ms up {up}ms")),
    ]
}

/// Ends with an action.
pub fn troubled_cluster() -> impl Strategy<Value = String> {
    let settings = (select(&["2+1", "2+2", "3+2"][..]), select(&["etcd", "etcd", "openraft"][..]));
    (settings, select(&[0, 10][..]), vec((millis(), fault()), 1..4)).prop_map(
        |((cluster, behaviour), writes, faults)| {
            let steps = faults.iter().map(|(wait, fault)| format!("; wait {wait}ms; {fault}"));
            let steps: String = steps.collect();
            format!("cluster {cluster}; set behaviour {behaviour}; set writes {writes}/s{steps}")
        },
    )
}

fn opposites() -> impl Strategy<Value = [String; 2]> {
    let traffic = [("writes", "commit"), ("reads", "succeed"), ("stale-reads", "succeed")];
    (0..8, select(traffic.to_vec()), who(), millis(), millis()).prop_map(
        |(kind, (requests, succeed), who, time, wait)| {
            let later = |[one, other]: [String; 2]| {
                [one, other].map(|it| format!("wait {wait}ms; expect {it}"))
            };
            let at_once = |[one, other]: [String; 2]| [one, other].map(|it| format!("expect {it}"));
            let fail = format!("{requests} fail via {who} for {time}ms");
            let metric =
                |name: &str, limit: &str| ["<", ">="].map(|sign| format!("{name} {sign} {limit}"));
            match kind {
                0 | 1 => later([format!("{requests} {succeed} via {who} for {time}ms"), fail]),
                // `leader` is whoever leads at the time, which a `within` follows and a `for` does not.
                2 if who != "leader" && who != "follower" => {
                    at_once([format!("{requests} {succeed} via {who} within {time}ms"), fail])
                }
                2 | 3 => {
                    let who = if who == "leader" || who == "follower" { "all" } else { who };
                    later([
                        format!("leader in {who} within {time}ms"),
                        format!("no-leader in {who} for {time}ms"),
                    ])
                }
                4 => at_once([
                    format!("api up from b within {time}ms"),
                    format!("api down from b for {time}ms"),
                ]),
                5 => later(metric(&format!("write-success via {who}"), "70%")),
                6 => later(metric(&format!("write-latency via {who}"), "20ms")),
                _ => later(metric(
                    ["elections", "lost-writes", "writable-clusters"][time as usize % 3],
                    "1",
                )),
            }
        },
    )
}

/// The timeouts are the default ones where those work, and otherwise ones that suit the delays.
fn healthy_cluster() -> impl Strategy<Value = String> {
    let clusters = select(&["1+1", "2+1", "1+1+1", "3+2"][..]);
    let delay = |most: u64| prop_oneof![Just(0_u64), 0..30_u64, 30..most];
    (clusters, select(&["etcd", "openraft"][..]), delay(900), delay(400), select(&[0, 10][..])).prop_map(
        |(cluster, behaviour, rtt, fsync, writes)| {
            let default_works = behaviour == "etcd" && rtt <= 400 && fsync <= 50;
            let heartbeat = if default_works { 100 } else { 100 + 2 * (rtt + 2 * fsync) };
            format!(
                "cluster {cluster}; set behaviour {behaviour}; set writes {writes}/s; set rtt {rtt}ms; \
                 set fsync {fsync}ms; set heartbeat {heartbeat}ms; set election {}ms; wait 5E",
                10 * heartbeat
            )
        },
    )
}

const MEMBERS: [&str; 3] = ["a1", "a2", "a3"];

/// Each `put` has a key of its own, and is given time to spread as far as it can.
fn writes_among_faults() -> impl Strategy<Value = String> {
    let others = ["isolate a1", "isolate a2", "isolate a3", "heal", "heal"];
    vec((select(others.to_vec()), select(MEMBERS.to_vec())), 1..5).prop_map(|rounds| {
        let each = rounds.iter().enumerate().map(|(number, (fault, via))| {
            format!("; {fault}; wait 4s; put k{number} v via {via}; wait 1s; backup b{number} from {via}")
        });
        format!("cluster 3; set writes 0/s{}", each.collect::<String>())
    })
}

/// Each leaves a single cluster running.
fn disaster() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "heal",
            "wipe a1",
            "wipe a1,a2",
            "wipe a2,a3",
            "wipe all",
            "power-off a2,a3; force-new-cluster a1",
            "power-off a1,a2; force-new-cluster a3",
            "heal; power-off all; power-on all",
            "heal; restore b0 onto all",
            "power-off all; restore b0 onto a2",
        ][..],
    )
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn an_expectation_and_its_opposite_never_both_hold(
        cluster in troubled_cluster(),
        lines in opposites(),
        seed in 0..1000_u64,
    ) {
        let both_hold = lines.iter().all(|line| last_holds(&format!("{cluster}; {line}"), seed));
        prop_assert!(!both_hold);
    }

    #[test]
    fn a_healthy_cluster_passes_no_expectation_of_failure(
        cluster in healthy_cluster(),
        line in select(&["writes fail via", "reads fail via", "stale-reads fail via", "api down from"][..]),
        site in select(&["a", "b"][..]),
        window in millis(),
        seed in 0..1000_u64,
    ) {
        let text = format!("{cluster}; expect {line} {site} for {window}ms; expect no-leader in all for {window}ms");
        for step in &steps(&text, seed)[1..] {
            prop_assert!(!step.verdict.passed(), "{step:?}");
        }
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn lost_writes_are_those_that_cannot_be_read_back(
        writes in writes_among_faults(),
        disaster in disaster(),
        seed in 0..1000_u64,
    ) {
        let keys = writes.matches("put ").count();
        let look_up = |key| MEMBERS.map(|via| format!("; get k{key} via {via} stale; expect value v")).concat();
        let reads: String = (0..keys).map(look_up).collect();
        let steps = steps(&format!("{writes}; {disaster}; wait 8s; expect lost-writes >= 0{reads}"), seed);
        let (before, reads) = steps.split_at(steps.len() - keys * 2 * MEMBERS.len());
        let puts = before.iter().skip(2).step_by(5);
        let is_found = |reads: &[StepOutcome]| reads.iter().any(|it| matches!(it.verdict, Verdict::Held { .. }));
        let each = puts.zip(reads.chunks(2 * MEMBERS.len()));
        let unreadable = each.filter(|(put, reads)| put.verdict == Verdict::Done && !is_found(reads));
        prop_assert_eq!(before.last().unwrap().measured, Some(Measure::Count(unreadable.count() as u64)));
    }
}
