//! The verdict on a client history.

use quorumlab_judge::history::{Judgement, Verdict};
use quorumlab_model::Source;
use serde_json::json;

use crate::json::{document, millis};
use crate::text::{BAD, GOOD, WARNING, count, duration, paint, paragraph};

pub fn terminal(source: &Source, judgement: &Judgement) -> String {
    let Judgement { verdict, operations, keys, unjudged_keys } = judgement;
    let (style, word, evidence) = match verdict {
        Verdict::Linearizable => {
            (GOOD, "LINEARIZABLE", "One order explains every answer.".to_owned())
        }
        Verdict::NotLinearizable(culprit) => {
            let line = culprit.line.map(|line| format!("Up to line {line}"));
            let place = line.or(culprit.at.map(|at| format!("Up to {}", duration(at))));
            (
                BAD,
                "NOT LINEARIZABLE",
                format!("{}, {}.", place.unwrap_or_default(), culprit.description),
            )
        }
        Verdict::Unknown => {
            let keys = count(unjudged_keys, "key");
            let advice = "Try a shorter history, or one with fewer operations at once.";
            (WARNING, "UNKNOWN", format!("The search gave up on {keys}. {advice}"))
        }
    };
    let scope =
        format!("{}: {} on {}", source.name, count(operations, "operation"), count(keys, "key"));
    format!("{}\n{}{}", paint(style, word), paragraph("  ", &scope), paragraph("  ", &evidence))
}

pub fn json(judgement: &Judgement) -> String {
    let (verdict, culprit) = match &judgement.verdict {
        Verdict::Linearizable => ("linearizable", None),
        Verdict::NotLinearizable(culprit) => ("not-linearizable", Some(culprit)),
        Verdict::Unknown => ("unknown", None),
    };
    let culprit = culprit
        .map(|it| json!({"detail": it.description, "line": it.line, "at_ms": it.at.map(millis)}));
    document(json!({"verdict": verdict, "operations": judgement.operations, "culprit": culprit}))
}
