//! Every setting and step value works at its smallest, or is refused with its lower limit.

use crate::support::Folder;

const TINY: [&str; 3] = ["0s", "1ns", "1us"];

/// Times are in election timeouts, so that short ones make no long run.
const OUTAGE: &str = "\
let old = leader
power-off old
expect writes commit via all within 20E
power-on old
expect converged within 40E
";

#[test]
fn each_delay_may_be_next_to_nothing_alone() {
    let folder = Folder::new().with("x.scenario", &format!("cluster 2+1\n{OUTAGE}"));
    for key in ["rtt", "fsync", "detect-dead"] {
        for time in TINY {
            folder.run(&format!("run x.scenario --seeds 1 --set {key}={time}")).exits(0);
        }
    }
}

#[test]
fn everything_may_be_at_its_smallest_together() {
    for time in TINY {
        let scenario = format!(
            "cluster inline
             [nodes]
             x = {{ site = 'a', fsync = '{time}' }}
             y = {{ site = 'a' }}
             z = {{ site = 'b' }}
             [links.wan]
             between = ['a', 'b']
             rtt = '{time}'
             jitter = '{time}'
             end
             set heartbeat 1ms
             set election 5ms
             set fsync {time}
             set detect-dead {time}
             set snapshot-every 1
             set data 1B
             set writes 0.001/s
             link x y rtt {time} jitter {time}
             disk z fsync {time}
             wait {time}
             wait until vote within {time}
             put k v via leader
             power-off follower
             wait 100ms
             power-on all
             expect converged within 5s"
        );
        let folder = Folder::new().with("x.scenario", &scenario);
        for behaviour in ["etcd", "openraft"] {
            folder.run(&format!("run x.scenario --seeds 1 --set behaviour={behaviour}")).exits(0);
        }
    }
}

#[test]
fn with_no_detection_time_the_living_count_and_the_dead_do_not() {
    let scenario = "cluster 3
        set detect-dead 0s
        add learner n1 in a
        remove n1
        elect a1
        power-off a3
        wait 400ms
        remove a2
        expect refused \"unhealthy cluster\"
        wait 10m
        expect writes commit via a1 within 601s";
    Folder::new().with("x.scenario", scenario).run("run x.scenario --seeds 2").exits(0);
}

#[test]
fn what_repeats_needs_a_millisecond() {
    for time in TINY {
        for line in [
            format!("set heartbeat {time}"),
            format!("set election {time}"),
            format!("flap a b down {time} up 1s"),
            format!("flap a b down 1s up {time}"),
        ] {
            let folder =
                Folder::new().with("x.scenario", &format!("cluster 2+1\n{line}\n{OUTAGE}"));
            folder.run("run x.scenario").refuses(&["at least 1ms", "x.scenario:2"]);
        }
    }
}
