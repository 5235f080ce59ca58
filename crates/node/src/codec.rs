//! The one encoding used on the wire and on disk, and hashes of values that it may not take.

use std::io;

use ciborium::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// # Panics
/// If the type's `Serialize` fails or needs a self-describing format.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    bincode::serde::encode_into_std_write(value, &mut bytes, bincode::config::standard())
        .expect("messages and log entries can be written as bincode");
    bytes
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    decode_start(bytes).map(|(value, _)| value)
}

/// The value that the bytes begin with, and the bytes after it.
pub fn decode_start<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<(T, &[u8])> {
    bincode::serde::decode_from_slice(bytes, bincode::config::standard())
        .map(|(value, length)| (value, &bytes[length..]))
        .map_err(io::Error::other)
}

pub(crate) fn digest<T: Serialize>(value: &T) -> u64 {
    xxh3_64(&encode(value))
}

/// A `HashSet` comes back from a store in another order, and serde shows it as any other list.
pub(crate) fn unordered_digest<T: Serialize>(value: &T) -> u64 {
    hash(&Value::serialized(value).expect("entries and nodes can be serialised"), false)
}

/// The order of a map's keys makes no difference to it.
pub fn fingerprint(value: &Value) -> u64 {
    hash(value, true)
}

fn hash(value: &Value, lists_have_order: bool) -> u64 {
    let of = |value| hash(value, lists_have_order);
    let pair = |first: u64, second: u64| xxh3_64_with_seed(&second.to_le_bytes(), first);
    match value {
        Value::Map(fields) => {
            pair(1, fields.iter().map(|(key, it)| pair(of(key), of(it))).fold(0, u64::wrapping_add))
        }
        Value::Array(items) if lists_have_order => items.iter().map(of).fold(2, pair),
        Value::Array(items) => pair(2, items.iter().map(of).fold(0, u64::wrapping_add)),
        Value::Text(text) => xxh3_64(text.as_bytes()),
        scalar => xxh3_64_with_seed(&encode_any(scalar), 3),
    }
}

/// CBOR, which writes every shape that serde has.
pub fn encode_any(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("entries and nodes can be serialised");
    bytes
}

pub(crate) fn decode_any<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    ciborium::from_reader(bytes).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_goes_by_the_order_of_a_list_and_not_of_a_map() {
        let map =
            |pairs: [(u8, u8); 2]| Value::Map(pairs.map(|(a, b)| (a.into(), b.into())).into());
        let of_map = |pairs| fingerprint(&map(pairs));
        assert_eq!(of_map([(1, 2), (3, 4)]), of_map([(3, 4), (1, 2)]));
        assert_ne!(of_map([(1, 2), (3, 4)]), of_map([(1, 4), (3, 2)]));
        let of_list = |list: [u8; 2]| fingerprint(&Value::serialized(&list).unwrap());
        assert_ne!(of_list([1, 2]), of_list([2, 1]));
        assert_eq!(unordered_digest(&[1, 2]), unordered_digest(&[2, 1]));
        assert_ne!(unordered_digest(&[1, 2]), unordered_digest(&[1, 3]));
    }
}
