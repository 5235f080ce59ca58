//! Reads what Jepsen recorded of one register, as log lines or as a map on each line:
//!
//! ```text
//! INFO  jepsen.util - 2  :invoke  :cas  [1 4]
//! {:process 2, :type :invoke, :f :cas, :value [1 4]}
//! ```

use std::collections::BTreeMap;

use quorumlab_model::{InputError, Source};

use super::register::{self, EMPTY, Effect, Operation, Ruling, Start, Values};
use super::{Culprit, Judgement, Verdict, edn};

const STEPS: usize = 50_000_000;
const LEVELS: [&str; 5] = ["trace", "debug", "info", "warn", "error"];

pub(super) fn judge(source: &Source) -> Result<Judgement, InputError> {
    let mut history = History::default();
    let mut start = 0;
    for (index, text) in source.text.split_inclusive('\n').enumerate() {
        let bytes = start..start + text.trim_end().len();
        history.read(index + 1, text).map_err(|error| error.at(source, bytes))?;
        start += text.len();
    }
    let History { values, mut operations, open } = history;
    operations.extend(open.into_values());
    let verdict = match register::rule(&operations, Start::Empty, STEPS) {
        Ruling::Linearizable => Verdict::Linearizable,
        Ruling::OutOfSteps => Verdict::Unknown,
        Ruling::Broken { effect, answered } => {
            let description =
                format!("no order of the operations explains {}", values.describe(effect));
            Verdict::NotLinearizable(Culprit { description, at: None, line: Some(answered) })
        }
    };
    let unjudged_keys = usize::from(verdict == Verdict::Unknown);
    Ok(Judgement { verdict, operations: operations.len(), keys: 1, unjudged_keys })
}

#[derive(Default)]
struct History {
    values: Values,
    /// Their times are line numbers.
    operations: Vec<Operation>,
    open: BTreeMap<u64, Operation>,
}

struct Line<'a> {
    process: &'a str,
    kind: &'a str,
    function: &'a str,
    value: &'a str,
    /// It failed for a stated reason, and so not by its comparison.
    has_error: bool,
}

impl History {
    fn read(&mut self, number: usize, text: &str) -> Result<(), InputError> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.contains('\r') {
            let error = InputError::new("lines here end in a lone carriage return");
            return Err(error.with_help("save the file with LF or CRLF line endings"));
        }
        let is_prompt = ["$ ", "# ", "> "].iter().any(|sign| text.contains(sign));
        match split(text) {
            Ok(Some(line)) => self.record(number, &line),
            Err(_) if is_prompt && self.open.is_empty() && self.operations.is_empty() => Ok(()),
            other => other.map(drop),
        }
    }

    fn record(&mut self, number: usize, line: &Line) -> Result<(), InputError> {
        if keyword(line.process) == "nemesis" {
            return Ok(());
        }
        let process: u64 =
            line.process.parse().map_err(|_| expected("a process number", line.process))?;
        let kind = keyword(line.kind);
        if kind == "invoke" {
            let effect = if keyword(line.function) == "read" {
                Effect::Read(EMPTY)
            } else {
                self.effect(line)?
            };
            return match self
                .open
                .insert(process, Operation { effect, asked: number, answered: None })
            {
                None => Ok(()),
                Some(Operation { asked, .. }) => Err(InputError::new(format!(
                    "process {process} invokes an operation, but its one from line {asked} has not ended"
                ))),
            };
        }
        if !matches!(&*kind, "ok" | "fail" | "info") {
            return Err(expected(":invoke, :ok, :fail or :info", line.kind));
        }
        let invoked = self.open.remove(&process).ok_or_else(|| {
            InputError::new(format!("process {process} ends an operation that it never invoked"))
        })?;
        let other = || {
            InputError::new(format!("this is not the operation invoked on line {}", invoked.asked))
        };
        let effect = match (&*kind, &*keyword(line.function), invoked.effect) {
            ("ok", "read", Effect::Read(_)) => self.effect(line)?,
            ("ok", _, effect) => {
                (self.effect(line)? == effect).then_some(effect).ok_or_else(other)?
            }
            ("fail", "cas", Effect::Swap { from, .. }) if !line.has_error => Effect::Mismatch(from),
            (_, "read", Effect::Read(_))
            | (_, "write", Effect::Write(_))
            | (_, "cas", Effect::Swap { .. }) => {
                self.operations.extend((kind == "info").then_some(invoked));
                return Ok(());
            }
            _ => return Err(other()),
        };
        self.operations.push(Operation { effect, answered: Some(number), ..invoked });
        Ok(())
    }

    fn effect(&mut self, line: &Line) -> Result<Effect, InputError> {
        let mut number = |text: &str| match text {
            "" => Err(expected("a value", text)),
            _ if text.starts_with('[') => Err(expected("a single value", text)
                .with_help("a history must be of one register: split it by key first")),
            _ => {
                Ok(self.values.number(Some(text).filter(|text| !text.eq_ignore_ascii_case("nil"))))
            }
        };
        match &*keyword(line.function) {
            "read" => number(line.value).map(Effect::Read),
            "write" => number(line.value).map(Effect::Write),
            "cas" => match edn::inside('[', ']', line.value).map(edn::items).as_deref() {
                Some([from, to]) => Ok(Effect::Swap { from: number(from)?, to: number(to)? }),
                _ => Err(expected("[OLD NEW]", line.value)),
            },
            _ => Err(expected(":read, :write or :cas", line.function)),
        }
    }
}

/// `None` for a line that is understood and holds no operation.
fn split(text: &str) -> Result<Option<Line<'_>>, InputError> {
    // A whole history may be one vector of maps.
    let bare = text.trim_start_matches(['[', '(', ' ']).trim_end_matches([']', ')', ',', ' ']);
    if bare.is_empty() || text.starts_with([';', '#']) && !text.starts_with("#jepsen") {
        return Ok(None);
    }
    if let Some(map) = edn::inside('{', '}', bare.trim_start_matches("#jepsen.history.Op")) {
        let items = edn::items(map);
        let field =
            |name| items.chunks_exact(2).find(|pair| keyword(pair[0]) == name).map(|pair| pair[1]);
        let needed =
            |name| field(name).ok_or_else(|| InputError::new(format!("this map has no :{name}")));
        let (process, kind, function) = (needed("process")?, needed("type")?, needed("f")?);
        let (value, has_error) = (field("value").unwrap_or("nil"), field("error").is_some());
        return Ok(Some(Line { process, kind, function, value, has_error }));
    }
    let items = edn::items(text);
    let is_logged = items.iter().take(3).any(|item| LEVELS.contains(&&*item.to_lowercase()));
    let message = match items.iter().position(|item| *item == "-").filter(|_| is_logged) {
        Some(dash) => &items[dash + 1..],
        None => &items[..],
    };
    let by_a_process = message.first().is_some_and(|first| first.parse::<u64>().is_ok());
    let by_the_recorder = items.iter().any(|item| item.eq_ignore_ascii_case("jepsen.util"));
    match *message {
        [process, kind, function, value, ref rest @ ..]
            if by_a_process || kind.starts_with(':') && (by_the_recorder || !is_logged) =>
        {
            let has_error = !rest.is_empty() || value.starts_with(':');
            Ok(Some(Line { process, kind, function, value, has_error }))
        }
        _ if is_logged
            && !by_a_process
            && (!by_the_recorder || message.len() < items.len() && !message.is_empty()) =>
        {
            Ok(None)
        }
        _ => Err(InputError::new("this line is not an operation of a Jepsen history")
            .with_help("one looks like `INFO  jepsen.util - 0 :invoke :write 3`")),
    }
}

fn keyword(text: &str) -> String {
    text.trim_start_matches(':').to_lowercase()
}

fn expected(what: &str, found: &str) -> InputError {
    let found: String = found.chars().take(40).collect();
    InputError::new(format!("expected {what}, found `{found}`"))
}
