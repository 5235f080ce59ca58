use quorumlab_model::units::{Bandwidth, Share, Size, Span, format_duration};
use quorumlab_model::{Setting, Settings};

fn resolve(layers: [&str; 3]) -> Settings {
    let parse = |layer: &str| layer.split_whitespace().map(|it| it.parse().unwrap()).collect();
    let [topology, scenario, flags]: [Vec<Setting>; 3] = layers.map(parse);
    Settings::resolve(&topology, &scenario, &flags).unwrap()
}

#[test]
fn later_layers_win_and_a_preset_only_fills_gaps() {
    let settings =
        resolve(["election=4s rtt=1ms fsync=1ms", "rtt=2ms fsync=2ms", "preset=k3s fsync=3ms"]);
    let times = [settings.heartbeat, settings.election, settings.rtt, settings.fsync];
    assert_eq!(times.map(format_duration), ["500ms", "4s", "2ms", "3ms"]);
    assert_eq!(resolve([""; 3]), Settings::default());
}

#[test]
fn pre_vote_follows_the_version_and_the_behaviour() {
    for (flags, on) in [
        ("etcd-version=3.4.23", false),
        ("etcd-version=v3.5", true),
        ("behaviour=openraft", false),
        ("pre-vote=on behaviour=openraft", true),
    ] {
        assert_eq!(resolve(["", "", flags]).pre_vote, on, "{flags}");
    }
}

#[test]
fn quantities_have_the_value_that_was_written() {
    assert_eq!("2 gib".parse(), Ok(Size { bytes: 2 << 30 }));
    assert_eq!("1.5Mbit/s".parse(), Ok(Bandwidth { bits_per_second: 1_500_000 }));
    assert_eq!("0.1%".parse(), Ok(Share { per_million: 1000 }));
    assert_eq!("2.2E".parse(), Ok(Span::Elections { thousandths: 2200 }));
    assert_eq!("1.5M".parse::<Span>().unwrap().to_string(), "90s");
}

#[test]
fn bad_values_name_their_cause() {
    for (flag, says) in [
        ("election=1000", "has no unit"),
        ("election=51s", "over the limit of 50s"),
        ("heartbeat=0s", "at least 1ms"),
        ("rtt=-1ms", "is negative"),
        ("rtt=99999999999999999999999999999999999999999h", "over the limit"),
        ("writes=1000000/s", "over the limit"),
        ("snapshot-every=0", "at least 1"),
        ("prevote=on", "did you mean `pre-vote`?"),
        ("defect=early-flsh", "did you mean `early-flush`?"),
    ] {
        let error = flag.parse::<Setting>().unwrap_err().to_string();
        assert!(error.contains(says), "{flag}: {error}");
    }
}
