//! Members' states: their fingerprints in a run, and what differs between two of them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ciborium::Value;
use quorumlab_node::codec;
use serde::Serialize;

const LONGEST_VALUE: usize = 60;

thread_local! {
    /// A run keeps no state, so it is run again for those that turn out to matter.
    static WANTED: RefCell<BTreeMap<u64, Option<Value>>> = RefCell::default();
}

/// `None` for a state that holds nothing at all, as that of an adapter without the hook does.
pub(crate) fn fingerprint(state: &impl Serialize) -> Result<Option<u64>, String> {
    let value = Value::serialized(state)
        .map_err(|error| format!("`state` cannot be serialised: {error}"))?;
    if value.is_null() && size_of_val(state) == 0 {
        return Ok(None);
    }
    let fingerprint = codec::fingerprint(&value);
    WANTED.with_borrow_mut(|wanted| wanted.get_mut(&fingerprint).map(|slot| *slot = Some(value)));
    Ok(Some(fingerprint))
}

/// The states with these fingerprints, if a run on this thread meets both.
pub(crate) fn capture(fingerprints: [u64; 2], run: impl FnOnce()) -> Option<[Value; 2]> {
    WANTED.set(fingerprints.map(|it| (it, None)).into());
    run();
    let mut found = WANTED.take();
    let [first, second] = fingerprints.map(|it| found.remove(&it).flatten());
    Some([first?, second?])
}

/// A place in the state, and what each of the two has there.
pub(crate) type Difference = (String, [String; 2]);

pub(crate) fn differences([first, second]: &[Value; 2]) -> Vec<Difference> {
    let mut found = Vec::new();
    compare("state".into(), [Some(first), Some(second)], &mut found);
    found
}

fn compare(path: String, pair: [Option<&Value>; 2], found: &mut Vec<Difference>) {
    match pair {
        [Some(Value::Map(first)), Some(Value::Map(second))] => {
            let mut fields: BTreeMap<String, [Option<&Value>; 2]> = BTreeMap::new();
            for (side, map) in [first, second].into_iter().enumerate() {
                map.iter()
                    .for_each(|(key, it)| fields.entry(show(key)).or_default()[side] = Some(it));
            }
            fields
                .into_iter()
                .for_each(|(key, pair)| compare(format!("{path}[{key}]"), pair, found));
        }
        [Some(Value::Array(first)), Some(Value::Array(second))] => {
            for place in 0..first.len().max(second.len()) {
                compare(format!("{path}[{place}]"), [first.get(place), second.get(place)], found);
            }
        }
        [first, second] if first.map(codec::fingerprint) == second.map(codec::fingerprint) => {}
        _ => found.push((path, pair.map(|it| it.map_or("nothing".into(), |it| shorten(show(it)))))),
    }
}

fn show(value: &Value) -> String {
    match value {
        Value::Integer(number) => i128::from(*number).to_string(),
        Value::Float(number) => number.to_string(),
        Value::Bool(flag) => flag.to_string(),
        Value::Text(text) => format!("{text:?}"),
        Value::Bytes(bytes) => format!("b\"{}\"", bytes.escape_ascii()),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(show)).join(", ")),
        Value::Map(fields) => {
            let fields = fields.iter().map(|(key, it)| format!("{}: {}", show(key), show(it)));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        }
        Value::Null => "None".into(),
        other => format!("{other:?}"),
    }
}

fn shorten(text: String) -> String {
    let end = text.char_indices().nth(LONGEST_VALUE);
    end.map_or_else(|| text.clone(), |(end, _)| format!("{}...", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_places_that_differ_are_named() {
        let first = BTreeMap::from([("a", vec![1, 2]), ("b", vec![]), ("same", vec![9])]);
        let second = BTreeMap::from([("a", vec![1, 3, 4]), ("same", vec![9])]);
        let prints = [&first, &second].map(|it| fingerprint(it).unwrap().unwrap());
        let states = capture(prints, || _ = [&first, &second].map(fingerprint)).unwrap();
        let lines = differences(&states).into_iter().map(|(at, [x, y])| format!("{at} {x} {y}"));
        assert_eq!(
            Vec::from_iter(lines),
            [r#"state["a"][1] 2 3"#, r#"state["a"][2] nothing 4"#, r#"state["b"] [] nothing"#]
        );
    }

    #[test]
    fn an_empty_option_is_a_state_and_the_unit_is_not() {
        assert!(fingerprint(&None::<u8>).unwrap().is_some());
        assert_eq!(fingerprint(&()), Ok(None));
    }
}
