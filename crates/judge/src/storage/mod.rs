//! What members have stored and committed, pieced together from their own reports.

mod commits;
mod configuration;
mod log;
mod terms;

use std::collections::BTreeMap;

use quorumlab_model::Name;

pub use self::commits::Commits;
pub use self::configuration::Configuration;
pub use self::log::StoredLog;
pub use self::terms::{show, show_term};

/// One member, and how it and its cluster stand.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub node: &'a Name,
    pub member: &'a StoredLog,
    pub members: &'a BTreeMap<Name, StoredLog>,
    pub commits: &'a Commits,
}
