//! Disks that spike, and values of a real size.

use quorumlab_judge::RunOptions;
use quorumlab_model::event::EventKind;
use quorumlab_model::request::{Answer, Request};

use crate::{fails, holds, try_run};

#[test]
fn spikes_depose_leaders_wherever_they_are_written_until_a_plain_fsync_ends_them() {
    let nodes = ["x", "y", "z"].map(|name| format!("nodes.{name}.spikes = '3s every 10s'"));
    for start in [
        "cluster 3; disk all fsync 2ms spikes 3E every 10E".to_owned(),
        "cluster 3; set spikes 3s every 10s".to_owned(),
        format!("cluster inline; {}; end", nodes.join("; ")),
    ] {
        holds(&format!(
            "{start}; wait 2m; expect elections >= 3; disk all fsync 2ms; wait 10s; \
             heal; wait 2m; expect elections = 0"
        ));
    }
}

#[test]
fn a_spiky_cluster_is_not_taken_for_one_that_fails() {
    fails(
        "cluster 3; set election 5s; disk all fsync 2ms spikes 1s every 1ms; wait 5s; \
         expect writes fail via all for 100ms",
        "committed after",
    );
}

#[test]
fn nor_is_one_that_needs_time_to_carry_a_value() {
    fails(
        "cluster 1+1+1; set value-size 1MB; set writes 0/s; link all all bandwidth 4Mbit; \
         expect writes fail via leader for 10ms",
        "committed after",
    );
}

#[test]
fn only_large_values_are_stopped_by_an_mtu_or_fill_a_quota() {
    for fault in ["elect a1; link a1 a2,a3 mtu 1300; wait 1s", "set quota 100KB; wait 10s"] {
        let line = "expect writes fail via a1 for 2s";
        holds(&format!("cluster 3; set value-size 3KB; {fault}; {line}"));
        fails(&format!("cluster 3; {fault}; {line}"), "committed after");
    }
}

#[test]
fn probes_go_as_often_as_they_are_told() {
    let line = "expect writes commit via a1 for 2s";
    for (set, sent) in [("20ms", "100 writes sent"), ("500ms", "4 writes sent")] {
        let text = format!("cluster 3; set probe-every {set}; {line}");
        let outcome = try_run(&text, RunOptions::default()).unwrap();
        assert!(format!("{:?}", outcome.steps[0].verdict).contains(sent), "{:?}", outcome.steps);
    }
}

#[test]
fn the_padding_stays_out_of_events() {
    let text = "cluster 3; set value-size 100KB; wait 3s; \
                expect writes commit via all for 1s; expect reads succeed via all for 3s";
    let outcome = try_run(text, RunOptions { record: true, ..RunOptions::default() }).unwrap();
    assert!(outcome.passed());
    let (mut written, mut read) = (Vec::new(), Vec::new());
    for event in outcome.events {
        match event.kind {
            EventKind::Asked { request: Request::Put { value, .. }, .. } => written.push(value),
            EventKind::Answered { answer: Answer::Read { value, .. }, .. } => read.extend(value),
            _ => {}
        }
    }
    assert!(written.iter().all(|value| value.parse::<u64>().is_ok()));
    assert!(!read.is_empty() && read.iter().all(|value| written.contains(value)));
}
