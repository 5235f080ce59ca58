//! `RUST_LOG`: the members' own tracing, on standard error.

use anstream::{AutoStream, ColorChoice};
use quorumlab_model::InputError;
use tracing_subscriber::EnvFilter;

use crate::exit::Error;

/// Without `RUST_LOG` there is no subscriber, which keeps openraft's many spans free.
pub fn start() -> Result<(), Error> {
    let Some(directives) = directives() else { return Ok(()) };
    let filter = EnvFilter::try_new(&directives).map_err(|error| {
        InputError::new(format!("RUST_LOG={directives}: {error}"))
            .with_help("try RUST_LOG=quorumlab=info or RUST_LOG=openraft=debug")
    })?;
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(AutoStream::choice(&std::io::stderr()) != ColorChoice::Never)
        .with_timer(quorumlab_sim::SimulatedTime)
        // Complaining on standard error that standard error is closed would panic.
        .log_internal_errors(false)
        .init();
    Ok(())
}

pub fn directives() -> Option<String> {
    std::env::var(EnvFilter::DEFAULT_ENV).ok().filter(|directives| !directives.is_empty())
}
