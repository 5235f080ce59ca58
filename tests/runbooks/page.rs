//! A runbook, read back from its Markdown.

use std::fs;
use std::process::Command;

pub struct Page {
    pub text: String,
    pub preparation: Step,
    pub procedures: Vec<Procedure>,
}

#[derive(Clone)]
pub struct Procedure {
    pub title: String,
    pub steps: Vec<Step>,
}

#[derive(Clone, Default)]
pub struct Step {
    pub title: String,
    pub prose: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    /// The member in "If a1 is the survivor".
    pub case: Option<String>,
    pub place: String,
    pub is_check: bool,
    pub mark: Mark,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    None,
    OnlyParsed,
    NotRun,
}

impl Page {
    /// Runs `quorumlab check` in a folder that holds these files.
    pub fn write(arguments: &str, files: &[(&str, &str)]) -> Self {
        Self::of("check", arguments, files)
    }

    pub fn of(command: &str, arguments: &str, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let ran = Command::new(env!("CARGO_BIN_EXE_quorumlab"))
            .current_dir(&folder)
            .args(format!("{command} {arguments} --seeds 1 --runbook page.md").split_whitespace())
            .output()
            .unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        Self::read(fs::read_to_string(folder.path().join("page.md")).unwrap())
    }

    pub fn read(text: String) -> Self {
        let mut procedures = vec![Procedure { title: String::new(), steps: Vec::new() }];
        let (mut lines, mut label) = (text.lines(), String::new());
        while let Some(line) = lines.next().filter(|line| *line != "## Layout") {
            let steps = &mut procedures.last_mut().unwrap().steps;
            if let Some(fence) = line.strip_suffix("sh").filter(|it| it.starts_with("```")) {
                let code: Vec<_> = lines.by_ref().take_while(|line| *line != fence).collect();
                steps.last_mut().unwrap().blocks.push(Block::read(&label, code.join("\n")));
            } else if let Some(title) = line.strip_prefix("#### ") {
                steps.push(Step { title: unescaped(title), ..Step::default() });
            } else if let Some(title) = line.strip_prefix("### Procedure ") {
                procedures.push(Procedure { title: unescaped(title), steps: Vec::new() });
            } else if let Some(step) = steps.last_mut().filter(|_| !line.is_empty()) {
                label = unescaped(line);
                step.prose += &format!("{label}\n");
            }
        }
        let preparation = procedures.remove(0).steps.remove(0);
        Self { text, preparation, procedures }
    }

    #[track_caller]
    pub fn procedure(&self, title: &str) -> &Procedure {
        let found = self.procedures.iter().find(|it| it.title.contains(title));
        found.unwrap_or_else(|| panic!("no procedure {title:?} in:\n{}", self.text))
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let steps = self.procedures.iter().flat_map(|it| &it.steps);
        [&self.preparation].into_iter().chain(steps).flat_map(|step| &step.blocks)
    }
}

impl Block {
    fn read(label: &str, text: String) -> Self {
        let label = label.strip_suffix(':').unwrap();
        let (label, mark) = match label.rsplit_once(" **") {
            Some((label, "(only parsed)**")) => (label, Mark::OnlyParsed),
            Some((label, "(not run)**")) => (label, Mark::NotRun),
            _ => (label, Mark::None),
        };
        let (case, rest) = match label.strip_prefix("If ").and_then(|it| it.split_once(" is ")) {
            Some((member, rest)) => (Some(member.into()), rest.split_once(", ").unwrap().1),
            None => (None, label),
        };
        let is_check = rest[1..].starts_with("heck on ");
        let place = rest[if is_check { "check on ".len() } else { "on ".len() }..].into();
        Self { case, place, is_check, mark, text }
    }
}

fn unescaped(markdown: &str) -> String {
    markdown.split("\\\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join("\\")
}
