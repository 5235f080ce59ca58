//! The trace file: JSON Lines, with a header and then one event a line.

use std::io::{self, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::event::{Event, EventKind};
use crate::{InputError, Plan, Source, millis};

const FORMAT: &str = "quorumlab-trace";
const SCHEMA: u64 = 1;

/// One seed of one scenario, as it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub header: Header,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The scenario's path, as the user gave it.
    pub file: String,
    pub seed: u64,
    pub behaviour: String,
    /// When the first step began.
    #[serde(rename = "script_start_ms", with = "millis")]
    pub script_start: Duration,
    /// The scenario's steps as text. `EventKind::Step` counts in this list.
    pub steps: Vec<String>,
}

impl Header {
    pub fn new(plan: &Plan, seed: u64, script_start: Duration) -> Self {
        Self {
            file: plan.scenario.source.name.to_string(),
            seed,
            behaviour: plan.settings.behaviour.to_string(),
            script_start,
            steps: plan.scenario.steps.iter().map(|step| step.value.to_string()).collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Version {
    format: String,
    schema: u64,
}

#[derive(Serialize)]
struct HeaderLine<'a> {
    #[serde(flatten)]
    version: Version,
    #[serde(flatten)]
    header: &'a Header,
}

#[derive(Serialize, Deserialize)]
struct EventLine<Kind> {
    #[serde(with = "millis")]
    at_ms: Duration,
    #[serde(flatten)]
    kind: Kind,
}

pub fn write(mut out: impl Write, header: &Header, events: &[Event]) -> io::Result<()> {
    let version = Version { format: FORMAT.into(), schema: SCHEMA };
    write_line(&mut out, &HeaderLine { version, header })?;
    events.iter().try_for_each(|event| {
        write_line(&mut out, &EventLine { at_ms: event.at, kind: &event.kind })
    })
}

fn write_line(mut out: impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut out, value)?;
    out.write_all(b"\n")
}

/// Whether this text opens as a trace does, of any version.
pub fn is_trace(source: &Source) -> bool {
    lines(source).next().is_some_and(|line| line.version().is_some())
}

pub fn read(source: &Source) -> Result<Trace, InputError> {
    let mut lines = lines(source);
    let first = lines.next().unwrap_or(Line { source, start: 0, text: "" });
    match first.version() {
        Some(SCHEMA) => {}
        Some(other) => {
            let error = first.error(format!("this trace has schema {other}, not {SCHEMA}"));
            return Err(error.with_help("read it with the quorumlab that wrote it"));
        }
        None => {
            let error = first.error("this is not the header of a trace".into());
            return Err(error.with_help("`quorumlab run FILE --trace OUT` writes one"));
        }
    }
    let header = first.parse("header")?;
    let mut events: Vec<Event> = Vec::new();
    for line in lines {
        let EventLine::<EventKind> { at_ms: at, kind } = line.parse("event")?;
        events.push(Event { at, kind });
    }
    Ok(Trace { header, events })
}

/// A line that is not blank, trimmed.
struct Line<'a> {
    source: &'a Source,
    start: usize,
    text: &'a str,
}

fn lines(source: &Source) -> impl Iterator<Item = Line<'_>> {
    let mut end = 0;
    source.text.split_inclusive('\n').filter_map(move |whole| {
        end += whole.len();
        let rest = whole.trim_start_matches('\u{feff}').trim_start();
        (!rest.is_empty()).then(|| Line { source, start: end - rest.len(), text: rest.trim_end() })
    })
}

impl Line<'_> {
    fn version(&self) -> Option<u64> {
        let version: Version = serde_json::from_str(self.text).ok()?;
        (version.format == FORMAT).then_some(version.schema)
    }

    fn parse<T: DeserializeOwned>(&self, what: &str) -> Result<T, InputError> {
        // Going through a `Value` keeps serde's own line number, always 1, out of the message.
        let value: serde_json::Value = serde_json::from_str(self.text).map_err(|error| {
            let fault = if error.is_eof() { "is cut short" } else { "is not JSON" };
            self.error(format!("this {what} {fault}"))
        })?;
        T::deserialize(value).map_err(|error| self.error(format!("bad {what}: {error}")))
    }

    fn error(&self, message: String) -> InputError {
        InputError::new(message).at(self.source, self.start..self.start + self.text.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::Change;
    use crate::event::{LogId, MessageLabel, Report};
    use crate::topology::Path;

    fn sample() -> Trace {
        let (a1, b1) = (crate::Name::from("a1"), crate::Name::from("b1"));
        let message = |arrives| EventKind::Message {
            from: a1.clone(),
            to: b1.clone(),
            label: MessageLabel::Vote,
            arrives,
        };
        let applied = Report::Applied { id: LogId::new(1, 7), digest: u64::MAX, state: None };
        let route = Change::Route { from: a1.clone(), to: b1.clone(), path: Some(Path::LOCAL) };
        let kinds = [
            EventKind::Step { index: 0 },
            EventKind::Changed(route),
            EventKind::Changed(Change::Disk { node: a1.clone(), fsync: None, spikes: None }),
            EventKind::Changed(Change::Disk {
                node: a1.clone(),
                fsync: Some(std::time::Duration::ZERO),
                spikes: "3s every 20s".parse().ok(),
            }),
            EventKind::Member { node: a1.clone(), report: Report::Started },
            EventKind::Member { node: a1.clone(), report: applied },
            message(Some(Duration::new(86_400, 123_456_789))),
            message(None),
        ];
        let events =
            (1..).zip(kinds).map(|(n, kind)| Event { at: Duration::new(n, 500_001), kind });
        let header = Header {
            file: "cut \"vpn\".scenario".into(),
            seed: u64::MAX,
            behaviour: "etcd".into(),
            script_start: Duration::from_micros(7_250),
            steps: vec!["cut a b".into()],
        };
        Trace { header, events: events.collect() }
    }

    fn written() -> String {
        let (trace, mut bytes) = (sample(), Vec::new());
        write(&mut bytes, &trace.header, &trace.events).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn what_is_written_is_read_back_to_the_nanosecond() {
        assert_eq!(read(&Source::new("t", &written())), Ok(sample()));
    }

    #[test]
    fn only_an_id_that_names_its_leader_has_a_node_id() {
        let named = LogId { term: 1, node_id: 3, index: 7 };
        for (id, text) in [
            (LogId::new(1, 7), r#"{"term":1,"index":7}"#),
            (named, r#"{"term":1,"node_id":3,"index":7}"#),
        ] {
            assert_eq!(serde_json::to_string(&id).unwrap(), text);
            assert_eq!(serde_json::from_str::<LogId>(text).unwrap(), id);
        }
    }

    #[test]
    fn every_time_is_in_milliseconds() {
        let text = written();
        assert_eq!(text.lines().nth(1), Some(r#"{"at_ms":1000.500001,"step":{"index":0}}"#));
        assert!(text.contains(r#""rtt_ms":1.0"#) && !text.contains("nanos"), "{text}");
    }

    #[test]
    fn a_trace_saved_on_windows_reads_the_same() {
        let source = Source::new("t", &format!("\u{feff}{}", written().replace('\n', "\r\n\r\n")));
        assert!(is_trace(&source));
        assert_eq!(read(&source), Ok(sample()));
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        let text = written();
        for (bad, message) in [
            (String::new(), "t:1: this is not the header of a trace"),
            (text.replace(r#""schema":1"#, r#""schema":2"#), "t:1: this trace has schema 2"),
            (text.replace("1000.500001", "-1"), "t:2: bad event: -1.0 is not a time"),
            (text[..text.len() - 5].into(), "t:9: this event is cut short"),
        ] {
            let error = read(&Source::new("t", &bad)).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
