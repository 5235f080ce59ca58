//! One openraft member, with etcd's rules as a layer on openraft's public API.
//!
//! A member reaches the world through an [`Environment`], a [`Disk`] and its type config's runtime.
//! It cannot name a fault or a site, and decides everything from what has reached it.
//!
//! The layer, and not openraft, decides when to campaign and when to step down. Each of its
//! decisions is a `tracing` event: rare ones at `info`, and those about one request at `debug`.
//!
//! ```
//! use quorumlab_node::{Address, member_id};
//!
//! // A machine that joins a second time gets a new id, as in etcd.
//! let (first, second) = (member_id(Address(2), 0), member_id(Address(2), 1));
//! assert_ne!(first, second);
//! assert_eq!(Address::of(second), Address(2));
//! ```

mod boot;
pub mod codec;
mod compat;
mod disk;
mod environment;
mod joining;
mod member;
mod network;
mod observed;
mod peers;
mod presence;
mod roster;
mod rules;
mod send_buffers;
mod service;
pub mod store;
mod strict_check;
mod trimming;
mod types;
pub mod wire;

pub use boot::{Backup, Boot};
pub use compat::IS_ALPHA;
pub use disk::{Disk, DiskWrite, Drive, Files, Synced};
pub use environment::{
    Address, ClientCall, Environment, Identity, Input, MemberId, Response, member_id,
};
pub use member::{Launch, run_member};
pub use rules::Rules;
pub use service::{AnyShape, Profile, Scrutiny, Service, SnapshotBytes, Start, Write};
pub use types::{CommittedId, Types};

/// Locks state that tasks on one thread share. A panic in one of them is reported on its own.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
