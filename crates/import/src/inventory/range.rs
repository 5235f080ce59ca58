//! Ansible's host patterns: `node[01:12]`, `db-[a:c]`, `n[1:9:2]`, `host:2222`.

use quorumlab_model::InputError;
use quorumlab_model::limits::NAME_CHARS;

use crate::limits;
use crate::names::is_host_name;
use crate::refusal::{Line, is_templated};

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

#[derive(Debug, thiserror::Error)]
pub enum RangeError {
    #[error("a host range is written [FIRST:LAST] or [FIRST:LAST:STEP], in rising order")]
    Malformed,
    #[error("a host range with leading zeros needs as many digits at both ends")]
    UnevenPadding,
    #[error("this host range names more than the limit of {} hosts", limits::HOSTS)]
    TooMany,
}

/// The hosts that a line of an inventory names.
pub fn expand(line: Line, pattern: &str) -> Result<Vec<String>, InputError> {
    if is_templated(pattern) {
        return Err(line.refuse_template());
    }
    let not_a_host = || line.refuse("expected the name of a host");
    let pattern = without_port(pattern);
    if pattern.len() > 300 || pattern.ends_with(':') {
        return Err(not_a_host());
    }
    let names = names(pattern).map_err(|error| line.refuse(error.to_string()))?;
    if names.iter().all(|name| is_host_name(name)) { Ok(names) } else { Err(not_a_host()) }
}

fn without_port(pattern: &str) -> &str {
    let is_ipv6 = |text: &str| text.parse::<std::net::Ipv6Addr>().is_ok();
    match pattern.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() && !is_ipv6(pattern) => {
            Some(host.trim_matches(['[', ']'])).filter(|bare| is_ipv6(bare)).unwrap_or(host)
        }
        _ => pattern,
    }
}

/// Writes out every range in the pattern.
pub fn names(pattern: &str) -> Result<Vec<String>, RangeError> {
    let mut names = vec![String::new()];
    let mut rest = pattern;
    while let Some((head, tail)) = rest.split_once('[') {
        let (range, tail) = tail.split_once(']').ok_or(RangeError::Malformed)?;
        let values = values(range)?;
        if names.len() * values.len() > limits::HOSTS {
            return Err(RangeError::TooMany);
        }
        let longer = |name: &String| values.iter().map(|v| format!("{name}{head}{v}")).collect();
        names = names.iter().flat_map::<Vec<_>, _>(longer).collect();
        rest = tail;
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

fn values(range: &str) -> Result<Vec<String>, RangeError> {
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse().unwrap_or(0)),
        _ => return Err(RangeError::Malformed),
    };
    let letter = |text: &str| LETTERS.find(text).filter(|_| text.len() == 1);
    let number = |text: &str| match text.parse::<usize>() {
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err(RangeError::TooMany)
        }
        parsed => parsed.map_err(|_| RangeError::Malformed),
    };
    let letters = letter(first).zip(letter(last));
    let (low, high) = match letters {
        Some(bounds) => bounds,
        None => (if first.is_empty() { 0 } else { number(first)? }, number(last)?),
    };
    if low > high || step == 0 || first.len() > NAME_CHARS {
        return Err(RangeError::Malformed);
    }
    if (high - low) / step >= limits::HOSTS {
        return Err(RangeError::TooMany);
    }
    let width = if first.len() > 1 && first.starts_with('0') { first.len() } else { 0 };
    if width > 0 && last.len() != width {
        return Err(RangeError::UnevenPadding);
    }
    let spell =
        |n| if letters.is_some() { LETTERS[n..=n].to_owned() } else { format!("{n:0width$}") };
    Ok((low..=high).step_by(step).map(spell).collect())
}
