//! Procedures as parts of a document, and as JSON.

mod json;
mod preface;

use quorumlab_study::procedure::{Command, Procedure, Purpose, Runbook, Step, Tested};

pub use self::json::{RunbookJson, json};
pub(crate) use self::preface::preface;
use crate::document::{Block, Prose, Section, Span};
use crate::text::{all_of, count, list};

/// What to know before starting, and then a section for each procedure. Empty if there is none.
/// Commands are never wrapped, so they can be pasted from a terminal too.
pub fn sections(runbook: &Runbook) -> Vec<Section> {
    if runbook.procedures.is_empty() {
        return Vec::new();
    }
    let titles =
        runbook.procedures.iter().map(|it| Prose::from(&it.title).then(". ").then(&it.caution));
    let contents = [Block::Heading("Procedures".into()), Block::Numbered(titles.collect())];
    let each =
        (0..runbook.procedures.len()).map(|at| Section::titled("Steps", blocks(runbook, at)));
    [Section::titled("The way out", contents), preface(runbook)].into_iter().chain(each).collect()
}

/// The procedure at this place in the runbook, which numbers them from 1.
pub(crate) fn blocks(runbook: &Runbook, at: usize) -> Vec<Block> {
    let (procedure, number) = (&runbook.procedures[at], at + 1);
    let mut blocks = vec![
        Block::Heading(format!("Procedure {number}: {}", procedure.title)),
        Block::paragraph(&procedure.caution),
    ];
    blocks.extend(rehearsed(procedure));
    for (place, it) in (1..).zip(&procedure.steps) {
        blocks.extend(step(runbook, &format!("{number}.{place} "), procedure.role, it));
    }
    blocks
}

fn step(runbook: &Runbook, number: &str, role: &str, step: &Step) -> Vec<Block> {
    let mut blocks = vec![
        Block::Subheading(format!("{number}{}", step.title)),
        Block::paragraph(Prose::labelled("Before:", &step.precondition)),
    ];
    blocks.extend(commands(&step.commands, role, false));
    if step.follows_rejoin {
        let joins = (1..).zip(&runbook.procedures).filter_map(|(number, it)| match &it.purpose {
            Purpose::Rejoin(member) => Some(format!("For {member}, follow procedure {number}.")),
            Purpose::NewMachine => {
                Some(format!("If its machine is gone, follow procedure {number}."))
            }
            _ => None,
        });
        blocks.push(Block::list(joins));
    }
    blocks.extend(commands(&step.check, role, true));
    blocks.push(Block::paragraph(Prose::labelled("Expect:", &step.expected)));
    blocks.extend(
        step.back_out.iter().map(|how| Block::paragraph(Prose::labelled("Back out:", how))),
    );
    blocks
}

/// Commands that follow each other in the same place share a label.
fn commands(all: &[Command], role: &str, is_check: bool) -> Vec<Block> {
    let runs = all.chunk_by(|a, b| (&a.case, &a.place, a.tested) == (&b.case, &b.place, b.tested));
    let each = runs.flat_map(|run| {
        let shells = run.iter().map(|it| Block::Shell(it.text.clone()));
        [Block::Paragraph(label(&run[0], role, is_check))].into_iter().chain(shells)
    });
    each.collect()
}

fn label(Command { case, place, tested, .. }: &Command, role: &str, is_check: bool) -> Prose {
    let place = match &place.machines[..] {
        [] => place.role.to_owned(),
        [machine] => machine.to_string(),
        machines => format!("each of {}", all_of(machines)),
    };
    let label = Prose::from(match (case, is_check) {
        (Some(member), false) => format!("If {member} is {role}, on {place}"),
        (Some(member), true) => format!("If {member} is {role}, check on {place}"),
        (None, false) => format!("On {place}"),
        (None, true) => format!("Check on {place}"),
    });
    let label = match tested {
        Tested::Run => label,
        Tested::Parsed => label.then(" ").then(Span::warning("(only parsed)")),
        Tested::NotRun => label.then(" ").then(Span::warning("(not run)")),
    };
    label.then(":")
}

fn rehearsed(procedure: &Procedure) -> Vec<Block> {
    let Some(first) = procedure.rehearsals.first() else {
        let why = match procedure.purpose {
            Purpose::FreeSpace | Purpose::MendCorruption => {
                "Not rehearsed: the simulator has no alarms."
            }
            Purpose::NewMachine => "Not rehearsed: the simulator has no installers.",
            _ => return Vec::new(),
        };
        return vec![Block::paragraph(why)];
    };
    let of_case = |case: &str| if case.is_empty() { String::new() } else { format!(" for {case}") };
    if procedure.works() == Some(false) {
        let failures = procedure.rehearsals.iter().filter_map(|it| {
            Some(format!("In the simulator{}, {}.", of_case(&it.case), it.failure.as_ref()?))
        });
        let verdict = Span::bad("These steps did not work in rehearsal. Do not rely on them.");
        return vec![Block::paragraph(verdict), Block::list(failures)];
    }
    let cases = of_case(&list(procedure.rehearsals.iter().map(|it| &it.case)));
    vec![Block::paragraph(format!(
        "Rehearsed in the simulator{cases}, on {}: at the end every voter commits writes, and has \
         a key from before.",
        count(first.seeds, "seed")
    ))]
}
