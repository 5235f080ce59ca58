//! The command that gets a result again.

use std::fmt;

use crate::text::plain;

/// A command line that lacks only its seed.
#[derive(Clone, Debug)]
pub struct Replay {
    words: Vec<String>,
    /// Where `--seed` picks a generated case, which then runs on all its seeds.
    case: Option<u64>,
}

impl Replay {
    pub fn new(command: &str, file: &str, flags: impl IntoIterator<Item = String>) -> Self {
        let file =
            if file.starts_with('-') && file != "-" { format!("./{file}") } else { file.into() };
        Self {
            words: ["quorumlab".into(), command.into(), file].into_iter().chain(flags).collect(),
            case: None,
        }
    }

    pub fn of_case(number: u64, flags: impl IntoIterator<Item = String>) -> Self {
        let words = ["quorumlab", "compare", "--cases", "1"].map(String::from);
        Self { words: words.into_iter().chain(flags).collect(), case: Some(number) }
    }

    pub(crate) fn of_seed(&self, seed: u64) -> String {
        match self.case {
            Some(number) => format!("{self} --seed {number}"),
            None => format!("{self} --seed {seed} --seeds 1"),
        }
    }
}

/// Quoted for a POSIX shell, and never wrapped.
impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.words.iter().map(|word| plain(word)).collect();
        let command = shlex::try_join(words.iter().map(String::as_str));
        f.write_str(&command.expect("plain text has no NUL"))
    }
}
