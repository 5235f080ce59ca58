//! `RUST_LOG`: the members' own tracing, on standard error.

use std::fmt;

use anstream::{AutoStream, ColorChoice};
use quorumlab_model::InputError;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;

use crate::exit::Error;

/// Stamps a line with the simulated time and the machine that wrote it.
struct SimulatedTime;

impl FormatTime for SimulatedTime {
    fn format_time(&self, line: &mut Writer<'_>) -> fmt::Result {
        let Some((at, machine)) = quorumlab_sim::now_running() else { return Ok(()) };
        write!(line, "{:>10.6}s {machine}", at.as_secs_f64())
    }
}

/// Without `RUST_LOG` there is no subscriber, which keeps openraft's many spans free.
pub fn start() -> Result<(), Error> {
    let Some(directives) = directives() else { return Ok(()) };
    let filter = EnvFilter::try_new(&directives).map_err(|error| {
        InputError::new(format!("RUST_LOG={directives}: {error}"))
            .with_help("try RUST_LOG=info or RUST_LOG=openraft=debug")
    })?;
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(AutoStream::choice(&std::io::stderr()) != ColorChoice::Never)
        .with_timer(SimulatedTime)
        // Complaining on standard error that standard error is closed would panic.
        .log_internal_errors(false)
        .init();
    Ok(())
}

pub fn directives() -> Option<String> {
    std::env::var(EnvFilter::DEFAULT_ENV).ok().filter(|directives| !directives.is_empty())
}
