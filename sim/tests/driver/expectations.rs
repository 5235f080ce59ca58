//! Each kind of expectation, holding and failing.

use std::time::Duration;

use quorumlab_judge::engine::{Capabilities, Until};
use quorumlab_judge::{Engine, EngineError, Lab, RunOptions, Setup};
use quorumlab_model::Name;
use quorumlab_model::change::Change;
use quorumlab_model::event::Event;
use quorumlab_model::request::{Request, RequestId};
use quorumlab_sim::Simulator;

use crate::{fails, holds, plan};

const LEADER_CUT_OFF: &str = "cluster 2+1; elect b1; cut a b";

fn after_cut(steps: &str) -> String {
    format!("{LEADER_CUT_OFF}; {steps}")
}

#[test]
fn leader() {
    holds(&after_cut("expect leader in a within 8s; expect leader in all within 8s"));
    fails(&after_cut("expect leader in a within 300ms"), "the leader is b1");
    fails(&after_cut("wait 6s; expect leader in b within 20s"), "the leader is a");
    fails("cluster 1; freeze a1; expect leader in all within 3s", "is frozen");
}

#[test]
fn no_leader() {
    holds(&after_cut("wait 3s; expect no-leader in b for 5s"));
    holds("cluster 1; freeze a1; expect no-leader in all for 3s");
    fails(&after_cut("expect no-leader in a for 8s"), "was leader after");
}

#[test]
fn steps_down() {
    holds(&after_cut("expect steps-down b1 within 2.2E; expect steps-down leader within 2.2E"));
    fails(&after_cut("expect steps-down b1 within 0.5E"), "still claims");
    fails(&after_cut("expect steps-down a1 within 5s"), "b1 was the leader");
    fails("cluster 3; elect a1; power-off a1; expect steps-down a1 within 3s", "not running");
    fails("cluster 3; elect a1; wipe a1; expect steps-down a1 within 3s", "a1 ");
    holds("cluster 3; elect a1; elect a2; expect steps-down a1 within 1ms");
}

#[test]
fn requests_succeed_within() {
    for traffic in ["writes commit", "reads succeed"] {
        holds(&after_cut(&format!("expect {traffic} via a within 8s")));
        fails(&after_cut(&format!("expect {traffic} via all within 8s")), "through b1");
    }
    holds(&after_cut("expect stale-reads succeed via all within 100ms"));
    fails("cluster 2+1; power-off b; expect stale-reads succeed via b within 1s", "running voter");
    holds("cluster 3; power-off leader; expect writes commit via leader within 8s");
    fails("cluster 3; stop a2; expect writes commit via a1,a2 within 3s", "a2 is not running");
    fails("cluster 3; add learner a4 in a; expect reads succeed via a,a4 within 3s", "for learner");
    holds("cluster 1; wait 9s; expect writes commit via a1 within 1s");
    fails(
        "cluster 3; elect a1; remove a2; wait 9s; \
         expect stale-reads succeed via a2 within 1m",
        "no longer does: a2 is not running",
    );
}

#[test]
fn requests_succeed_for() {
    holds("cluster 2+1; expect writes commit via all for 1s; expect reads succeed via all for 1s");
    fails(&after_cut("expect writes commit via b for 100ms"), "through b1");
    fails("cluster 2+1; power-off b; expect writes commit via b for 1s", "running voter");
    holds("cluster 2+1; elect a1; power-off b; expect writes commit via a,b for 1s");
    fails("cluster 2+1; elect a1; power-off b; expect writes commit via a,b1 for 1s", "b1 is not");
}

#[test]
fn requests_fail_for() {
    holds(&after_cut("expect writes fail via b for 3s; expect reads fail via b for 1s"));
    fails(&after_cut("expect writes fail via a for 8s"), "committed after");
    fails(&after_cut("expect stale-reads fail via b for 1s"), "succeeded after");
    holds("cluster 2+1; power-off b; expect writes fail via b for 1s");
    fails("cluster 1+1+1; set rtt 350ms; expect writes fail via b for 200ms", "committed after");
}

#[test]
fn api() {
    holds("cluster 2+1; expect api up from b within 2s; cut a b; expect api down from b for 3s");
    fails("cluster 2+1; expect api down from b for 3s", "committed after");
    fails("cluster 2+1; set rtt 250ms; expect api down from b for 1ms", "committed after");
    fails("cluster 2+1; power-off a; expect api up from b within 3s", "no write");
}

#[test]
fn controller_restarts() {
    holds("cluster 3; wait 20s; expect controller-restarts = 0");
    fails(
        "cluster 3; wait 5s; disk all stall; wait 20s; expect controller-restarts = 0",
        "1 restart",
    );
}

#[test]
fn caught_up() {
    let lagging = "cluster 3; elect a1; isolate a3; wait 1s";
    holds(&format!("{lagging}; heal; expect caught-up a3 within 5s"));
    fails(&format!("{lagging}; put k v via a1; expect caught-up a3 within 2s"), "a3 has applied");
}

#[test]
fn converged() {
    holds(&after_cut("wait 4s; heal; expect converged within 10s"));
    holds("cluster 3; set writes 0/s; expect converged within 1s");
    fails(&after_cut("expect converged within 8s"), "b1 knows no leader");
    fails(
        "cluster 3; set writes 2000/s; elect a1; power-off a2,a3; expect converged within 500ms",
        "no fresh write",
    );
}

#[test]
fn voters_and_learners() {
    let grown = "cluster 3; expect learners none; add learner b1 in b";
    holds(&format!("{grown}; let one = a1; expect voters a3,a2,one; expect learners b1"));
    fails(&format!("{grown}; expect voters a1,a2,a3,b1"), "voters a1, a2, a3");
    fails(&format!("{grown}; expect learners none"), "learners b1");
}

#[test]
fn value() {
    holds(
        "cluster 3; get k via a1; expect value none; put k v via a2; get k via a3; expect value v",
    );
    fails("cluster 3; put k v via a1; get k via a1; expect value w", "\"v\"");
}

#[test]
fn refused() {
    holds(&after_cut("put k v via b1; expect refused \"timed out\""));
    fails(&after_cut("put k v via b1; expect refused \"unhealthy\""), "timed out");
    fails("cluster 3; put k v via a1; expect refused", "was not refused");
}

#[test]
fn elections() {
    holds("cluster 3; elect a2; wait 3s; expect elections = 0");
    fails("cluster 3; stop follower; expect elections = 0", "nothing was observed");
    fails(&after_cut("wait 8s; expect elections < 1"), "1 election in 8s");
}

#[test]
fn write_latency() {
    let distant = "cluster 2+1; set rtt 80ms; elect a1; wait 3s";
    holds(&format!(
        "{distant}; expect write-latency via a < 20ms; expect write-latency via b > 80ms"
    ));
    fails(&format!("{distant}; expect write-latency via b < 20ms"), "the median of 10 writes");
    fails("cluster 3; set writes 0/s; wait 1s; expect write-latency via a < 1s", "no background");
}

#[test]
fn write_success() {
    holds(&after_cut("wait 9s; expect write-success via b = 0%"));
    fails(&after_cut("wait 9s; expect write-success via b > 50%"), "0 of 30 writes");
    holds(&after_cut("wait 400ms; expect write-success via b = 0%"));
    fails(
        "cluster 2+1; elect a1; cut a b; wait 3s; expect write-success via all > 70%",
        "20 of 30",
    );
    fails(&after_cut("expect write-success via b = 0%"), "nothing was observed");
}

#[test]
fn lost_writes() {
    holds(
        "cluster 3; power-off all; expect lost-writes = 0; power-on all; wait 5s; expect lost-writes = 0",
    );
    holds("cluster 1; power-off a1; wipe a1; expect lost-writes > 0");
    let restored = "cluster 1; set writes 0/s; put k 1 via a1; backup b from a1; put k 2 via a1; \
                    put k 3 via a1; restore b onto a1; wait 3s";
    holds(&format!("{restored}; expect lost-writes = 2; get k via a1; expect value 1"));
    fails(&format!("{restored}; expect lost-writes = 0"), "2 on no remaining disk");
    let two_copies = "cluster 3; set writes 0/s; elect a2; isolate a1; put k v via a2";
    holds(&format!("{two_copies}; wipe a2; power-off a3; expect lost-writes = 0"));
    fails(&format!("{two_copies}; wipe a2,a3; heal; expect lost-writes = 0"), "1 on no remaining");
    fails(&format!("{two_copies}; force-new-cluster a1; expect lost-writes = 0"), "served by a1");
}

#[test]
fn writable_clusters() {
    holds(&after_cut("wait 5s; expect writable-clusters = 1"));
    fails(&after_cut("force-new-cluster b1; wait 8s; expect writable-clusters = 1"), "2 groups");
    let idle = "cluster 3; set writes 0/s";
    fails(&format!("{idle}; wait 5s; expect writable-clusters <= 1"), "no write was sent");
    let unwatched = format!("{idle}; put k v via a1; isolate a3; force-new-cluster a3; wait 5s");
    fails(&format!("{unwatched}; expect writable-clusters <= 1"), "since they parted");
}

/// The invariants would end this run long before its last line, so the engine hides what they need.
#[test]
fn a_partition_with_two_writable_sides_has_two_writable_clusters() {
    let script = "elect b1; cut a b; wait 6s; expect writable-clusters = 1";
    let verdict = |defect| {
        let plan = plan(&format!("cluster 2+1{defect}; {script}"));
        let outcome = quorumlab_judge::run(&ClientsOnly, &plan, 1, RunOptions::default());
        outcome.unwrap().steps.remove(3).verdict
    };
    assert!(verdict("").passed());
    let split = verdict("; set defect timeout-as-success");
    assert!(!split.passed() && split.evidence().unwrap().contains("2 groups"), "{split:?}");
}

struct ClientsOnly;
struct Opaque(Box<dyn Engine>);

impl Lab for ClientsOnly {
    fn open(&self, setup: &Setup) -> Result<Box<dyn Engine>, EngineError> {
        Ok(Box::new(Opaque(Simulator::default().open(setup)?)))
    }
}

impl Engine for Opaque {
    fn now(&self) -> Duration {
        self.0.now()
    }

    fn change(&mut self, change: &Change) -> Result<(), EngineError> {
        self.0.change(change)
    }

    fn submit(&mut self, id: RequestId, via: &Name, request: &Request) -> Result<(), EngineError> {
        self.0.submit(id, via, request)
    }

    fn advance(&mut self, until: Until, events: &mut Vec<Event>) -> Result<(), EngineError> {
        self.0.advance(until, events)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { storage: false, registers: false, compare_and_swap: true }
    }

    fn traffic_hash(&self) -> u64 {
        0
    }
}
