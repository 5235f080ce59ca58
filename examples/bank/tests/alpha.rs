//! This project is locked to openraft's alpha, so here the guards against its faults are needed.

use quorumlab_sim::{Outcome, Scenario, Simulator};

fn run(text: &str) -> Outcome {
    Simulator::default().run(&Scenario::parse(text).unwrap(), 0..40).unwrap()
}

#[test]
fn each_fault_of_the_alpha_shows_only_without_its_guard() {
    for fault in [
        "change-after-removal",
        "leader-restore",
        "lease-forgotten",
        "lease-ignored",
        "purge-overtaken",
    ] {
        let file =
            format!("{}/../../scenarios/regressions/{fault}.scenario", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(file).unwrap();
        // Any change to the simulator moves a fault of timing, so it gets many seeds.
        let with = |line: &str| {
            let lines = text.lines().map(|it| if it.starts_with("set seed") { line } else { it });
            Vec::from_iter(lines).join("\n")
        };
        run(&with("")).assert_passed();
        assert!(!run(&with(&format!("set defect {fault}"))).passed(), "{fault}");
    }
}

#[test]
fn a_change_whose_first_half_would_remove_the_leader_is_refused() {
    let text = "cluster 2+1; set behaviour openraft; set seed 0; elect a2; try change-membership a2,b1 retain; \
                wait 10ms; power-off all; power-on all; elect a1; wait 1s; change-membership a2; \
                expect refused \"first half\"";
    run(&text.replace("; ", "\n")).assert_passed();
}
