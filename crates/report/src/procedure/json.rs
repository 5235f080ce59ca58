use quorumlab_model::Name;
use quorumlab_study::procedure::{Command, Procedure, Rehearsal, Runbook, Step, Tested};
use serde::Serialize;

/// The value of one key in a report's JSON. docs/runbooks.md describes it.
#[derive(Serialize)]
pub struct RunbookJson<'a> {
    distribution: &'static str,
    assumptions: &'a [String],
    unknowns: Vec<UnknownJson<'a>>,
    preparation: StepJson<'a>,
    procedures: Vec<ProcedureJson<'a>>,
}

#[derive(Serialize)]
struct UnknownJson<'a> {
    variable: &'a str,
    meaning: &'a str,
}

#[derive(Serialize)]
struct ProcedureJson<'a> {
    purpose: &'static str,
    title: &'a str,
    caution: &'a str,
    works: Option<bool>,
    rehearsals: Vec<RehearsalJson<'a>>,
    steps: Vec<StepJson<'a>>,
}

#[derive(Serialize)]
struct RehearsalJson<'a> {
    case: &'a str,
    scenario: &'a str,
    seeds: u64,
    failure: Option<&'a str>,
}

#[derive(Serialize)]
struct StepJson<'a> {
    title: &'a str,
    precondition: &'a str,
    commands: Vec<CommandJson<'a>>,
    follows_rejoin: bool,
    check: Vec<CommandJson<'a>>,
    expected: &'a str,
    back_out: Option<&'a str>,
}

#[derive(Serialize)]
struct CommandJson<'a> {
    case: Option<&'a Name>,
    on: &'static str,
    machines: &'a [Name],
    text: &'a str,
    tested: &'static str,
}

pub fn json(runbook: &Runbook) -> RunbookJson<'_> {
    let unknowns = runbook.unknowns.iter();
    RunbookJson {
        distribution: runbook.distribution.as_str(),
        assumptions: &runbook.assumptions,
        unknowns: unknowns
            .map(|it| UnknownJson { variable: &it.variable, meaning: &it.meaning })
            .collect(),
        preparation: step(&runbook.preparation),
        procedures: runbook.procedures.iter().map(procedure).collect(),
    }
}

fn procedure(procedure: &Procedure) -> ProcedureJson<'_> {
    ProcedureJson {
        purpose: procedure.purpose.as_str(),
        title: &procedure.title,
        caution: &procedure.caution,
        works: procedure.works(),
        rehearsals: procedure.rehearsals.iter().map(rehearsal).collect(),
        steps: procedure.steps.iter().map(step).collect(),
    }
}

fn rehearsal(Rehearsal { case, scenario, seeds, failure }: &Rehearsal) -> RehearsalJson<'_> {
    RehearsalJson {
        case,
        scenario: &scenario.source.name,
        seeds: *seeds,
        failure: failure.as_deref(),
    }
}

fn step(step: &Step) -> StepJson<'_> {
    StepJson {
        title: &step.title,
        precondition: &step.precondition,
        commands: step.commands.iter().map(command).collect(),
        follows_rejoin: step.follows_rejoin,
        check: step.check.iter().map(command).collect(),
        expected: &step.expected,
        back_out: step.back_out.as_deref(),
    }
}

fn command(Command { case, place, text, tested }: &Command) -> CommandJson<'_> {
    let tested = match tested {
        Tested::Run => "run",
        Tested::Parsed => "parsed",
        Tested::NotRun => "not-run",
    };
    CommandJson { case: case.as_ref(), on: place.role, machines: &place.machines, text, tested }
}
