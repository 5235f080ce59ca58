//! Printing and parsing agree over the whole language, and no text makes a parser panic.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::{collection::vec, option};
use quorumlab_model::scenario::*;
use quorumlab_model::units::{Bandwidth, Rate, Share, Size, Span};
use quorumlab_model::{Name, Plan, Setting, Source, Topology};

use crate::OFFICE;

const TRICKY: &str =
    "all|Leader|follower|none|via|in|on|until|within|stale|broken|inline|end|2\\+1";

fn text() -> impl Strategy<Value = String> {
    prop_oneof![TRICKY, r#"[a-c #",=<>\\é\n\t-]{0,5}"#, ".{0,4}"]
}

fn name() -> impl Strategy<Value = Name> {
    prop_oneof![TRICKY, r#"[a-c#",=<>\\é:.'-][a-c #">-]{0,3}"#].prop_map(Name::from)
}

fn who() -> impl Strategy<Value = Who> {
    let role = select(vec![Target::All, Target::Leader, Target::Follower]);
    vec(prop_oneof![role, name().prop_map(Target::Named)], 1..3).prop_map(Who)
}

fn span() -> impl Strategy<Value = Span> {
    prop_oneof![
        any::<u64>().prop_map(|nanos| Span::Fixed(Duration::from_nanos(nanos))),
        (0..100_u32, select(vec![1, 250, 100_000, 30_000_000, 3_600_000_000]))
            .prop_map(|(count, micros)| Span::Fixed(Duration::from_micros(micros) * count)),
        any::<u32>().prop_map(|thousandths| Span::Elections { thousandths }),
    ]
}

prop_compose! {
    /// Every form of step, filled in with the same random parts.
    fn every_step()(
        (a, b, via) in (who(), who(), option::of(who())),
        (name, site, key, value) in (name(), name(), text(), text()),
        (span, other, flag, count) in (span(), span(), any::<bool>(), any::<u64>()),
        (per_million, bits_per_second, mtu) in (0..=1_000_000_u32, 1000_u64.., option::of(1..9000_u32)),
        moment in select(&Moment::ALL[..]),
        joining in select(&Joining::ALL[..]),
        traffic in select(&Traffic::ALL[..]),
        counter in select(&Counter::ALL[..]),
        comparison in select(&Comparison::ALL[..]),
    ) -> Vec<Step> {
        use {Action::*, Expectation::*};
        let (who, pair, n) = (|| a.clone(), || [a.clone(), b.clone()], || name.clone());
        let share = Share { per_million };
        let change = LinkChange {
            rtt: flag.then_some(span),
            jitter: mtu.map(|_| other),
            loss: flag.then_some(share),
            bandwidth: flag.then_some(Bandwidth { bits_per_second }),
            mtu,
        };
        let simple: [fn(Who) -> Action; 11] = [
            Elect, PowerOff, PowerOn, Stop, Start, Freeze, Thaw, Isolate, DiskStall, Wipe,
            ForceNewCluster,
        ];
        let actions = simple.map(|action| action(who())).into_iter().chain([
            Fail(n()),
            Repair(n()),
            Cut { from: who(), to: b.clone(), one_way: flag },
            Flap { between: pair(), down: span, up: other },
            Link { between: pair(), change },
            Heal(flag.then(pair)),
            DiskFsync(who(), span, flag.then_some(SpikeSpans { length: other, every: span })),
            Add { joining, name: n(), site: site.clone(), broken: flag, via: via.clone() },
            Promote { name: n(), via: via.clone() },
            Remove { who: who(), via: via.clone() },
            Put { key: key.clone(), value: value.clone(), via: who() },
            Get { key: key.clone(), via: who(), stale: flag },
            Backup { name: n(), from: who() },
            Restore { name: n(), onto: who() },
        ]);
        let expectations = [
            Leader { among: who(), within: span },
            NoLeader { among: who(), during: span },
            StepsDown { who: who(), within: span },
            SucceedWithin { traffic, via: who(), within: span },
            SucceedFor { traffic, via: who(), during: span },
            FailFor { traffic, via: who(), during: span },
            ApiUp { from: n(), within: span },
            ApiSteady { from: n(), within: span },
            NodesReady { site: n(), during: span },
            NodesNotReady { site: n(), within: span },
            ApiDown { from: n(), during: span },
            CaughtUp { who: who(), within: span },
            Replicated { within: span },
            Converged { within: span },
            Voters(vec![n(), site.clone()]),
            Learners(flag.then(n).into_iter().collect()),
            Value(flag.then(|| value.clone())),
            Refused(flag.then(|| value.clone())),
            Count { counter, comparison, limit: count },
            WriteLatency { via: who(), comparison, limit: span },
            WriteSuccess { via: who(), comparison, limit: share },
            WriteGap { comparison, limit: span },
        ];
        let others = [
            Step::Wait(span),
            Step::WaitUntil { moment, on: via, within: span },
            Step::Say(key),
            Step::Let { name: n(), who: who() },
        ];
        let actions = actions.flat_map(|action| [Step::Act(action.clone()), Step::Try(action)]);
        actions.chain(expectations.map(Step::Expect)).chain(others).collect()
    }
}

fn cluster() -> impl Strategy<Value = Cluster> {
    let inline = vec(name(), 1..4).prop_map(|names| {
        let nodes = names.into_iter().map(|name| (name, Default::default())).collect();
        Cluster::Inline(Topology { nodes, ..Topology::default() })
    });
    let shorthand = vec(1..5_usize, 1..4).prop_map(Cluster::Shorthand);
    prop_oneof![shorthand, vec(text(), 1..3).prop_map(Cluster::Files), inline]
}

fn settings() -> impl Strategy<Value = Vec<Setting>> {
    (0..1_u64 << 40, 0..10_000_000_u64, any::<u64>()).prop_map(|(bytes, rate, seed)| {
        let fixed = "preset=talos heartbeat=50ms election=2s pre-vote=on strict-reconfig=off \
                     etcd-version=3.5.16 behaviour=openraft shared-requests=20/s rtt=0.5ms \
                     local-rtt=3ms value-size=4KB fsync=0s \
                     quota=8GiB snapshot-every=9 detect-dead=1m defect=no-step-down";
        let drawn = [
            Setting::Data(Size { bytes }),
            Setting::Writes(Rate { per_thousand_seconds: rate }),
            "spikes=1.5s every 2m".parse().unwrap(),
            Setting::Seed(seed),
        ];
        fixed.split(' ').map(|flag| flag.parse().unwrap()).chain(drawn).collect()
    })
}

/// Replaces a few stretches of the text.
fn mangle(text: &str, edits: &[(Index, usize, String)]) -> String {
    let mut chars: Vec<_> = text.chars().collect();
    for (at, length, new) in edits {
        let start = at.index(chars.len() + 1);
        chars.splice(start..chars.len().min(start + length), new.chars());
    }
    chars.into_iter().collect()
}

fn edits() -> impl Strategy<Value = Vec<(Index, usize, String)>> {
    let new = prop_oneof![text(), "[0-9]{1,45}", r"[\[\]{}.='\r\u{feff}]{1,2}"];
    vec((any::<Index>(), 0..6_usize, new), 1..4)
}

fn assert_can_be_shown(error: &quorumlab_model::InputError) {
    let (source, bytes) = error.place.as_ref().expect("a place");
    assert!(source.text.get(bytes.clone()).is_some(), "{error}: {bytes:?}");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn scenarios_round_trip(cluster in cluster(), settings in settings(), steps in every_step()) {
        let read = Scenario::from_steps("x", cluster.clone(), settings.clone(), steps.clone())?;
        prop_assert_eq!(read.to_string(), &*read.source.text);
        prop_assert_eq!(read.cluster.value, cluster);
        prop_assert_eq!(read.settings.into_iter().map(|it| it.value).collect::<Vec<_>>(), settings);
        prop_assert_eq!(read.steps.into_iter().map(|it| it.value).collect::<Vec<_>>(), steps);
    }

    #[test]
    fn mangled_scenarios_never_panic(steps in every_step(), edits in edits()) {
        for step in steps {
            let text = format!("cluster 2+1\n{}", mangle(&step.to_string(), &edits));
            Plan::self_contained(&text, &[]).err().iter().for_each(assert_can_be_shown);
        }
    }

    #[test]
    fn mangled_topologies_never_panic(all in vec(edits(), 8)) {
        for edits in all {
            match Topology::parse(&Source::new("x", &mangle(OFFICE, &edits))) {
                Ok(read) => prop_assert_eq!(Topology::parse(&Source::new("x", &read.to_toml()))?, read),
                Err(error) => assert_can_be_shown(&error),
            }
        }
    }
}
