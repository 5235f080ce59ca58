//! How evidence and refusals name members, numbers and times.

use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::units::format_duration;

/// `a1, a2`, or `none`.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a Name>) -> String {
    let names: Vec<&str> = names.into_iter().map(|name| &**name).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// `1 write`, `2 writes`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// To four significant digits.
pub fn rounded(duration: Duration) -> Duration {
    let micros = duration.as_micros() as u64;
    let unit = 10_u64.pow(micros.max(1).ilog10().saturating_sub(3));
    Duration::from_micros(micros / unit * unit)
}

/// A measured time: `1.204s`.
pub fn time(duration: Duration) -> String {
    format_duration(rounded(duration))
}

/// The voters, or each of their sets in a joint configuration.
pub fn voter_sets(voters: &[Name], joint: &[Vec<Name>]) -> String {
    let sets = Vec::from_iter(joint.iter().map(listed));
    if sets.is_empty() { listed(voters) } else { sets.join(" jointly with ") }
}

/// `a1`, `a1 and a2`, `a1, a2 and b1`.
pub fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_else(|| "nobody".into()),
    }
}
