//! Runs scenarios on real etcd processes, with real Kubernetes API servers where they ask for them.
//!
//! Each run has a sandbox: a second copy of the calling program, which is the first process of a
//! PID namespace of its own. It owns the members, their networks and their disks, and it exits
//! when its standard input closes. The kernel then takes all of those away, however the caller
//! ended.
//!
//! ```
//! use quorumlab_etcd::{Etcd, SANDBOX_ARGUMENT};
//!
//! if std::env::args().nth(1).as_deref() == Some(SANDBOX_ARGUMENT) {
//!     return quorumlab_etcd::serve_sandbox().unwrap();
//! }
//! let missing = Etcd::find(Some("/no/such/etcd".as_ref()));
//! assert!(missing.is_err());
//! ```

mod engine;
mod kubernetes;
mod lab;
mod programs;
mod protocol;
#[cfg(target_os = "linux")]
mod sandbox;
mod stalls;
mod unsupported;

pub use lab::Etcd;
use quorumlab_judge::EngineError;

/// A program that uses [`Etcd`] is started again with this argument, and must then call
/// [`serve_sandbox`].
pub const SANDBOX_ARGUMENT: &str = "etcd-sandbox";

/// Runs one cluster for the process at the other end of the standard streams.
pub fn serve_sandbox() -> Result<(), EngineError> {
    #[cfg(target_os = "linux")]
    return sandbox::serve().map_err(|error| EngineError::Failed(error.to_string()));
    #[cfg(not(target_os = "linux"))]
    Err(lab::not_linux())
}
