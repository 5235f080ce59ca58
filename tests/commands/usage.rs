use crate::support::Folder;

#[test]
fn every_command_has_help_with_examples_that_parse() {
    let folder = Folder::new();
    let overview = folder.run("--help").exits(0).fits_a_terminal().stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.contains(&"run"), "{overview}");
    for command in commands {
        let help = folder.run(&format!("{command} -h")).exits(0).fits_a_terminal();
        let help = help.prints(&["Example", &format!("quorumlab {command}")]).stdout;
        let (_, examples) = help.split_once("Examples:").unwrap();
        for (_, example) in examples.lines().filter_map(|line| line.split_once("quorumlab ")) {
            let arguments = example.split("  ").next().unwrap().split(" > ").next().unwrap();
            // What comes before `--help` is parsed, and nothing runs.
            folder.run(&format!("{arguments} --help")).exits(0);
        }
    }
}

#[test]
fn completions_know_the_flags_and_no_hidden_command() {
    for shell in ["bash", "zsh", "fish"] {
        let ran = Folder::new().run(&format!("completions {shell}")).exits(0).prints(&["junit"]);
        assert!(!ran.stdout.contains("sandbox"), "{shell}");
    }
}

#[test]
fn the_schema_describes_a_topology() {
    let printed = Folder::new().run("schema").exits(0).stdout;
    let schema: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert!(schema["properties"]["nodes"].is_object(), "{printed}");
}

#[test]
fn a_misspelt_command_gets_the_nearest() {
    Folder::new().run("reherse x").refuses(&["reherse", "rehearse"]);
}
