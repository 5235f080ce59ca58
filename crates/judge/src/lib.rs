//! Walks a scenario on an engine, and judges what the nodes and clients did.
//!
//! [`run`] takes one seed of a plan through any [`Lab`], and [`run_seeds`] folds many. The check
//! of the clients' history also works on its own:
//!
//! ```
//! use quorumlab_judge::history::{Verdict, judge_text};
//! use quorumlab_model::Source;
//!
//! let log = "0 :invoke :write 1\n0 :ok :write 1\n1 :invoke :read nil\n1 :ok :read nil";
//! let judgement = judge_text(&Source::new("stale.log", log))?;
//! assert!(matches!(judgement.verdict, Verdict::NotLinearizable(read) if read.line == Some(4)));
//! # Ok::<(), quorumlab_model::InputError>(())
//! ```

pub mod attempts;
mod driver;
pub mod engine;
mod expectations;
pub mod explain;
mod guarded;
pub mod history;
mod invariants;
mod layout;
mod observed;
pub mod outcome;
pub mod reach;
mod spread;
mod storage;
pub mod summary;
pub mod traffic;
mod words;

pub use driver::{record, run};
pub use engine::{Engine, EngineError, Lab, Setup};
pub use guarded::GuardedLab;
pub use outcome::{Outcome, RunError, RunOptions};
pub use spread::Spread;
pub use summary::{Coverage, StepSummary, Summary, run_seeds};
