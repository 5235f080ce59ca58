//! All that differs between openraft 0.10.2 and 0.10.0-alpha.37, to which the first users of the
//! library are locked. The bank example is built on the alpha, and everything else on the later one.

#[cfg(openraft_alpha)]
mod alpha;
#[cfg(not(openraft_alpha))]
mod stable;

#[cfg(openraft_alpha)]
pub use self::alpha::*;
#[cfg(not(openraft_alpha))]
pub use self::stable::*;

pub const IS_ALPHA: bool = cfg!(openraft_alpha);
