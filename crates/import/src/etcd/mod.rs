//! What `etcdctl` and `talosctl etcd` print.

pub mod fields;
pub mod members;
pub mod status;

use quorumlab_model::settings::EtcdVersion;

use crate::tree::Tree;

/// Reads `3.5.16`, `v3.5.16` and `3.6.0-alpha.0`.
pub fn version(text: &str) -> Option<EtcdVersion> {
    text.split(['-', '+']).next()?.parse().ok()
}

pub fn hex_id(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// JSON has IDs in decimal, or with `--hex` in hexadecimal, which has at most 16 digits.
fn document_id(id: &Tree, hex: bool) -> Option<u64> {
    let text = id.text()?;
    if hex { hex_id(text) } else { text.parse().ok().or_else(|| hex_id(text)) }
}

fn is_true(tree: &Tree, key: &str) -> bool {
    tree.text_at(&[key]).is_some_and(|text| text.eq_ignore_ascii_case("true"))
}
