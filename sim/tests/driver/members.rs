//! Steps that start, stop, add and remove members.

use quorumlab_judge::{RunError, RunOptions};
use quorumlab_sim::Simulator;

use crate::{fails, holds, try_run};

#[test]
fn a_stopped_member_stays_down_through_a_power_cycle() {
    let cycled = "cluster 3; stop a1; power-off a1; power-on a1";
    fails(&format!("{cycled}; expect caught-up a1 within 3s"), "a1 is not running");
    holds(&format!("{cycled}; start a1; expect caught-up a1 within 3s"));
}

#[test]
fn a_frozen_leader_is_replaced_and_steps_down_when_it_thaws() {
    holds(
        "cluster 3; let old = leader; freeze old; expect writes commit via all within 8s; \
         thaw old; expect steps-down old within 3s; expect converged within 5s",
    );
}

#[test]
fn a_member_joins_as_its_preset_does() {
    for preset in ["kubeadm", "kubespray"] {
        holds(&format!(
            "cluster 3; set preset {preset}; add member b1 in b; expect voters a1,a2,a3,b1; \
             expect writes commit via b1 within 10s"
        ));
    }
}

#[test]
fn a_broken_member_is_promoted_once_it_is_mended() {
    holds(
        "cluster 3; add member b1 in b broken; wait 3s; expect learners b1; \
         start b1; wait 5s; expect voters a1,a2,a3,b1",
    );
}

#[test]
fn a_tried_add_is_followed_up_in_the_background() {
    holds(
        "cluster 3; try add member b1 in b; expect learners none; wait 5s; expect voters a1,a2,a3,b1",
    );
}

#[test]
fn a_removed_member_can_join_again_under_its_name() {
    holds(
        "cluster 3; elect a1; remove a3; expect voters a1,a2; expect converged within 5s; \
         add learner a3 in a; expect caught-up a3 within 5s; wait 1s; promote a3; \
         expect writes commit via a3 within 5s",
    );
}

#[test]
fn a_wiped_member_exits_and_the_rest_go_on() {
    holds("cluster 3; elect a1; wipe a3; expect converged within 3s; expect lost-writes = 0");
}

#[test]
fn workers_can_be_named_and_touch_no_member() {
    holds(
        r#"cluster inline; [nodes]; n1 = {}; w1 = { roles = ["worker"] }; end
        power-off w1; stop w1; isolate w1; remove w1; expect writes commit via all for 1s"#,
    );
}

#[test]
fn a_step_that_turns_out_senseless_is_bad_input_at_its_line() {
    for (text, line, cause) in [
        ("cluster 3; add member b1 in b; promote b1", 3, "already a voter"),
        ("cluster 3; elect a1; remove follower; add voter a3 in a", 4, "already a member"),
        ("cluster 3; force-new-cluster a", 2, "takes one member"),
        (
            "cluster 3; stop a1; backup b from a1; expect refused; restore b onto a",
            5,
            "not been taken",
        ),
    ] {
        let Err(RunError::Input(error)) = try_run(text, RunOptions::default()) else {
            panic!("{text}: no input error");
        };
        let (source, bytes) = error.place.unwrap();
        assert_eq!(source.line_of(bytes.start), line, "{text}");
        assert!(error.message.contains(cause), "{}", error.message);
    }
}

#[test]
fn the_step_after_a_recovery_sees_the_new_cluster() {
    holds(
        "cluster 3; set writes 0/s; put k v via a1; wait 1s; backup b from a1; power-off all; \
         restore b onto a1,a2; expect lost-writes = 0; expect voters a1,a2",
    );
    holds("cluster 3; power-off a1,a2; force-new-cluster a3; expect voters a3");
}

#[test]
fn a_machine_that_is_off_can_be_added_again() {
    holds(
        "cluster 3; power-off a1,a2; force-new-cluster a3; add member a1 in a; \
         expect writes commit via a1 within 10s; expect voters a1,a3",
    );
    holds(
        "cluster 3; power-off a3; wait 10s; remove a3; add voter a3 in a; \
         expect writes commit via a3 within 10s",
    );
}

#[test]
fn a_cluster_that_is_down_is_not_writable_beside_its_successor() {
    holds(
        "cluster 5; set writes 100/s; backup b from a1; restore b onto all; \
         expect writes commit via all within 10s; expect writable-clusters = 1",
    );
}

#[test]
fn a_recovery_that_does_not_come_up_is_refused() {
    let stalled = "cluster 2; backup b from a1; disk all stall";
    holds(&format!("{stalled}; restore b onto a; expect refused \"did not come up\""));
    holds(&format!("{stalled}; force-new-cluster a2; expect refused \"did not come up\""));
}

#[test]
fn elect_ends_with_a_leader_that_still_leads() {
    holds("cluster 3; elect a1; freeze a1; elect a1; expect refused");
    holds("cluster 3; elect a1; isolate a1; wait 900ms; elect a1; expect refused");
}

#[test]
fn a_member_with_an_old_log_and_a_high_term_does_not_keep_the_other_from_winning() {
    for seed in 0..40 {
        holds(&format!(
            "cluster 2+1; set rtt 40ms; set writes 0/s; set longest-retry 1s; set pre-vote off; \
             set seed {seed}; elect b1; isolate b1; wait 6s; put k v via a; wait 6s; \
             power-off all; heal; power-on a2,b1; expect leader in a2 within 20s"
        ));
    }
}

/// openraft would renew its old leader's lease, and refuse its vote for most of an election timeout.
#[test]
fn a_member_that_has_just_started_knows_no_leader_and_votes_at_once() {
    let text = "cluster 3\nset start-up 0s\nelect a1\npower-off a1,a2\nwait 5s\npower-on a2\n\
                expect leader in a2,a3 within 5s";
    let outcome = Simulator::default().run(&text.parse().unwrap(), 0..20).unwrap();
    assert!(outcome.expectations()[0].elapsed.unwrap().min.as_millis() < 500);
}
