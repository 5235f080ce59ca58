//! The `quorumlab` command: arguments and wiring, with a file for each subcommand.

mod batch;
mod check;
mod compare;
mod completions;
mod course;
mod diagnose;
mod etcd;
mod exit;
mod explore;
mod flags;
mod history;
mod import;
mod layouts;
mod lessons;
mod logging;
mod output;
mod plan;
mod play;
mod progress;
mod rehearse;
mod run;
mod scenarios;
mod schema;
mod sizes;
mod study;
mod tune;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::exit::{Error, Exit};

/// A Raft quorum testbed: real openraft nodes under scripted partitions and power cuts
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  quorumlab check 2+1              what two voters in one site and one in another survive
  quorumlab run vpn.scenario       run a script of faults and expectations
  quorumlab help run               a command's flags, with examples

Exit codes:
  0  everything expected or required held
  1  an expectation or a requirement failed
  2  bad input or usage
  3  an invariant broke, or a node panicked";

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Diagnose(diagnose::Args),
    Import(import::Args),
    Run(run::Args),
    Sizes(sizes::Args),
    Tune(tune::Args),
    Layouts(layouts::Args),
    Plan(plan::Args),
    Rehearse(rehearse::Args),
    Compare(compare::Args),
    Schema(schema::Args),
    Explore(explore::Args),
    History(history::Args),
    Play(play::Args),
    Completions(completions::Args),
    #[command(name = quorumlab_etcd::SANDBOX_ARGUMENT, hide = true)]
    EtcdSandbox,
}

impl Command {
    fn execute(self) -> Result<Exit, Error> {
        match self {
            Self::Check(args) => check::execute(args),
            Self::Diagnose(args) => diagnose::execute(args),
            Self::Import(args) => import::execute(args),
            Self::Run(args) => run::execute(args),
            Self::Sizes(args) => sizes::execute(args),
            Self::Tune(args) => tune::execute(args),
            Self::Layouts(args) => layouts::execute(args),
            Self::Plan(args) => plan::execute(args),
            Self::Rehearse(args) => rehearse::execute(args),
            Self::Compare(args) => compare::execute(args),
            Self::Schema(args) => schema::execute(args),
            Self::Explore(args) => explore::execute(args),
            Self::History(args) => history::execute(args),
            Self::Play(args) => play::execute(args),
            Self::Completions(args) => completions::execute(args),
            Self::EtcdSandbox => Ok(etcd::serve_sandbox()),
        }
    }
}

/// clap's own printing ignores a failed write, so help and the version go through ours.
fn answer_usage(answer: &clap::Error) -> Result<Exit, Error> {
    let text = answer.render().ansi().to_string();
    if answer.use_stderr() {
        output::eprint(&text);
        return Ok(Exit::BadInput);
    }
    output::print(&text)?;
    Ok(Exit::Held)
}

fn main() -> ExitCode {
    let result = match Cli::try_parse() {
        Ok(Cli { command }) => logging::start().and_then(|()| command.execute()),
        Err(answer) => answer_usage(&answer),
    };
    result.unwrap_or_else(Error::report).into()
}
