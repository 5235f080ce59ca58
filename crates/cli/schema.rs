use quorumlab_model::Topology;

use crate::exit::{Error, Exit};
use crate::output;

/// Print the JSON Schema of topology files, for an editor to check them with
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab schema > topology.schema.json")]
pub struct Args {}

pub fn execute(_: Args) -> Result<Exit, Error> {
    output::print(&format!("{:#}\n", Topology::json_schema()))?;
    Ok(Exit::Held)
}
