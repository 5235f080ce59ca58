//! Prometheus's text format, as far as etcd uses it. The crates that parse it either skip a damaged
//! line or cannot say where it is, and neither tells one pasted scrape from the next.

use std::collections::BTreeSet;

use quorumlab_model::InputError;

use crate::limits;
use crate::paste::Output;
use crate::refusal::Line;

/// How the names of the metrics that only an etcd member has begin.
const OF_A_MEMBER: [&str; 4] = ["etcd_cluster_", "etcd_debugging_", "etcd_disk_", "etcd_server_"];
/// etcd serves its metrics sorted by name, so these follow its own.
const OF_THE_RUNTIME: [&str; 5] = ["go_", "grpc_", "os_", "process_", "promhttp_"];

pub struct Sample<'a> {
    pub line: Line<'a>,
    pub name: &'a str,
    labels: &'a str,
    pub value: f64,
}

impl<'a> Sample<'a> {
    /// `NAME[{LABELS}] VALUE [TIMESTAMP]`
    fn parse(line: Line<'a>, text: &'a str) -> Option<Self> {
        let (name, rest) = text.split_at(text.find(|c: char| c != '_' && !c.is_alphanumeric())?);
        let (labels, rest) = match rest.trim_start().strip_prefix('{') {
            Some(labelled) => labelled.rsplit_once('}')?,
            None => ("", rest),
        };
        let mut words = rest.split_whitespace();
        let value = words.next()?.parse().ok()?;
        let is_whole = words.all(|timestamp| timestamp.parse::<f64>().is_ok());
        is_whole.then_some(Self { line, name, labels, value })
    }

    /// For labels whose values hold no comma, as all that are read here.
    pub fn label(&self, wanted: &str) -> Option<&'a str> {
        let mut pairs = self.labels.split(',').filter_map(|pair| pair.split_once('='));
        let (_, quoted) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(wanted))?;
        quoted.trim().strip_prefix('"')?.strip_suffix('"')
    }
}

/// One answer from `/metrics`.
pub struct Scrape<'a> {
    pub last_line: Line<'a>,
    samples: Vec<Sample<'a>>,
}

impl<'a> Scrape<'a> {
    pub fn all(&self, name: &str) -> impl Iterator<Item = &Sample<'a>> {
        self.samples.iter().filter(move |sample| sample.name.eq_ignore_ascii_case(name))
    }

    pub fn value(&self, name: &str) -> Option<f64> {
        self.all(name).next().map(|sample| sample.value)
    }

    /// False where it was filtered down to etcd's own metrics.
    pub fn shows_the_runtime(&self) -> bool {
        self.samples.iter().any(|sample| starts_with_any(sample.name, &OF_THE_RUNTIME))
    }
}

pub fn cut_short(line: Line, sign: &str) -> InputError {
    line.refuse(format!("these metrics are cut short or edited: {sign}"))
        .with_help("save all of them, as in `curl -s http://127.0.0.1:2381/metrics > cp1.metrics`")
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts
        .iter()
        .any(|start| text.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start)))
}

/// The `# HELP` or `# TYPE` line above a metric's samples, from the metric's name on.
fn heading(text: &str) -> Option<&str> {
    let (word, rest) = text.strip_prefix('#')?.trim_start().split_once(char::is_whitespace)?;
    matches!(word, "HELP" | "TYPE").then_some(rest.trim_start())
}

pub fn is_metrics(output: Output) -> bool {
    output.text.lines().map(str::trim).any(|text| match heading(text) {
        Some(name) => starts_with_any(name, &OF_A_MEMBER),
        None => {
            starts_with_any(text, &OF_A_MEMBER) && Sample::parse(output.line(1), text).is_some()
        }
    })
}

/// The scrapes, and the text with their lines left blank. A series that comes again starts the next.
pub fn split(output: Output<'_>) -> Result<(Vec<Scrape<'_>>, String), InputError> {
    output.check_size()?;
    let (mut scrapes, mut rest) = (Vec::<Scrape>::new(), String::new());
    let (mut series, mut open_heading) = (BTreeSet::new(), None);
    for (whole, number) in output.text.lines().zip(1..) {
        let (line, text) = (output.line(number), whole.trim());
        if heading(text).is_some() {
            open_heading = Some(line);
        } else if starts_with_any(text, &["etcd_"]) || starts_with_any(text, &OF_THE_RUNTIME) {
            let sample = Sample::parse(line, text);
            let sample = sample.ok_or_else(|| cut_short(line, "this line has no value"))?;
            if series.contains(&(sample.name, sample.labels)) {
                series.clear();
            }
            if series.is_empty() {
                line.within("outputs of commands", scrapes.len() + 1, limits::OUTPUTS)?;
                scrapes.push(Scrape { last_line: line, samples: Vec::new() });
            }
            series.insert((sample.name, sample.labels));
            if let Some(scrape) = scrapes.last_mut() {
                scrape.last_line = line;
                scrape.samples.push(sample);
            }
            open_heading = None;
        } else {
            open_heading.take_if(|_| Sample::parse(line, text).is_some());
            rest.push_str(whole);
        }
        rest.push('\n');
    }
    match open_heading {
        Some(line) => Err(cut_short(line, "no sample follows this heading")),
        None => Ok((scrapes, rest)),
    }
}
