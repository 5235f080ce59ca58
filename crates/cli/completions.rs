use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::exit::{Error, Exit};
use crate::{Cli, output};

const NAME: &str = env!("CARGO_BIN_NAME");

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab completions bash > ~/.local/share/bash-completion/completions/quorumlab
  quorumlab completions fish > ~/.config/fish/completions/quorumlab.fish")]
pub struct Args {
    shell: Shell,
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    // clap_complete would offer hidden commands too.
    let all = Cli::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut offered = Command::new(NAME).version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut offered, NAME, &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Held)
}
