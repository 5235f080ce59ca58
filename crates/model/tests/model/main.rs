mod limits;
mod plan;
mod properties;
mod quorum;
mod reading;
mod settings;
mod spikes;
mod topology;

use proptest::test_runner::{Config, RngSeed};
use quorumlab_model::InputError;

const OFFICE: &str = include_str!("office.toml");

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The error is on that line, points at that word, and says that.
#[track_caller]
fn assert_blames(error: &InputError, line: usize, word: &str, says: &str) {
    let (source, bytes) = error.place.as_ref().unwrap_or_else(|| panic!("no place: {error}"));
    assert_eq!((source.line_of(bytes.start), &source.text[bytes.clone()]), (line, word), "{error}");
    assert!(error.to_string().contains(says), "{error}");
}
