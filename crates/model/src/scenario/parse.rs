//! Reading a scenario: the `cluster` line, the `set` lines, then the steps.

use std::ops::Range;

use super::cursor::{Cursor, Parsed};
use super::parse_action::{VERBS, action};
use super::parse_expectation::expectation;
use super::{Cluster, Located, Scenario, Step};
use crate::{InputError, Setting, Source, Topology, limits};

impl Scenario {
    /// Checks the form alone. Whether the names and steps make sense is for [`crate::Plan::new`].
    pub fn parse(source: Source) -> Parsed<Self> {
        source.check_document_size()?;
        let heads = [&["cluster", "set", "wait", "say", "let", "try", "expect"], VERBS].concat();
        let (mut cluster, mut settings, mut steps) = (None, Vec::new(), Vec::new());
        let mut lines = lines(&source.text);
        while let Some((line, bytes)) = lines.next() {
            let cursor = &mut Cursor::new(&source, bytes);
            if cursor.at_end() {
                continue;
            }
            let start = cursor.next_start();
            let head = cursor.head("step", &heads);
            let head = if cluster.is_none() { head.map_err(hide_the_rest) } else { head }?;
            let here = |error: InputError| error.at(&source, start..start + head.len());
            match (head, &cluster) {
                ("cluster", None) => {
                    let (value, end) = parse_cluster(&source, cursor, &mut lines)?;
                    cluster = Some((Located { value, line, bytes: start..cursor.position() }, end));
                }
                (_, None) => return Err(hide_the_rest(here(no_cluster()))),
                ("cluster", _) => return Err(here(InputError::new("`cluster` is given twice"))),
                ("set", _) if !steps.is_empty() => {
                    return Err(here(InputError::new("`set` comes after a step"))
                        .with_help("settings hold for the whole run: move it up under `cluster`"));
                }
                ("set", _) => {
                    let value = setting(cursor)?;
                    settings.push(Located { value, line, bytes: start..cursor.position() });
                }
                _ => {
                    let value = step(head, cursor)?;
                    steps.push(Located { value, line, bytes: start..cursor.position() });
                }
            }
            cursor.finish()?;
            limits::at_most("steps", settings.len().max(steps.len()), limits::STEPS)
                .map_err(here)?;
        }
        drop(lines);
        let (cluster, cluster_end) = cluster.ok_or_else(|| no_cluster().at(&source, 0..0))?;
        Ok(Self { source, cluster, cluster_end, settings, steps })
    }
}

/// Each line's number and bytes.
fn lines(text: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
    let bytes = text.split('\n').scan(0, |start, line| {
        let bytes = *start..*start + line.len();
        *start = bytes.end + 1;
        Some(bytes)
    });
    (1..).zip(bytes)
}

fn no_cluster() -> InputError {
    InputError::new("a scenario must begin with `cluster`")
        .with_help("write `cluster 2+1`, or `cluster` and the path of a topology")
}

/// A file that does not open as a scenario may be an inventory given by mistake, with a password
/// further along the line.
fn hide_the_rest(mut error: InputError) -> InputError {
    if let Some((source, bytes)) = &mut error.place {
        source.text = source.text[..bytes.end].into();
    }
    error
}

/// The cluster, and where its text ends.
fn parse_cluster(
    source: &Source,
    cursor: &mut Cursor<'_>,
    lines: &mut impl Iterator<Item = (usize, Range<usize>)>,
) -> Parsed<(Cluster, usize)> {
    let start = cursor.next_start();
    let mut words = vec![cursor.text("a shorthand such as `2+1`, or a path")?];
    while !cursor.at_end() {
        words.push(cursor.text("a path")?);
    }
    let bytes = start..cursor.position();
    if let Some(sizes) = Cluster::parse_shorthand(&source.text[bytes.clone()]) {
        let sizes = sizes.map_err(|error| error.at(source, bytes.clone()))?;
        return Ok((Cluster::Shorthand(sizes), bytes.end));
    }
    if words.len() > 1 || !words[0].is("inline") {
        let paths = words.into_iter().map(|word| word.text.into());
        return Ok((Cluster::Files(paths.collect()), bytes.end));
    }
    let mut body_start = None;
    for (_, line) in lines {
        let start = *body_start.get_or_insert(line.start);
        let mut cursor = Cursor::new(source, line.clone());
        if cursor.accept("end") && cursor.at_end() {
            let topology = inline_topology(source, start..line.start)?;
            return Ok((Cluster::Inline(topology), cursor.position()));
        }
    }
    Err(InputError::new("`cluster inline` has no `end`")
        .with_help("close the topology with a line that says `end`")
        .at(source, bytes))
}

fn inline_topology(source: &Source, body: Range<usize>) -> Parsed<Topology> {
    Topology::parse(&Source::new(&source.name, &source.text[body.clone()])).map_err(|error| {
        let inner = error.place.as_ref().map_or(0..0, |(_, bytes)| bytes.clone());
        error.at(source, body.start + inner.start..body.start + inner.end)
    })
}

fn setting(cursor: &mut Cursor<'_>) -> Parsed<Setting> {
    let key = cursor.head("setting", &Setting::KEYS)?;
    cursor.accept_symbol("=");
    let value = cursor.phrase("a value")?;
    Setting::parse(key, &value.text).map_err(|error| cursor.blame(&value, error))
}

fn step(head: &str, cursor: &mut Cursor<'_>) -> Parsed<Step> {
    Ok(match head {
        "wait" if cursor.accept("until") => Step::WaitUntil {
            moment: cursor.value("a moment such as `election`")?,
            on: cursor.accept("on").then(|| cursor.who()).transpose()?,
            within: cursor.span_after("within")?,
        },
        "wait" => Step::Wait(cursor.value("a duration")?),
        "say" => Step::Say(cursor.phrase("some text")?.text.into()),
        "let" => {
            let name = cursor.new_name()?;
            if !cursor.accept_symbol("=") {
                return Err(cursor.expected("`=`"));
            }
            Step::Let { name, who: cursor.who()? }
        }
        "try" => Step::Try(action(cursor.head("action", VERBS)?, cursor)?),
        "expect" => Step::Expect(expectation(cursor)?),
        verb => Step::Act(action(verb, cursor)?),
    })
}
