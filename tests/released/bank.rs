//! `make example` builds and runs the bank. That shows that a program of the release still works
//! only for as long as nobody adapts the bank.

use std::fs;

use crate::in_repository;

const RELEASED: [(&str, u64); 5] = [
    ("src/lib.rs", 0x1c5b_4ac0_15bb_4549),
    ("tests/simulation/application.rs", 0x977f_556d_0783_0b85),
    ("tests/simulation/log.rs", 0xc511_d8d5_59e9_e5a0),
    ("tests/simulation/machine.rs", 0xd4f7_7e63_5976_4270),
    ("tests/simulation/main.rs", 0x65d8_3441_5ead_0609),
];

/// FNV-1a, which no change of compiler or crate can alter.
fn hash(text: &str) -> u64 {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().filter(|&byte| byte != b'\r').fold(0xcbf2_9ce4_8422_2325, mix)
}

#[test]
fn its_sources_are_those_of_the_release() {
    for (file, released) in RELEASED {
        let text = fs::read_to_string(in_repository("examples/bank").join(file)).unwrap();
        assert_eq!(hash(&text), released, "{file} has changed; show new things in a new file");
    }
}
