use std::time::Duration;

use quorumlab_model::event::{ClusterId, Event, EventKind};
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};

use super::register::{self, Effect, Operation, Ruling, Start};
use super::*;

/// Operations with `;` between them, as lines of a Jepsen log.
fn log(operations: &str) -> Result<Judgement, InputError> {
    let lines = operations.split("; ").map(|line| format!("INFO  jepsen.util - {line}\r\n"));
    judge_text(&Source::new("test.log", &lines.collect::<String>()))
}

fn blamed_line(judgement: Result<Judgement, InputError>) -> Option<usize> {
    match judgement.unwrap().verdict {
        Verdict::Linearizable => None,
        Verdict::NotLinearizable(culprit) => culprit.line,
        Verdict::Unknown => panic!("no verdict"),
    }
}

#[test]
fn a_stale_read_is_blamed_by_its_line() {
    let stale = "0 :invoke :write 1; 0 :ok :write 1; 1 :invoke :read nil; 1 :ok :read nil; \
                 1 :invoke :read nil; 1 :ok :read 1";
    assert_eq!(blamed_line(log(stale)), Some(4));
}

#[test]
fn a_write_that_timed_out_may_land_late_but_only_once() {
    let late = "0 :invoke :write 1; 0 :info :write :timed-out; :nemesis :info :start nil; \
                1 :invoke :write 2; 1 :ok :write 2; 1 :invoke :cas [2 3]; 1 :fail :cas [2 3]";
    assert_eq!(blamed_line(log(late)), None);
    let twice =
        format!("{late}; 1 :invoke :write 2; 1 :ok :write 2; 1 :invoke :read nil; 1 :ok :read 1");
    assert_eq!(blamed_line(log(&twice)), Some(11));
}

#[test]
fn maps_are_read_and_a_swap_that_failed_with_an_error_says_nothing() {
    let maps = |error: &str| {
        let text = format!(
            "$ cat history.edn\n\n[{{:type :invoke, :f :cas, :value [nil 1], :process 0}}\n \
             {{:process 0 :type :fail :f :cas :value [nil 1] {error}}}]\n\
             {{:type :invoke, :f :write, :value \"a, b\", :process 1}}"
        );
        blamed_line(judge_text(&Source::new("history.edn", &text)))
    };
    assert_eq!((maps(""), maps(":error [:down \"no } leader\"]")), (Some(4), None));
}

#[test]
fn bad_input_names_its_line() {
    for bad in [
        "1 :ok :read 1",
        "0 :invoke :read nil",
        "0 :ok :write 2",
        "0 :done :write 1",
        "0 :ok",
        "1 :invoke :cas [1]",
        "1 :invoke :add 1",
        "x :invoke :read nil",
        "1 :invoke :write [0 1]",
    ] {
        let error = log(&format!("0 :invoke :write 1; {bad}")).unwrap_err().to_string();
        assert!(error.starts_with("test.log:2: "), "{bad}: {error}");
    }
    let empty = judge_text(&Source::new("empty.log", "INFO jepsen.core - Run complete\n"));
    assert_eq!(empty.unwrap_err().message, "empty.log holds no operations to judge");
}

fn judge(text: &str) -> Result<Judgement, InputError> {
    judge_text(&Source::new("file", text))
}

const TRACE_HEADER: &str = r#"{"format":"quorumlab-trace","schema":1,"file":"x","seed":0,"behaviour":"etcd","script_start_ms":0,"steps":[]}"#;

#[test]
fn a_line_that_is_refused_is_named_and_never_quoted() {
    for above in ["; a comment", "0 :invoke :write 1", TRACE_HEADER] {
        for line in [
            "cp1 ansible_password=hunter2",
            "hunter2 : a b",
            "1 hunter2 a b",
            "1 :invoke hunter2 b",
            "1 :invoke :cas hunter2",
            "1 :invoke :write [hunter2]",
            r#"{"password": "hunter2"}"#,
            "[all]\rpassword=hunter2",
        ] {
            let error = judge(&format!("{above}\n{line}\n")).unwrap_err();
            assert!(error.to_string().starts_with("file:2: "), "{error}");
            assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
        }
    }
}

/// A swap fails although the register holds what it looks for. `fields` go in its last map.
fn impossible_failure(fields: &str) -> String {
    format!(
        "{{:process 0 :type :invoke :f :cas :value [nil 1]}}\n\
         {{:process 0 :type :fail {fields} :f :cas :value [nil 1]}}"
    )
}

#[test]
fn an_error_of_nil_is_no_error() {
    assert_eq!(blamed_line(judge(&impossible_failure(":error nil"))), Some(2));
}

#[test]
fn a_tagged_value_does_not_hide_the_fields_after_it() {
    assert_eq!(blamed_line(judge(&impossible_failure(r#":at #inst "2020""#))), Some(2));
    let error = judge("{:process 0 :type :invoke :f :write :time :value 1}").unwrap_err();
    assert_eq!(error.message, "file:1: this map has a key with no value");
}

#[test]
fn maps_that_share_a_line_are_refused_and_not_dropped() {
    for between in [" ", ", ", ""] {
        let error = judge(&format!("[{}]", impossible_failure("").replace('\n', between)));
        assert_eq!(error.unwrap_err().message, "file:1: this line holds more than one map");
    }
}

#[test]
fn a_history_reads_the_same_however_it_was_saved() {
    let maps = impossible_failure("");
    let forms = [
        "INFO  jepsen.util - 0 :invoke :cas [nil 1]\nINFO  jepsen.util - 0 :fail :cas [nil 1]"
            .into(),
        format!("[ {maps} ]"),
        maps.replace('{', "#jepsen.history.Op{"),
        maps.replace('{', "#knossos.op.Op {"),
        maps,
    ];
    for text in forms {
        for (saved, line) in [
            (format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")), 2),
            (text.replace('\n', "\r"), 2),
            (text.replace(' ', "\t"), 2),
            (text.to_uppercase(), 2),
            (format!("\n{}", text.replace('\n', "\n \t\n")), 4),
            (format!("me@lab:~$ cat history\n{text}"), 3),
            (text, 2),
        ] {
            assert_eq!(blamed_line(judge(&saved)), Some(line), "{saved}");
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    for opening in ["0 :invoke :write 1", TRACE_HEADER] {
        let wide = judge(&format!("{opening}\n{}", "[".repeat(LINE_BYTES + 1))).unwrap_err();
        assert!(wide.message.starts_with("file:2: bytes in a line: "), "{wide}");
        let long = judge(&format!("{opening}\n\n{}", ";\n".repeat(MOST_LINES))).unwrap_err();
        assert_eq!(long.message, "file:2000002: lines: 2000001 is over the limit of 2000000");
    }
}

#[test]
fn deep_nesting_takes_no_stack() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    assert_eq!(blamed_line(judge(&impossible_failure(&format!(":debug {deep}")))), Some(2));
    assert!(judge(&format!("{TRACE_HEADER}\n{deep}")).is_err());
}

#[test]
fn a_search_out_of_steps_does_not_guess() {
    let write = |value| Operation {
        effect: Effect::Write(value),
        asked: value,
        answered: Some(99 - value),
    };
    assert_eq!(register::rule(&[1, 2, 3].map(write), Start::Empty, 5), Ruling::OutOfSteps);
}

/// One request after another, all in one instant.
fn run(purpose: Purpose, calls: impl IntoIterator<Item = (Request, Answer)>) -> Judgement {
    let mut recorder = Recorder::default();
    for (id, (request, answer)) in (0..).map(RequestId).zip(calls) {
        let asked = EventKind::Asked { id, via: "a1".into(), request, purpose };
        for kind in [asked, EventKind::Answered { id, answer }] {
            recorder.observe(&Event { at: Duration::ZERO, kind });
        }
    }
    recorder.judge()
}

fn put(value: &str, answer: Answer) -> (Request, Answer) {
    (Request::Put { key: "k".into(), value: value.into() }, answer)
}

fn get(value: &str, cluster: u32, stale: bool) -> (Request, Answer) {
    let answer = Answer::Read { cluster: ClusterId(cluster), value: Some(value.into()) };
    (Request::Get { key: "k".into(), stale }, answer)
}

const WRITTEN: Answer = Answer::Written { cluster: ClusterId(0), position: 1, changed: true };

#[test]
fn a_run_is_judged_cluster_by_cluster_without_its_stale_reads() {
    let fine = |reads: &[_]| {
        let writes = [
            put("old", WRITTEN),
            put("new", WRITTEN),
            put("refused", Answer::Refused("".into())),
            put("lost", Answer::Unknown("".into())),
        ];
        run(Purpose::Step, [&writes, reads].concat()).verdict == Verdict::Linearizable
    };
    assert!(fine(&[
        get("old", 0, true),
        get("old", 1, false),
        get("new", 0, false),
        get("lost", 0, false)
    ]));
    assert!(!fine(&[get("old", 0, false)]));
    assert!(!fine(&[get("refused", 0, false)]));
    assert!(!fine(&[get("old", 1, false), get("new", 1, false)]));
}

#[test]
fn background_writes_are_not_kept() {
    assert_eq!(run(Purpose::Background, vec![put("1", WRITTEN); 100]).operations, 0);
}
