//! Runs each file under `scenarios/` as a test of its own.
//!
//! `QUORUMLAB_SEEDS=200 cargo test --test scenarios vpn` runs more seeds of fewer files.

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> ExitCode {
    let trials: Vec<Trial> = WalkDir::new(Path::new(ROOT).join("scenarios"))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.expect("scenarios/ can be listed").into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "scenario"))
        .map(|path| {
            let file = path.strip_prefix(ROOT).expect("it lies below the root").to_owned();
            Trial::test(file.display().to_string(), move || passes(&file))
        })
        .collect();
    assert!(!trials.is_empty(), "scenarios/ holds no scenario");
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn passes(file: &Path) -> Result<(), Failed> {
    let seeds = std::env::var("QUORUMLAB_SEEDS").unwrap_or_else(|_| "3".into());
    let output = Command::new(env!("CARGO_BIN_EXE_quorumlab"))
        .current_dir(ROOT)
        .arg("run")
        .arg(file)
        .args(["--seeds", &seeds])
        .output()?;
    let printed = [output.stdout, output.stderr].concat();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&printed).into()) }
}
