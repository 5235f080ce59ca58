use std::path::PathBuf;

use quorumlab_import::Loaded;
use quorumlab_model::InputError;
use quorumlab_report::{Replay, plan as report};
use quorumlab_study::check::Warning;
use quorumlab_study::plan::{Goal, plan};

use crate::exit::{Error, Exit};
use crate::flags::Html;
use crate::output;
use crate::study::{ClusterArgs, Study};

const SEEDS: u64 = 2;

/// Find the safest order of steps for a change or a maintenance window, and rehearse it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab plan 2+1 --to 1+1+1                        move a voter to a third site
  quorumlab plan now.toml --to wanted.toml --runbook MOVE.md
  quorumlab plan cluster.toml --maintain pve1,pve2,pve3 --out patch.scenario")]
#[command(group = clap::ArgGroup::new("goal").required(true))]
#[command(mut_arg("seeds", |arg| arg.help(format!("How many seeds to run [default: {SEEDS}]"))))]
#[command(mut_arg("save", |arg| arg.help("Write the scenario that was rehearsed in this folder, even if it fails")))]
pub struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,
    /// The cluster that it is to become. Nodes of the same name are the same machine
    #[arg(long, value_name = "CLUSTER", num_args = 1.., group = "goal")]
    to: Vec<String>,
    /// Take each of these nodes, domains, sites or links down and up again; may be repeated
    #[arg(long, value_name = "WHO", value_delimiter = ',', group = "goal")]
    maintain: Vec<String>,
    /// Also write the plan as a scenario, for `quorumlab rehearse FILE`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also write the report, with its commands, as Markdown
    #[arg(long, value_name = "FILE")]
    runbook: Option<PathBuf>,
    #[command(flatten)]
    study: Study,
    #[command(flatten)]
    html: Html,
}

/// A plan for any other cluster than the live one could take a voter that the quorum needs.
fn as_it_stands(loaded: Loaded) -> Result<Loaded, InputError> {
    let loaded = loaded.refuse_if_sick().map_err(|error| {
        error.with_help(
            "`quorumlab diagnose` on these files gives the steps that mend it. To plan without a \
             dead member, give it `started = false` in a topology, and leave out the health and \
             status files",
        )
    })?;
    if loaded.drift().is_empty() {
        return Ok(loaded);
    }
    let message = format!("the topology is not the listed cluster: {}", loaded.drift().join("; "));
    Err(InputError::new(message).with_help("correct the topology, or save the member list again"))
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let mut loaded = as_it_stands(args.cluster.load()?)?;
    let (goal, words) = if args.to.is_empty() {
        (Goal::Maintain(args.maintain.clone()), vec!["--maintain".into(), args.maintain.join(",")])
    } else {
        let target = args.cluster.load_other(&args.to)?;
        loaded.files.append(target.files);
        loaded.warnings.extend(target.warnings);
        target
            .records
            .into_iter()
            .for_each(|(name, record)| _ = loaded.records.entry(name).or_insert(record));
        (Goal::Become(target.topology), [&["--to".into()], &args.to[..]].concat())
    };
    let mut outputs = args.study.outputs(&loaded.files)?;
    let out = outputs.optional(&args.out)?;
    let runbook = outputs.optional(&args.runbook)?;
    let html = outputs.optional(&args.html.html)?;

    let (mut planned, effort) =
        args.study.conduct_on(SEEDS, &loaded.topology.settings, |bench, flags| {
            plan(bench, &loaded.topology, &loaded.records, &goal, flags)
        })?;
    let of_files =
        loaded.warnings.into_iter().map(|it| Warning { code: it.code, message: it.message });
    let of_files = Vec::from_iter(
        of_files.filter(|it| planned.warnings.iter().all(|own| own.code != it.code)),
    );
    planned.warnings.splice(..0, of_files);
    planned.assumptions.extend(loaded.notes);

    let words = [&args.cluster.cluster[..], &words].concat();
    let flags = words[1..]
        .iter()
        .cloned()
        .chain(args.cluster.site_words())
        .chain(args.study.runs.overrides.words());
    let document = report::document(
        &words.join(" "),
        &planned,
        &effort,
        &Replay::new("plan", &words[0], flags),
    );
    output::print(&if args.study.runs.wants_json() {
        report::json(&planned)
    } else {
        document.terminal()
    })?;
    match out {
        Some(file) if planned.is_possible() => file.write(planned.plan.scenario.to_string())?,
        Some(_) => output::warn("there is no plan, so --out wrote nothing"),
        None => {}
    }
    if let Some(file) = runbook {
        file.write(document.markdown())?;
    }
    if let Some(file) = html {
        file.write(quorumlab_web::study_page(&document))?;
    }
    args.study.save([&planned.plan.scenario], &effort, &mut outputs)?;
    let is_broken = !(effort.breaches.is_empty() && planned.rehearsal.violations.is_empty());
    Ok(Exit::of(planned.is_possible(), is_broken))
}
