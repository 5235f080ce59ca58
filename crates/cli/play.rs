use std::path::Path;

use quorumlab_model::scenario::Cluster;
use quorumlab_model::{InputError, Plan, Scenario, Setting, Source};
use quorumlab_sim::Simulator;
use quorumlab_web::{Course, Playground, Server, Task, self_contained};

use crate::exit::{Error, Exit};
use crate::flags::Overrides;
use crate::lessons::Builtin;
use crate::{course, output};

const USUAL_CLUSTER: &str = "2+1";
/// At the usual load, a log moves too fast to read.
const OPENING_STEPS: &str = "set writes 2/s\nwait 30s\nexpect lost-writes = 0\n";

/// Lessons, challenges and a playground in the browser
#[derive(clap::Args)]
#[command(after_help = "Examples:
  quorumlab play                     two sites, with the lessons in a menu
  quorumlab play lesson:vpn          straight to a lesson
  quorumlab play challenge:1         straight to a challenge
  quorumlab play mine/*.scenario     add lessons and challenges of your own
  quorumlab play sites.toml          cut the cables of your own layout
  quorumlab play vpn.scenario        go on from a script")]
pub struct Args {
    /// A shorthand, a topology, operator files, a scenario, lesson:NAME or challenge:NAME [default: 2+1]
    #[arg(value_name = "CLUSTER or FILE")]
    subject: Vec<String>,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The seed that free play begins with [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn execute(args: Args) -> Result<Exit, Error> {
    let mut flags = args.overrides.settings()?;
    flags.extend(args.seed.map(Setting::Seed));
    let mut course = course::builtin();
    let tasks =
        args.subject.iter().map(|it| task(it, &mut course)).collect::<Result<Vec<_>, _>>()?;
    let others = args.subject.iter().zip(&tasks).filter(|(_, task)| task.is_none());
    let plan = opening(&Vec::from_iter(others.map(|(subject, _)| subject.clone())), &flags)?;
    let playground = Playground { script: self_contained(&plan, &flags).text.to_string(), course };
    let mut places = Vec::new();
    for (task, name) in tasks.into_iter().flatten() {
        if task == Task::Challenge {
            playground.prove(&Simulator::default(), &name)?;
        }
        places
            .push(format!("#{}={name}", if task == Task::Lesson { "lesson" } else { "challenge" }));
    }

    let cannot_serve = |error| {
        InputError::new(format!("cannot serve on 127.0.0.1: {error}"))
            .with_help("choose another --port, or leave it out for any free one")
    };
    let server = Server::start(args.port.unwrap_or(0), Simulator::default(), playground)
        .map_err(cannot_serve)?;
    let place = places.first().map_or("", String::as_str);
    output::print(&format!("Open {}{place}\n", server.url()))?;
    output::eprint("Only this machine can reach it. Ctrl-C stops it.\n");
    server.wait().map_err(cannot_serve)?;
    Ok(Exit::Held)
}

/// The lesson or challenge that an argument names, which is added to the course if it is a file.
fn task(subject: &str, course: &mut Course) -> Result<Option<(Task, String)>, InputError> {
    let path = Path::new(subject);
    if let Some(lesson) = Builtin::named(path)? {
        return Ok(Some((Task::Lesson, lesson.lesson().name)));
    }
    if let Some(wanted) = subject.to_lowercase().strip_prefix("challenge:").map(str::trim) {
        let names = Vec::from_iter(course.challenges.iter().map(|it| it.name.as_str()));
        let found = names
            .iter()
            .zip(1..)
            .find(|(name, number)| **name == wanted || wanted.parse() == Ok(*number));
        let unknown = || {
            InputError::unknown("challenge", wanted, names.iter().copied())
                .with_help(format!("the challenges are {}", names.join(", ")))
        };
        return found
            .map(|(name, _)| Some((Task::Challenge, name.to_string())))
            .ok_or_else(unknown);
    }
    if !path.is_file() || !is_scenario(path) {
        return Ok(None);
    }
    let (plan, _) = quorumlab_import::load_plan(path, &[])?;
    // The name goes into an address.
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = stem.replace(|it: char| !it.is_alphanumeric(), "-");
    Ok(course.add(&name, &self_contained(&plan, &[]))?.map(|task| (task, name)))
}

fn opening(subject: &[String], flags: &[Setting]) -> Result<Plan, InputError> {
    let cluster = match subject {
        [] => USUAL_CLUSTER.into(),
        [file] if is_scenario(Path::new(file)) => {
            return quorumlab_import::load_plan(Path::new(file), flags).map(|(plan, _)| plan);
        }
        [text] if let Some(sizes) = Cluster::parse_shorthand(text) => {
            Cluster::Shorthand(sizes?).to_string()
        }
        files => {
            let loaded =
                quorumlab_import::load_cluster(files, Path::new(""), &[])?.refuse_if_sick()?;
            Cluster::Inline(loaded.topology).to_string()
        }
    };
    Plan::self_contained(&format!("cluster {cluster}\n{OPENING_STEPS}"), flags)
}

/// By its name, so that a mistake in it is reported as one, or else by its text.
fn is_scenario(file: &Path) -> bool {
    file.extension().is_some_and(|it| it.eq_ignore_ascii_case("scenario"))
        || file.is_file() && Source::read(file).and_then(Scenario::parse).is_ok()
}
