//! Sets `openraft_alpha` in a project that is locked to openraft's alpha. Cargo does not tell a crate
//! which version of a dependency it got, so this looks for a method that only the later one has.

use std::time::{Duration, Instant};

/// Rust calls this only where `openraft_rt::Instant` has no such method.
#[allow(dead_code)]
trait Missing {
    fn checked_add(&self, _: Duration) -> Option<()> {
        None
    }
}

impl<T> Missing for T {}

fn is_alpha(now: impl openraft_rt::Instant) -> bool {
    now.checked_add(Duration::ZERO).is_none()
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(openraft_alpha)");
    if is_alpha(Instant::now()) {
        println!("cargo::rustc-cfg=openraft_alpha");
    }
}
