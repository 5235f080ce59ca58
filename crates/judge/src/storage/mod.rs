//! What members have stored and committed, pieced together from their own reports.

mod commits;
mod log;
mod terms;

pub use self::commits::Commits;
pub use self::log::StoredLog;
pub use self::terms::show;
