//! Each kind of expectation, holding and failing.

use crate::{fails, holds};

const LEADER_CUT_OFF: &str = "cluster 2+1; elect b1; cut a b";

fn after_cut(steps: &str) -> String {
    format!("{LEADER_CUT_OFF}; {steps}")
}

#[test]
fn leader() {
    holds(&after_cut("expect leader in a within 8s; expect leader in all within 8s"));
    fails(&after_cut("expect leader in a within 300ms"), "the leader is b1");
}

#[test]
fn no_leader() {
    holds(&after_cut("wait 3s; expect no-leader in b for 5s"));
    fails(&after_cut("expect no-leader in a for 8s"), "was leader after");
}

#[test]
fn steps_down() {
    holds(&after_cut("expect steps-down b1 within 2.2E; expect steps-down leader within 2.2E"));
    fails(&after_cut("expect steps-down b1 within 0.5E"), "still claims");
    fails(&after_cut("expect steps-down a1 within 5s"), "b1 was the leader");
    fails("cluster 3; elect a1; power-off a1; expect steps-down a1 within 3s", "not running");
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
}

#[test]
fn requests_succeed_for() {
    holds("cluster 2+1; expect writes commit via all for 1s; expect reads succeed via all for 1s");
    fails(&after_cut("expect writes commit via b for 100ms"), "through b1");
    fails("cluster 2+1; power-off b; expect writes commit via b for 1s", "running voter");
}

#[test]
fn requests_fail_for() {
    holds(&after_cut("expect writes fail via b for 3s; expect reads fail via b for 1s"));
    fails(&after_cut("expect writes fail via a for 8s"), "succeeded after");
    fails(&after_cut("expect stale-reads fail via b for 1s"), "succeeded after");
    fails("cluster 2+1; power-off b; expect writes fail via b for 1s", "nothing could be tried");
}

#[test]
fn api() {
    holds("cluster 2+1; expect api up from b within 2s; cut a b; expect api down from b for 3s");
    fails("cluster 2+1; expect api down from b for 3s", "succeeded after");
    fails("cluster 2+1; power-off a; expect api up from b within 3s", "no write");
}

#[test]
fn controller_restarts() {
    holds("cluster 3; wait 20s; expect controller-restarts = 0");
    fails("cluster 3; wait 5s; disk all stall; wait 20s; expect controller-restarts = 0", "it was");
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
    fails(&after_cut("wait 8s; expect elections < 1"), "it was 1");
}

#[test]
fn write_latency() {
    let distant = "cluster 2+1; set rtt 80ms; elect a1; wait 3s";
    holds(&format!(
        "{distant}; expect write-latency via a < 20ms; expect write-latency via b > 80ms"
    ));
    fails(&format!("{distant}; expect write-latency via b < 20ms"), "the median was");
    fails("cluster 3; set writes 0/s; wait 1s; expect write-latency via a < 1s", "no background");
}

#[test]
fn write_success() {
    holds(&after_cut("wait 9s; expect write-success via b = 0%"));
    fails(&after_cut("wait 9s; expect write-success via b > 50%"), "0% committed");
    fails(&after_cut("wait 200ms; expect write-success via b = 0%"), "no background");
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
    fails(&format!("{restored}; expect lost-writes = 0"), "it was 2");
}

#[test]
fn writable_clusters() {
    holds(&after_cut("wait 5s; expect writable-clusters = 1"));
    fails(&after_cut("force-new-cluster b1; wait 8s; expect writable-clusters = 1"), "it was 2");
}
