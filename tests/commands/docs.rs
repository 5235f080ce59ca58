//! Runs the commands that the docs show, a page at a time, in a folder that has `scenarios/`.
//!
//! In a `sh` or `console` block, a command must exit 0, or as its `# exits N` says. In a `console`
//! block, the lines below it must be what it prints, with `...` for what is left out. `$ cat FILE`
//! writes the lines below it to that file.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::support::{Folder, Ran};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// These need etcd, never end, or take minutes. Only their arguments are checked here.
const NOT_RUN: [&str; 4] = ["--engine etcd", "quorumlab compare", "quorumlab play", "--time "];

fn examples(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut examples = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        let mut lines = block.lines();
        match lines.next() {
            Some("sh") => examples.extend(lines.map(|line| (line, Vec::new()))),
            Some("console") => {
                for line in lines {
                    match line.strip_prefix("$ ") {
                        Some(command) => examples.push((command, Vec::new())),
                        None => examples.last_mut().unwrap().1.push(line),
                    }
                }
            }
            _ => {}
        }
    }
    (examples.into_iter())
        .map(|(command, shown)| (command.replace("cargo run --release --", "quorumlab"), shown))
        .filter(|(command, _)| command.starts_with("quorumlab ") || command.starts_with("cat "))
        .collect()
}

fn run_page(page: &Path) -> usize {
    let folder = Folder::new();
    std::os::unix::fs::symlink(Path::new(ROOT).join("scenarios"), folder.path("scenarios"))
        .unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_quorumlab")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let text = fs::read_to_string(page).unwrap();
    let examples = examples(&text);
    for (line, shown) in &examples {
        if let Some(file) = line.strip_prefix("cat ") {
            fs::write(folder.path(file), shown.join("\n")).unwrap();
            continue;
        }
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let runs = !NOT_RUN.iter().any(|words| command.contains(words));
        let code = comment
            .split_once("exits ")
            .filter(|_| runs)
            .map_or(0, |(_, code)| code.parse().unwrap());
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(if runs { command.to_owned() } else { format!("{command} --help") });
        shell
            .current_dir(folder.path(""))
            .env("PATH", &path)
            .env_remove("RUST_LOG")
            .stdin(Stdio::null());
        let ran = Ran::from(&mut shell);
        assert_eq!(
            ran.code,
            Some(code),
            "{}: {line}\n{}{}",
            page.display(),
            ran.stdout,
            ran.stderr
        );
        let mut printed = ran.stdout.lines();
        for &expected in shown.iter().filter(|&&shown| runs && shown != "...") {
            let found = printed.any(|printed| printed == expected);
            assert!(
                found,
                "{}: `{line}` no longer prints\n{expected}\nbut\n{}",
                page.display(),
                ran.stdout
            );
        }
    }
    examples.len()
}

#[test]
fn the_readme_shows_real_commands_and_their_real_output() {
    assert!(run_page(&Path::new(ROOT).join("README.md")) > 0);
}

#[test]
fn every_command_in_the_docs_works() {
    let files =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|file| file.unwrap().path());
    let pages = files.filter(|file| file.extension().is_some_and(|extension| extension == "md"));
    assert!(pages.map(|page| run_page(&page)).sum::<usize>() > 10);
}

/// `make example` compiles and runs that project, so the guide's code is tested if it is the same.
#[test]
fn the_guides_code_is_that_of_the_registry() {
    let read = |file: &str| fs::read_to_string(Path::new(ROOT).join(file)).unwrap();
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let files = ["Cargo.toml", "src/lib.rs", "src/simulation/adapter.rs", "src/simulation/mod.rs"];
    let example = words(&files.map(|file| read(&format!("examples/registry/{file}"))).concat());
    let guide = read("docs/library.md");
    let blocks = Vec::from_iter(guide.split("```").filter_map(|block| {
        block
            .strip_prefix("rust,ignore")
            .or_else(|| Some(block.strip_prefix("toml")?.split_once("\n\n")?.1))
    }));
    assert_eq!(blocks.len(), 6);
    blocks.iter().for_each(|block| assert!(example.contains(&words(block)), "{block}"));
    assert!(read("examples/registry/src/simulation/adapter.rs").lines().count() < 40);
}
