//! Judges what Jepsen recorded of one register, by pairing each operation's two lines.

use std::collections::BTreeMap;

use quorumlab_model::{InputError, Source};

use super::jepsen_line::{self, Line};
use super::register::{self, EMPTY, Effect, Operation, Ruling, Start, Value, Values};
use super::{Culprit, Judgement, Verdict, edn};

/// The bound of the search.
const STEPS: usize = 50_000_000;

pub(super) fn judge(source: &Source) -> Result<Judgement, InputError> {
    let mut history = History::default();
    for (text, number) in source.text.lines().zip(1..) {
        history.read(number, text).map_err(|error| super::on_line(source, number, error))?;
    }
    let History { values, mut operations, open } = history;
    operations.extend(open.into_values());
    let verdict = match register::rule(&operations, Start::Empty, STEPS) {
        Ruling::Linearizable => Verdict::Linearizable,
        Ruling::OutOfSteps => Verdict::Unknown,
        Ruling::Broken { effect, answered } => {
            let description =
                format!("no order of the operations explains {}", values.describe(effect));
            Verdict::NotLinearizable(Culprit {
                description,
                at: None,
                requests: Vec::new(),
                line: Some(answered),
            })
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
    /// What each process has invoked and not yet ended.
    open: BTreeMap<u64, Operation>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Completion {
    Ok,
    Fail,
    /// `:info`
    Unknown,
}

impl History {
    fn read(&mut self, number: usize, text: &str) -> Result<(), InputError> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let is_prompt = || ["$ ", "# ", "> "].iter().any(|sign| text.contains(sign));
        match jepsen_line::parse(text) {
            Ok(Some(line)) => self.record(number, &line),
            Err(_) if self.open.is_empty() && self.operations.is_empty() && is_prompt() => Ok(()),
            other => other.map(drop),
        }
    }

    fn record(&mut self, number: usize, line: &Line) -> Result<(), InputError> {
        if edn::is(line.process, "nemesis") {
            return Ok(());
        }
        let process = line.process.parse().map_err(|_| expected("a process number"))?;
        let ending = match line.kind {
            kind if edn::is(kind, "invoke") => return self.invoke(process, number, line),
            kind if edn::is(kind, "ok") => Completion::Ok,
            kind if edn::is(kind, "fail") => Completion::Fail,
            kind if edn::is(kind, "info") => Completion::Unknown,
            _ => return Err(expected(":invoke, :ok, :fail or :info")),
        };
        let invoked = self.open.remove(&process).ok_or_else(|| {
            InputError::new(format!("process {process} ends an operation that it never invoked"))
        })?;
        self.end(invoked, ending, number, line)
    }

    fn invoke(&mut self, process: u64, number: usize, line: &Line) -> Result<(), InputError> {
        let effect =
            if edn::is(line.function, "read") { Effect::Read(EMPTY) } else { self.effect(line)? };
        match self.open.insert(process, Operation { effect, asked: number, answered: None }) {
            None => Ok(()),
            Some(Operation { asked, .. }) => Err(InputError::new(format!(
                "process {process} invokes an operation, but its one from line {asked} has not ended"
            ))),
        }
    }

    fn end(
        &mut self,
        invoked: Operation,
        ending: Completion,
        number: usize,
        line: &Line,
    ) -> Result<(), InputError> {
        let other = || {
            InputError::new(format!("this is not the operation invoked on line {}", invoked.asked))
        };
        let function = match invoked.effect {
            Effect::Read(_) => "read",
            Effect::Write(_) => "write",
            Effect::Swap { .. } | Effect::Mismatch(_) => "cas",
        };
        if !edn::is(line.function, function) {
            return Err(other());
        }
        let answered = |effect| Operation { effect, answered: Some(number), ..invoked };
        let operation = match (ending, invoked.effect) {
            (Completion::Ok, Effect::Read(_)) => answered(self.effect(line)?),
            (Completion::Ok, effect) if self.effect(line)? == effect => answered(effect),
            (Completion::Ok, _) => return Err(other()),
            (Completion::Fail, Effect::Swap { from, .. }) if !line.has_error => {
                answered(Effect::Mismatch(from))
            }
            (Completion::Fail, _) => return Ok(()),
            (Completion::Unknown, _) => invoked,
        };
        self.operations.push(operation);
        Ok(())
    }

    fn effect(&mut self, line: &Line) -> Result<Effect, InputError> {
        match line.function {
            name if edn::is(name, "read") => self.value(line.value).map(Effect::Read),
            name if edn::is(name, "write") => self.value(line.value).map(Effect::Write),
            name if edn::is(name, "cas") => {
                match edn::inside('[', ']', line.value).map(edn::items).as_deref() {
                    Some([from, to]) => {
                        Ok(Effect::Swap { from: self.value(from)?, to: self.value(to)? })
                    }
                    _ => Err(expected("[OLD NEW] as the value of a :cas")),
                }
            }
            _ => Err(expected(":read, :write or :cas")),
        }
    }

    fn value(&mut self, text: &str) -> Result<Value, InputError> {
        if text.starts_with('[') {
            let help = "a history must be of one register: split it by key first";
            return Err(expected("a single value, not a vector").with_help(help));
        }
        Ok(self.values.number(Some(text).filter(|text| !edn::is_nil(text))))
    }
}

fn expected(what: &str) -> InputError {
    InputError::new(format!("expected {what}"))
}
