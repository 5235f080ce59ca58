use std::path::PathBuf;

use clap::value_parser;
use quorumlab_report::check::{self as report, Checked};
use quorumlab_study::check::{Requirement, Warning, check};
use quorumlab_study::procedure::for_every_symptom;

use crate::exit::{Error, Exit};
use crate::flags::{Html, Junit};
use crate::output;
use crate::study::{ClusterArgs, Study};

/// Fail every member, domain, site and link in turn, and say what survives
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab check 2+1                               two voters in one site, one in another
  quorumlab check cluster.toml --require site       exit 1 unless any site can be lost
  quorumlab check 2+1 --require site:b,api          site b can be lost, and the API recovers
  quorumlab check hosts.ini --site 'office=cp[12]' --site colo=cp3
  quorumlab check cluster.toml members.txt          also compare it with a member list
  quorumlab check cluster.toml --save rows --runbook RUNBOOK.md")]
pub struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,
    /// Exit 1 unless writes resume after every failure of this kind: member, site, link, host,
    /// rack, power, switch, storage, nat, vpn or carrier. KIND:NAME asks that of one failure, and
    /// `api` asks that the API becomes steady wherever the quorum is in reach. May be repeated
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    require: Vec<Requirement>,
    /// How many things fail at once, at most
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u8).range(1..=8))]
    depth: u8,
    /// Also write Markdown: the commands that lead out of each kind of outage, and this report
    #[arg(long, value_name = "FILE")]
    runbook: Option<PathBuf>,
    #[command(flatten)]
    study: Study,
    #[command(flatten)]
    junit: Junit,
    #[command(flatten)]
    html: Html,
}

pub fn execute(mut args: Args) -> Result<Exit, Error> {
    let loaded = args.cluster.load()?;
    args.require.iter_mut().try_for_each(|it| it.resolve(&loaded.topology))?;
    let mut outputs = args.study.outputs(&loaded.files)?;
    let runbook = outputs.optional(&args.runbook)?;
    let junit = outputs.optional(&args.junit.junit)?;
    let html = outputs.optional(&args.html.html)?;

    let ((mut check, procedures), effort) =
        args.study.conduct(&loaded.topology.settings, |bench, flags| {
            let check = check(bench, &loaded.topology, flags, args.depth.into(), &args.require)?;
            let procedures =
                runbook.is_some().then(|| for_every_symptom(bench, &check, &loaded.records));
            Ok((check, procedures.transpose()?))
        })?;
    let of_files =
        loaded.warnings.into_iter().map(|it| Warning { code: it.code, message: it.message });
    check.warnings.splice(..0, of_files);
    if let Some(observation) = &loaded.observation {
        check.observe(observation.assess(&check.subject.settings));
    }
    check.assumptions.extend(loaded.notes);
    let checked = Checked {
        title: args.cluster.cluster.join(" "),
        check,
        requirements: args.require,
        effort,
    };

    let document = report::document(&checked);
    output::print(&if args.study.runs.wants_json() {
        report::json(&checked)
    } else {
        document.terminal()
    })?;
    if let Some(file) = junit {
        file.write(report::junit(&checked))?;
    }
    if let Some(file) = html {
        file.write(quorumlab_web::study_page(&document))?;
    }
    if let Some((file, procedures)) = runbook.zip(procedures.as_ref()) {
        file.write(report::runbook(&checked, procedures))?;
    }
    let rows = checked.check.rows.iter().flat_map(|row| &*row.cases).map(|case| &case.scenario);
    let rehearsals = procedures.iter().flat_map(|it| &it.procedures).flat_map(|it| &it.rehearsals);
    let steps = rehearsals.filter(|it| it.failure.is_none()).map(|it| &it.scenario);
    args.study.save(rows.chain(steps), &checked.effort, &mut outputs)?;
    Ok(Exit::of(checked.meets_requirements(), !checked.effort.breaches.is_empty()))
}
