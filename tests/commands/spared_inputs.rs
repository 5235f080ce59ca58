//! No output replaces a file that the command read, however it came to read it.

use crate::support::{Folder, Ran};

const FILES: [(&str, &str); 7] = [
    ("inv/hosts.ini", "[etcd]\ncp1\n"),
    ("inv/playbook.yml", "- hosts: etcd\n"),
    ("inv/group_vars/all.yml", "etcd_heartbeat_interval: 100\n"),
    ("inv/group_vars/etcd/deep/vault.yml", "$ANSIBLE_VAULT;1.1;AES256\n00\n"),
    ("inv/host_vars/cp1", "ansible_host: 192.0.2.1\n"),
    ("s/by-file.scenario", "cluster ../inv/hosts.ini\nstop cp1\nexpect no-leader in all for 1s\n"),
    ("s/by-folder.scenario", "cluster ../inv\nstop cp1\nexpect no-leader in all for 1s\n"),
];

fn project() -> Folder {
    FILES.iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text))
}

#[track_caller]
fn assert_spared(folder: &Folder, arguments: &str) {
    folder.run(arguments).refuses(&["cannot write", "one of the inputs"]);
    FILES.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
}

#[test]
fn every_output_spares_an_inventory_and_its_variables() {
    let folder = project();
    for command in [
        "check inv/hosts.ini --runbook",
        "check inv --junit",
        "check inv/hosts.ini --html",
        "tune inv/hosts.ini --html",
        "explore inv/hosts.ini --out",
        "explore inv --junit",
        "run s --junit",
        "run s/by-file.scenario --trace",
        "run s/by-folder.scenario --html",
        "rehearse s/by-file.scenario --junit",
        "rehearse s/by-folder.scenario --html",
        "compare s --html",
    ] {
        for (input, _) in [FILES[0], FILES[2], FILES[3], FILES[4]] {
            assert_spared(&folder, &format!("{command} {input}"));
        }
    }
}

#[test]
fn a_folder_s_files_are_spared_if_they_were_read() {
    let folder = project().with("inv/notes.txt", "old");
    assert_spared(&folder, "check inv --runbook inv/playbook.yml");
    assert_spared(&folder, "run s --junit s/by-folder.scenario");
    folder.run("check inv --seeds 1 --junit inv/notes.txt").exits(0);
    assert!(folder.read("inv/notes.txt").contains("<testsuites"));
}

#[test]
fn standard_input_and_the_etcd_program_are_spared() {
    let folder = project().with("etcd", "a program");
    assert_spared(&folder, "run s --etcd ./etcd --junit etcd");
    assert_spared(&folder, "compare s --etcd ./etcd --html etcd");
    let inventory = std::fs::File::open(folder.path("inv/hosts.ini")).unwrap();
    let mut check = folder.command("check - --runbook inv/hosts.ini");
    Ran::from(check.stdin(inventory)).refuses(&["one of the inputs"]);
}

#[cfg(unix)]
#[test]
fn a_link_is_no_way_around() {
    use std::os::unix::fs::symlink;

    let folder = project().with("shared.md", "etcd_election_timeout: 1000\n");
    symlink("inv/group_vars/all.yml", folder.path("soft.md")).unwrap();
    symlink("inv/group_vars", folder.path("vars")).unwrap();
    symlink("../../../shared.md", folder.path("inv/group_vars/etcd/shared.yml")).unwrap();
    std::fs::hard_link(folder.path("inv/host_vars/cp1"), folder.path("hard.md")).unwrap();
    for output in ["soft.md", "vars/all.yml", "shared.md", "hard.md"] {
        assert_spared(&folder, &format!("check inv/hosts.ini --runbook {output}"));
    }
}

#[test]
fn save_writes_no_row_if_one_would_replace_an_input() {
    let folder = Folder::new();
    folder.run("check 2 --seeds 1 --save rows").exits(0);
    let rows = || folder.path("rows").read_dir().unwrap().map(|it| it.unwrap().path());
    let last = rows().max().unwrap();
    rows().for_each(|row| std::fs::remove_file(row).unwrap());
    let topology = "[nodes]\na1 = { site = 'a' }\na2 = { site = 'a' }\n";
    std::fs::write(&last, topology).unwrap();

    let ran = Ran::from(folder.command("check --seeds 1 --save rows").arg(&last)).exits(2);
    assert!(ran.stderr.contains("one of the inputs"), "{}", ran.stderr);
    assert_eq!(std::fs::read_to_string(last).unwrap(), topology);
    assert_eq!(rows().count(), 1);
}
