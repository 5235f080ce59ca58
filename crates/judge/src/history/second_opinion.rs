//! Holds the search against porcupine-rs, which takes none of its shortcuts.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::register::{EMPTY, Effect, Operation, Start};
use super::search;

#[derive(Clone)]
struct SecondOpinion;

impl porcupine_rs::Model for SecondOpinion {
    type State = usize;
    type Op = Operation;
    type Metadata = ();

    fn init() -> usize {
        EMPTY
    }

    fn step(&held: &usize, op: &Operation) -> (bool, usize) {
        match op.effect {
            Effect::Read(found) => (found == held || op.answered.is_none(), held),
            Effect::Mismatch(value) => (value != held || op.answered.is_none(), held),
            Effect::Write(value) => (true, value),
            Effect::Swap { from, to } if from == held => (true, to),
            Effect::Swap { .. } => (op.answered.is_none(), held),
        }
    }
}

fn histories() -> impl Strategy<Value = Vec<Operation>> {
    let operation =
        (0..6, 0..4_usize, 1..5_usize, 0..40_usize, prop::option::weighted(0.7, 1..25_usize));
    prop::collection::vec(operation, 1..10).prop_map(|drawn| {
        let build =
            |(place, (kind, from, to, start, length)): (usize, (_, _, _, usize, Option<usize>))| {
                Operation {
                    effect: match kind {
                        0 => Effect::Read(from),
                        1 => Effect::Mismatch(from),
                        2 => Effect::Swap { from, to },
                        _ => Effect::Write(to),
                    },
                    asked: start * 20 + place,
                    answered: length.map(|length| (start + length) * 20 + 10 + place),
                }
            };
        drawn.into_iter().enumerate().map(build).collect()
    })
}

proptest! {
    #![proptest_config(Config { cases: 5_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn porcupine_agrees(history in histories()) {
        let theirs: Vec<_> = history.iter().map(|&op| porcupine_rs::Operation::<SecondOpinion> {
            client_id: None,
            call_time: op.asked as i64,
            return_time: op.answered.unwrap_or(1 << 20) as i64,
            op,
            metadata: None,
        }).collect();
        let ours = search::has_order(&history, Start::Empty, 1 << 30);
        prop_assert_eq!(ours, Some(porcupine_rs::check_operations(&theirs)));
    }
}
