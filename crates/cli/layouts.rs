use std::path::Path;

use quorumlab_import::{FilesRead, load_cluster};
use quorumlab_report::layouts::{self as report, Compared};
use quorumlab_study::layouts::{Availabilities, layouts};

use crate::exit::{Error, Exit};
use crate::flags::{Html, share};
use crate::output;
use crate::study::Study;

const SEEDS: u64 = 5;

/// Compare layouts: what each survives, its write latency, and its expected downtime
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab layouts 3 2+1 1+1+1
  quorumlab layouts now.toml wanted.toml --availability site=99.95% --availability tunnel=99%")]
#[command(mut_arg("seeds", |arg| arg.help(format!("How many seeds to run [default: {SEEDS}]"))))]
pub struct Args {
    /// The candidates, each a shorthand such as 2+1 or one file
    #[arg(required = true, value_name = "LAYOUT")]
    layouts: Vec<String>,
    /// How much of the time something is up. KEY is member, site, link, a kind of domain, or a
    /// name; may be repeated [default: 99.5% for a member, and 99.9% for anything else]
    #[arg(long, value_name = "KEY=P%", value_parser = availability)]
    availability: Vec<(String, f64)>,
    #[command(flatten)]
    study: Study,
    #[command(flatten)]
    html: Html,
}

fn availability(text: &str) -> Result<(String, f64), &'static str> {
    let (key, value) = text.rsplit_once('=').ok_or("give a key and a share, as in site=99.9%")?;
    Ok((key.trim().into(), share(value)?))
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let (mut files, mut candidates) = (FilesRead::default(), Vec::new());
    for name in &args.layouts {
        let loaded =
            load_cluster(std::slice::from_ref(name), Path::new(""), &[])?.refuse_if_sick()?;
        files.append(loaded.files);
        candidates.push((name.clone(), loaded.topology));
    }
    let mut outputs = args.study.outputs(&files)?;
    let html = outputs.optional(&args.html.html)?;
    let availabilities = Availabilities(args.availability);
    let ((layouts, seeds), effort) = args.study.conduct_on(SEEDS, &[], |bench, flags| {
        Ok((layouts(bench, &candidates, &availabilities, flags)?, bench.seed_count()))
    })?;
    let compared = Compared { layouts, availabilities, seeds, effort };

    let document = report::document(&compared);
    output::print(&if args.study.runs.wants_json() {
        report::json(&compared)
    } else {
        document.terminal()
    })?;
    if let Some(file) = html {
        file.write(quorumlab_web::study_page(&document))?;
    }
    let cases = compared.layouts.iter().flat_map(|it| &it.rows).flat_map(|row| &*row.cases);
    args.study.save(cases.map(|case| &case.scenario), &compared.effort, &mut outputs)?;
    Ok(Exit::of(true, !compared.effort.breaches.is_empty()))
}
