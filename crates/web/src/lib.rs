//! Turns results into self-contained web pages, and serves the playground on loopback.
//!
//! ```
//! use quorumlab_judge::Summary;
//! use quorumlab_model::Plan;
//! use quorumlab_engine::BuiltInLab;
//!
//! let plan = Plan::self_contained("cluster 2+1\ncut a b\nexpect leader in a within 5s", &[])?;
//! let outcome = quorumlab_judge::record(&BuiltInLab, &plan, 0)?;
//! let page = quorumlab_web::replay_page(&plan, &outcome, &Summary::new(&plan), None);
//! assert!(page.starts_with("<!doctype html>"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bounded;
mod course;
mod layout;
mod page;
mod play;
mod replay;
mod server;
mod study;

pub use course::{Challenge, Course, Lesson, Task};
pub use play::Playground;
pub use play::script::self_contained;
pub use replay::replay_page;
pub use server::Server;
pub use study::study_page;
