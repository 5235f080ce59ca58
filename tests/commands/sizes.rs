use serde_json::Value;

use crate::support::Folder;

/// One figure for each size, from one voter up.
fn column(flags: &str, pointer: &str) -> Vec<f64> {
    let report = Folder::new().run(&format!("sizes --json --seeds 2 {flags}")).exits(0).json();
    let sizes = (1..).map_while(|voters| report["sizes"].get(voters.to_string()));
    sizes.map(|size| size.pointer(pointer).and_then(Value::as_f64).unwrap()).collect()
}

/// Claim N1.
#[test]
fn a_majority_is_needed_and_the_rest_can_fail() {
    assert_eq!(column("", "/quorum"), [1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 4.0]);
    assert_eq!(column("", "/tolerated_failures"), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0]);
}

/// Claim N2.
#[test]
fn an_even_size_is_less_available_than_the_one_below() {
    let found = column("--max 4 --availability 90%", "/availability");
    let expected = [0.9, 0.81, 0.972, 0.9477];
    assert!(
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9),
        "{found:?}"
    );
    assert!(found[1] < found[0] && found[3] < found[2]);
}

/// Claim N4. Followers work side by side, so with no CPU in the model, more of them cost little.
#[test]
fn replication_costs_a_round_trip_but_further_voters_cost_little() {
    let near = column("--max 9", "/write_latency_ms/median");
    assert!(near[2] > near[0] + 0.9, "{near:?}");
    assert!(near[3..].iter().all(|latency| (latency / near[2] - 1.0).abs() < 0.1), "{near:?}");
    let far = column("--max 3 --set rtt=50ms", "/write_latency_across_sites_ms/median");
    assert!(far[0] < 10.0 && far[2] > 50.0, "{far:?}");
}

#[test]
fn the_report_names_what_is_left_out_and_its_rows_replay() {
    let folder = Folder::new();
    let ran = folder.run("sizes --seeds 1 --save rows").exits(0).fits_a_terminal();
    ran.prints(&["1, 3, 5, 7 tolerate 0, 1, 2, 3", "99.97%", "CPU is not modelled"]);
    folder.run("run rows --seeds 1").exits(0);
}

#[test]
fn senseless_flags_are_refused() {
    for share in ["101%", "99", "NaN", "high"] {
        Folder::new().run(&format!("sizes --availability {share}")).refuses(&["0% to 100%"]);
    }
    Folder::new().run("sizes --set writes=0/s").refuses(&["no latency to measure"]);
}
