use serde_json::Value;

use crate::support::{Folder, Ran, VPN_CUT};

/// Short timeouts keep 200 seeds of it quick.
const EVERY_FAULT: &str = "\
cluster 2+1
set heartbeat 100ms
set election 500ms
set writes 4/s
elect b1
put colour red via a1
backup monday from a1
add learner b2 in b
expect caught-up b2 within 10s
wait 500ms
promote b2
remove b2
link a b rtt 30ms jitter 10ms loss 2% bandwidth 10Mbit
cut a b
wait 1.2s
heal
cut a1 -> a2
isolate b1
wait 300ms
heal
flap a b down 100ms up 100ms
freeze a1
disk a2 stall
wait 400ms
thaw a1
disk a2 fsync 20ms
heal
fail a-b
stop a2
repair a-b
start a2
power-off all
power-on all
expect writes commit via a within 20s
get colour via a1
wipe b1
force-new-cluster a1
restore monday onto a2
expect writes commit via a2 within 10s
";

fn hash(ran: Ran) -> Value {
    let hash = ran.exits(0).json()["scenarios"][0]["trace_hash"].clone();
    assert!(hash.is_string());
    hash
}

#[test]
fn two_hundred_seeds_of_every_fault_hash_alike_across_processes_and_jobs() {
    let folder = Folder::new().with("x.scenario", EVERY_FAULT);
    let with_jobs =
        |jobs| hash(folder.run(&format!("run x.scenario --json --seeds 200 --jobs {jobs}")));
    assert_eq!(with_jobs(1), with_jobs(3));
}

#[test]
fn the_hash_follows_what_happens_and_not_how_it_is_written() {
    let restyled =
        format!("\u{feff}# A comment.\n\n{}", VPN_CUT.replace("cut a b", "CUT\ta  b # why"))
            .replace("heal", "say \"It is back.\"\nheal")
            .replace('\n', "\r\n");
    let folder = Folder::new().with("x.scenario", VPN_CUT).with("else/where.scenario", &restyled);
    let of = |arguments| hash(folder.run(&format!("run --json --seeds 2 {arguments}")));
    let plain = of("x.scenario");
    assert_eq!(plain, of("else/where.scenario"));
    assert_eq!(plain, of("x.scenario --trace t.jsonl"));
    assert_ne!(plain, of("x.scenario --seed 1"));
    assert_ne!(plain, of("x.scenario --set rtt=21ms"));
}

#[test]
fn logs_carry_the_member_and_simulated_time_and_so_repeat_exactly() {
    let folder = Folder::new().with("x.scenario", VPN_CUT);
    let arguments = "run x.scenario --seeds 1 --json";
    let logged = || Ran::from(folder.command(arguments).env("RUST_LOG", "openraft=info")).exits(0);
    let (first, second, quiet) = (logged(), logged(), folder.run(arguments));
    let opening = |ran: &Ran| -> Vec<String> {
        let lines = ran.stderr.lines().filter(|line| line.contains(" INFO "));
        lines.filter_map(|line| Some(line.split_once("openraft")?.0.into())).collect()
    };
    assert!(opening(&first).iter().any(|line| line.contains("b1")), "{}", first.stderr);
    assert_eq!(opening(&first), opening(&second));
    assert_eq!((quiet.stdout, quiet.stderr), (first.stdout, String::new()));
}
