//! Reading what follows `expect`.

use super::cursor::{Cursor, Parsed};
use super::{Comparison, Counter, Expectation, Traffic};
use crate::Name;
use crate::units::parse_count;

const SUBJECTS: &[&str] = &[
    "leader",
    "no-leader",
    "steps-down",
    "api",
    "api-success",
    "nodes",
    "caught-up",
    "replicated",
    "converged",
    "answered",
    "voters",
    "learners",
    "value",
    "refused",
    "write-latency",
    "write-success",
    "write-gap",
];

pub(super) fn expectation(cursor: &mut Cursor<'_>) -> Parsed<Expectation> {
    let traffic = Traffic::ALL.map(Traffic::as_str);
    let subjects = [SUBJECTS, &traffic, &Counter::ALL.map(Counter::as_str)].concat();
    Ok(match cursor.head("expectation", &subjects)? {
        "leader" => Expectation::Leader {
            among: cursor.who_after("in")?,
            within: cursor.span_after("within")?,
        },
        "no-leader" => Expectation::NoLeader {
            among: cursor.who_after("in")?,
            during: cursor.span_after("for")?,
        },
        "steps-down" => {
            Expectation::StepsDown { who: cursor.who()?, within: cursor.span_after("within")? }
        }
        "api" => api(cursor)?,
        "api-success" => Expectation::ApiSuccess {
            from: site_after("from", cursor)?,
            comparison: comparison(cursor)?,
            limit: cursor.value("a percentage")?,
        },
        "nodes" => match (cursor.one_of(&["ready", "not-ready"])?, site_after("in", cursor)?) {
            ("ready", site) => Expectation::NodesReady { site, during: cursor.span_after("for")? },
            (_, site) => Expectation::NodesNotReady { site, within: cursor.span_after("within")? },
        },
        "caught-up" => {
            Expectation::CaughtUp { who: cursor.who()?, within: cursor.span_after("within")? }
        }
        "replicated" => Expectation::Replicated { within: cursor.span_after("within")? },
        "converged" => Expectation::Converged { within: cursor.span_after("within")? },
        "answered" => Expectation::Answered { within: cursor.span_after("within")? },
        "voters" => Expectation::Voters(names(cursor)?),
        "learners" => Expectation::Learners(names(cursor)?),
        "value" => {
            let value = cursor.text("a value or `none`")?;
            Expectation::Value((!value.is("none")).then(|| value.text.into()))
        }
        "refused" if cursor.at_end() => Expectation::Refused(None),
        "refused" => Expectation::Refused(Some(cursor.phrase("some text")?.text.into())),
        "write-latency" => Expectation::WriteLatency {
            via: cursor.who_after("via")?,
            comparison: comparison(cursor)?,
            limit: cursor.value("a duration")?,
        },
        "write-success" => Expectation::WriteSuccess {
            via: cursor.who_after("via")?,
            comparison: comparison(cursor)?,
            limit: cursor.value("a percentage")?,
        },
        "write-gap" => Expectation::WriteGap {
            comparison: comparison(cursor)?,
            limit: cursor.value("a duration")?,
        },
        subject if traffic.contains(&subject) => requests(subject.parse()?, cursor)?,
        counter => Expectation::Count {
            counter: counter.parse()?,
            comparison: comparison(cursor)?,
            limit: cursor.parsed("a number", parse_count)?,
        },
    })
}

fn requests(traffic: Traffic, cursor: &mut Cursor<'_>) -> Parsed<Expectation> {
    let outcome = cursor.one_of(&[traffic.success(), "fail"])?;
    let via = cursor.who_after("via")?;
    if outcome == "fail" {
        return Ok(Expectation::FailFor { traffic, via, during: cursor.span_after("for")? });
    }
    Ok(match (cursor.one_of(&["within", "for"])?, cursor.value("a duration")?) {
        ("within", within) => Expectation::SucceedWithin { traffic, via, within },
        (_, during) => Expectation::SucceedFor { traffic, via, during },
    })
}

fn api(cursor: &mut Cursor<'_>) -> Parsed<Expectation> {
    let state = cursor.one_of(&["up", "down", "steady"])?;
    let from = site_after("from", cursor)?;
    Ok(match state {
        "steady" => Expectation::ApiSteady { from, within: cursor.span_after("within")? },
        "up" => Expectation::ApiUp { from, within: cursor.span_after("within")? },
        _ => Expectation::ApiDown { from, during: cursor.span_after("for")? },
    })
}

fn site_after(word: &'static str, cursor: &mut Cursor<'_>) -> Parsed<Name> {
    cursor.one_of(&[word])?;
    cursor.name("a site")
}

fn names(cursor: &mut Cursor<'_>) -> Parsed<Vec<Name>> {
    if cursor.accept("none") {
        return Ok(Vec::new());
    }
    let mut names = vec![cursor.name("names or `none`")?];
    while cursor.accept_symbol(",") || !cursor.at_end() {
        names.push(cursor.name("a name")?);
    }
    Ok(names)
}

fn comparison(cursor: &mut Cursor<'_>) -> Parsed<Comparison> {
    use Comparison::{AtLeast, AtMost, Equal, Greater, Less};
    let longest_first = [AtMost, AtLeast, Less, Greater, Equal];
    let found = longest_first.into_iter().find(|it| cursor.accept_symbol(it.as_str()));
    found.ok_or_else(|| cursor.expected("`=`, `<`, `<=`, `>` or `>=`"))
}
