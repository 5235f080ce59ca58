use clap::CommandFactory;
use clap_complete::Shell;

use crate::exit::{Error, Exit};
use crate::{Cli, output};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab completions bash > ~/.local/share/bash-completion/completions/quorumlab
  quorumlab completions fish > ~/.config/fish/completions/quorumlab.fish")]
pub struct Args {
    shell: Shell,
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "quorumlab", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Held)
}
