//! Takes apart one line of what Jepsen recorded, a log line or a map:
//!
//! ```text
//! INFO  jepsen.util - 2  :invoke  :cas  [1 4]
//! {:process 2, :type :invoke, :f :cas, :value [1 4]}
//! ```

use quorumlab_model::InputError;

use super::edn;

const LEVELS: [&str; 5] = ["trace", "debug", "info", "warn", "error"];

/// The start or the end of an operation.
pub(super) struct Line<'a> {
    pub process: &'a str,
    pub kind: &'a str,
    pub function: &'a str,
    pub value: &'a str,
    /// It failed for a stated reason, and so not by its comparison.
    pub has_error: bool,
}

/// `None` for a line that is understood and holds no operation. `text` is trimmed.
pub(super) fn parse(text: &str) -> Result<Option<Line<'_>>, InputError> {
    // A whole history may be one vector of maps.
    let bare = text
        .trim_start_matches(|it: char| "[(".contains(it) || it.is_whitespace())
        .trim_end_matches(|it: char| "]),".contains(it) || it.is_whitespace());
    let record = edn::after_record_name(bare);
    if bare.is_empty() || (text.starts_with([';', '#']) && record.is_none()) {
        return Ok(None);
    }
    match edn::inside('{', '}', record.unwrap_or(bare)) {
        Some(fields) if edn::closes_early(fields) => {
            let error = InputError::new("this line holds more than one map");
            Err(error.with_help("put each operation on a line of its own"))
        }
        Some(fields) => parse_map(fields).map(Some),
        None => parse_logged(text),
    }
}

fn parse_map(fields: &str) -> Result<Line<'_>, InputError> {
    let mut items = edn::items(fields);
    items.retain(|item| !edn::is_tag(item));
    let (pairs, left_over) = items.as_chunks();
    let field = |name| pairs.iter().find(|[key, _]| edn::is(key, name)).map(|[_, value]| *value);
    let needed =
        |name| field(name).ok_or_else(|| InputError::new(format!("this map has no :{name}")));
    let (process, kind, function) = (needed("process")?, needed("type")?, needed("f")?);
    if !left_over.is_empty() {
        return Err(InputError::new("this map has a key with no value"));
    }
    let has_error = field("error").is_some_and(|error| !edn::is_nil(error));
    Ok(Line { process, kind, function, value: field("value").unwrap_or("nil"), has_error })
}

/// The logger's prefix may be left out.
fn parse_logged(text: &str) -> Result<Option<Line<'_>>, InputError> {
    let items = edn::items(text);
    let is_level = |item: &&str| LEVELS.iter().any(|level| item.eq_ignore_ascii_case(level));
    let is_logged = items.iter().take(3).any(is_level);
    let dash = items.iter().position(|item| *item == "-").filter(|_| is_logged);
    let message = &items[dash.map_or(0, |dash| dash + 1)..];

    let by_a_process = message.first().is_some_and(|first| first.parse::<u64>().is_ok());
    let by_the_recorder = items.iter().any(|item| item.eq_ignore_ascii_case("jepsen.util"));
    let by_another_logger = is_logged && !by_the_recorder;
    // The recorder logs other things too, but nothing of its own may be cut short.
    let is_remark = by_another_logger || (dash.is_some() && !message.is_empty());
    match *message {
        [process, kind, function, value, ref rest @ ..]
            if by_a_process || (kind.starts_with(':') && !by_another_logger) =>
        {
            let has_error = !rest.is_empty() || value.starts_with(':');
            Ok(Some(Line { process, kind, function, value, has_error }))
        }
        _ if is_remark && !by_a_process => Ok(None),
        _ => Err(InputError::new("this line is not an operation of a Jepsen history")
            .with_help("one looks like `INFO  jepsen.util - 0 :invoke :write 3`")),
    }
}
