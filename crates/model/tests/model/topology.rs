use std::time::Duration;

use quorumlab_model::{Name, Setting, Settings, Source, Topology};

use crate::{OFFICE, assert_blames};

fn parse(text: &str) -> Result<Topology, quorumlab_model::InputError> {
    Topology::parse(&Source::new("test.toml", text))
}

#[test]
fn prints_what_it_reads() {
    let topology = parse(OFFICE).unwrap();
    assert_eq!(topology.voters().join(" "), "10.0.0.1:2379 cp1 zoë");
    assert_eq!(topology.settings[1], Setting::PreVote(false));
    assert_eq!(parse(&topology.to_toml()).unwrap(), topology);
}

#[test]
fn reads_the_same_however_it_was_saved() {
    let shouted = OFFICE.replace("[nodes.cp1]", "[NODES.cp1]").replace("kind", "Kind");
    let windows = format!("\u{feff}{}", OFFICE.replace('\n', "\r\n\r\n").replace(" = ", "\t=\t"));
    for text in [shouted.replace("\"host\"", "\"HOST\""), windows, OFFICE.replace('\n', "\r")] {
        assert_eq!(parse(&text), parse(OFFICE));
    }
}

#[test]
fn errors_point_at_their_cause() {
    for (from, to, line, word, says) in [
        ("fsync =", "fsnc =", 8, "fsnc", "did you mean `fsync`?"),
        ("\"8ms\"", "8", 8, "8", "has no unit"),
        ("[\"esx\"]", "[\"exs\"]", 7, "\"exs\"", "did you mean `esx`?"),
        ("\"office\", \"colo\"", "\"office\", \"cola\"", 33, "\"cola\"", "did you mean `colo`?"),
        (
            "\"power\"",
            "\"power\"\nwithin = [\"esx\"]",
            24,
            "[\"ups\"]",
            "esx within ups within esx",
        ),
        ("[settings]", "new = 1\nversion = 2\n[settings]", 2, "2", "newer quorumlab"),
        ("pre-vote = false", "election = \"1s\"", 3, "\"1s\"", "five heartbeats"),
        ("kind = \"vpn\"", "", 29, "gateway", "has no `kind`"),
        ("[nodes.spare]", "[nodes.ups]", 26, "ups", "used twice"),
        ("check = \"readyz\"", "lease = \"9s\"", 47, "\"9s\"", "only a virtual address"),
        ("\"haproxy\"", "\"vip\"\nlease = \"0s\"", 46, "\"0s\"", "1s to 10m"),
        (
            "check = \"readyz\"",
            "check = \"none\"\nclose-sessions = true",
            48,
            "true",
            "with health checks",
        ),
        ("fsync = \"8ms\"", "holds = [\"address\"]", 8, "[\"address\"]", "no virtual address"),
    ] {
        assert_blames(&parse(&OFFICE.replace(from, to)).unwrap_err(), line, word, says);
    }
    let pasted = parse(&OFFICE.replace("fsync = ", "fsync =\u{a0}")).unwrap_err().to_string();
    assert!(pasted.contains(":8: ") && pasted.contains("no-break space"), "{pasted}");
    assert!(parse("").unwrap_err().message.contains("no voters"));
    assert!(parse(&format!("a = {}", "[".repeat(100_000))).unwrap_err().message.contains("recurs"));
}

#[test]
fn a_path_is_composed_along_its_route() {
    let topology = parse(OFFICE).unwrap();
    let route = topology.route("home", "colo").unwrap();
    assert_eq!(route.links.join(" "), "dsl tunnel");
    assert_eq!(route.through_sites.join(" "), "office");
    assert_eq!(topology.route("colo", "home").unwrap().links.join(" "), "tunnel dsl");

    let [home, colo] = ["home", "colo"].map(Name::from);
    let path = |from, to| topology.site_path(&Settings::default(), from, to).unwrap();
    let far = path(Some(&home), Some(&colo));
    assert_eq!(far.rtt, Duration::from_millis(60));
    assert_eq!(format!("{} {}", far.loss, far.bandwidth), "19% 100Mbit");
    assert_eq!(path(None, None).rtt, Duration::from_millis(1));
    assert_eq!(path(None, Some(&colo)).rtt, Duration::from_millis(20));
}

#[test]
fn domains_hold_what_is_nested_in_them() {
    let topology = parse(OFFICE).unwrap();
    assert_eq!(topology.failing_with("ups"), ["esx".into(), "ups".into()].into());
    assert_eq!(topology.nodes_in("ups").join(" "), "cp1");
    assert_eq!(topology.nodes_in("home").join(" "), "spare zoë");
}

#[test]
fn only_defaults_in_use_are_assumptions() {
    let assumed = |sizes: &[usize]| Topology::shorthand(sizes).assumptions(&Settings::default());
    assert_eq!(assumed(&[3]), ["1 ms round trip inside a site", "2 ms fsync"]);
    assert_eq!(assumed(&[1, 1]), ["20 ms round trip between sites", "2 ms fsync"]);
}

#[test]
fn the_schema_knows_every_key_of_a_file() {
    let schema = Topology::json_schema();
    let tables = &schema["properties"];
    let file: toml::Table = OFFICE.parse().unwrap();
    for table in ["nodes", "domains", "links"] {
        let entries = file[table].as_table().unwrap().values();
        for key in entries.flat_map(|entry| entry.as_table().unwrap().keys()) {
            assert!(tables[table]["additionalProperties"]["properties"][key].is_object(), "{key}");
        }
    }
}
