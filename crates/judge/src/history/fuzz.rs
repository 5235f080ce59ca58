//! Damaged histories and traces never panic, and a refusal names the file without quoting it.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use quorumlab_model::event::{ClusterId, Event, EventKind};
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};
use quorumlab_model::{Source, trace};

use super::{Verdict, judge_text};

const LOG: &str = "INFO  jepsen.core - Worker 0 starting
INFO  jepsen.util - 0 :invoke :write 1
INFO  jepsen.util - 1 :invoke :cas [1 2]
INFO  jepsen.util - :nemesis :info :start nil
INFO  jepsen.util - 0 :info :write :timed-out
INFO  jepsen.util - 1 :ok :cas [1 2]
INFO  jepsen.util - 2 :invoke :read nil
INFO  jepsen.util - 2 :ok :read 2
";

const MAPS: &str = r#"[{:process 0, :type :invoke, :f :write, :value "a b"}
 #jepsen.history.Op{:process 1, :type :invoke, :f :cas, :value [nil 2]}
 {:process 0, :type :ok, :f :write, :value "a b"}
 {:process 1, :type :fail, :f :cas, :value [nil 2], :error [:down "\"}"]}]
"#;

/// What is put into a file, with `|` between the pieces.
const PIECES: &str = "|\n|\r| |\t|,|:|;|#|[|]|{|}|(|\"|\\|-| - |$ |é|\u{feff}|\0|0|1|-1|1e999|\
    99999999999999999999|nil|null|:ok|:fail|:invoke|:read|:cas|INFO|#jepsen.history.Op";

fn our_trace() -> String {
    let (key, value, cluster) = (String::from("k"), String::from("1"), ClusterId(0));
    let calls = [
        (
            Request::Put { key: key.clone(), value: value.clone() },
            Answer::Written { cluster, position: 1, changed: true },
        ),
        (Request::Get { key, stale: false }, Answer::Read { cluster, value: Some(value) }),
    ];
    let kinds = (0..).map(RequestId).zip(calls).flat_map(|(id, (request, answer))| {
        let asked = EventKind::Asked { id, via: "a1".into(), request, purpose: Purpose::Step };
        [asked, EventKind::Answered { id, answer }]
    });
    let events: Vec<_> = kinds.map(|kind| Event { at: Duration::ZERO, kind }).collect();
    let mut bytes = Vec::new();
    trace::write(&mut bytes, &trace::Header::default(), &events).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn samples() -> Vec<String> {
    vec![LOG.into(), MAPS.into(), our_trace()]
}

/// A sample with some lines repeated elsewhere, and then some characters replaced.
fn damaged() -> impl Strategy<Value = String> {
    let repeats = prop::collection::vec(any::<[Index; 2]>(), 0..3);
    let edit = (any::<Index>(), 0..6_usize, select(Vec::from_iter(PIECES.split('|'))));
    let edits = prop::collection::vec(edit, 0..4);
    (select(samples()), repeats, edits).prop_map(|(sample, repeats, edits)| {
        let mut lines: Vec<_> = sample.split_inclusive('\n').collect();
        for [from, to] in repeats {
            lines.insert(to.index(lines.len()), *from.get(&lines));
        }
        let mut text: Vec<_> = lines.concat().chars().collect();
        for (at, length, piece) in edits {
            let start = at.index(text.len());
            text.splice(start..text.len().min(start + length), piece.chars());
        }
        String::from_iter(text)
    })
}

#[test]
fn the_samples_are_sound() {
    for text in samples() {
        assert_eq!(judge_text(&Source::new("file", &text)).unwrap().verdict, Verdict::Linearizable);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_judged_or_refused(text in damaged()) {
        let judged = judge_text(&Source::new("file", &text));
        let on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        prop_assert_eq!(&judged, &judge_text(&Source::new("file", &on_windows)));
        if let Err(error) = judged {
            prop_assert!(error.message.starts_with("file") && error.place.is_none(), "{error}");
        }
    }
}
