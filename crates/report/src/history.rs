//! The verdict on a client history.

use quorumlab_judge::history::{Judgement, Verdict};
use quorumlab_model::Source;
use serde::Serialize;

use crate::document::{self, Block, Section, Span};
use crate::json::{self, millis};
use crate::text::{count, duration};

pub fn terminal(source: &Source, judgement: &Judgement) -> String {
    let Judgement { verdict, operations, keys, unjudged_keys } = judgement;
    let (word, evidence) = match verdict {
        Verdict::Linearizable => {
            (Span::good("LINEARIZABLE"), "One order explains every answer.".to_owned())
        }
        Verdict::NotLinearizable(culprit) => {
            let line = culprit.line.map(|line| format!("Up to line {line}"));
            let place = line.or(culprit.at.map(|at| format!("Up to {}", duration(at))));
            (
                Span::bad("NOT LINEARIZABLE"),
                format!("{}, {}.", place.unwrap_or_default(), culprit.description),
            )
        }
        Verdict::Unknown => {
            let keys = count(unjudged_keys, "key");
            let advice = "Try a shorter history, or one with fewer operations at once.";
            (Span::warning("UNKNOWN"), format!("The search gave up on {keys}. {advice}"))
        }
    };
    let scope =
        format!("{}: {} on {}", source.name, count(operations, "operation"), count(keys, "key"));
    document::terminal(&[Section::new([Block::paragraph(word), Block::list([scope, evidence])])])
}

#[derive(Serialize)]
struct JudgementJson<'a> {
    verdict: &'static str,
    operations: usize,
    culprit: Option<CulpritJson<'a>>,
}

#[derive(Serialize)]
struct CulpritJson<'a> {
    detail: &'a str,
    line: Option<usize>,
    at_ms: Option<f64>,
}

pub fn json(judgement: &Judgement) -> String {
    let (verdict, culprit) = match &judgement.verdict {
        Verdict::Linearizable => ("linearizable", None),
        Verdict::NotLinearizable(culprit) => ("not-linearizable", Some(culprit)),
        Verdict::Unknown => ("unknown", None),
    };
    let culprit = culprit.map(|it| CulpritJson {
        detail: &it.description,
        line: it.line,
        at_ms: it.at.map(millis),
    });
    json::text(JudgementJson { verdict, operations: judgement.operations, culprit })
}
