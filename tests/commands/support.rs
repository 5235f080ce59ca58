use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// Passes on every seed.
pub const VPN_CUT: &str = "\
cluster 2+1
elect b1
say \"The tunnel drops.\"
cut a b
expect steps-down b1 within 2.2E
expect writes commit via a within 8s
heal
expect converged within 10s
";

/// Fails at line 3 on every seed.
pub const NO_QUORUM: &str = "cluster 2+1\npower-off a\nexpect writes commit via b within 3s\n";

/// An empty working folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: &str, text: &str) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_quorumlab"));
        command.current_dir(&self.0).args(shlex::split(arguments).unwrap()).stdin(Stdio::null());
        command.env_remove("RUST_LOG").env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::from(&mut self.command(arguments))
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Standard output holds these, in this order, wherever its lines happen to wrap.
    #[track_caller]
    pub fn prints(self, parts: &[&str]) -> Self {
        assert_in_order(&self.stdout, parts);
        self
    }

    /// It refused its input, saying these in this order, and printed no result.
    #[track_caller]
    pub fn refuses(self, parts: &[&str]) -> Self {
        let ran = self.exits(2);
        assert_in_order(&ran.stderr, parts);
        assert_eq!(ran.stdout, "");
        ran
    }

    #[track_caller]
    pub fn fits_a_terminal(self) -> Self {
        let wide = self.stdout.lines().find(|line| line.chars().count() > 100);
        assert_eq!(wide, None);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let document: Value = serde_json::from_str(&self.stdout).expect(&self.stderr);
        assert_eq!(document["schema"], 1);
        document
    }
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = flat.as_str();
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { panic!("no {part:?} in:\n{text}") };
        rest = after;
    }
}
