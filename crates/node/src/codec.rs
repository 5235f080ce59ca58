//! The one encoding used on the wire and on disk.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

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

pub(crate) fn digest(value: &impl Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&encode(value))
}
