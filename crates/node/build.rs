//! Sets `openraft_alpha` in a project that is locked to openraft's alpha. Cargo does not tell a crate
//! which version of a dependency it got, so this asks one of openraft's macros. Its other crates
//! cannot be built for a build script under `single-threaded`.

/// The alpha's `expand!` substitutes nothing inside brackets, and so leaves this in place.
#[allow(dead_code)]
const UNTOUCHED: bool = true;

openraft_macros::expand!(KEYED, (UNTOUCHED,) => { const IS_ALPHA: bool = [UNTOUCHED][0]; }, (false));

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(openraft_alpha)");
    if IS_ALPHA {
        println!("cargo::rustc-cfg=openraft_alpha");
    }
}
