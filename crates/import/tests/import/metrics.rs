//! The fixtures were recorded from real etcd and trimmed. In both clusters a proxy added 40 ms to
//! each round trip to cp3. Under 3.5, every sixtieth fsync of a thread of cp2 was held for 1.5 s.

use quorumlab_import::{Loaded, read_cluster};
use quorumlab_model::Source;
use quorumlab_model::units::format_duration;

use crate::{assert_refused, codes, layout, read, settings, try_read};

const MEMBERS: &str = include_str!("fixtures/metrics-3.5-members.txt");
const CP1: &str = include_str!("fixtures/metrics-3.5-cp1.txt");
const CP2: &str = include_str!("fixtures/metrics-3.5-cp2.txt");
const OLDER: &str = include_str!("fixtures/metrics-3.4-cp1.txt");

fn disk(loaded: &Loaded, name: &str) -> String {
    let node = &loaded.topology.nodes[name];
    let spikes = node.spikes.map(|spikes| format!(", {spikes}")).unwrap_or_default();
    format!("{}{spikes}", node.fsync.map(format_duration).unwrap_or_default())
}

fn says(loaded: &Loaded, words: &str) -> bool {
    loaded.notes.iter().any(|note| note.contains(words))
}

#[test]
fn members_are_matched_by_id_and_the_unmeasured_get_the_worst_disk() {
    let loaded = read(&[CP2, MEMBERS, CP1]);
    assert_eq!(loaded.warnings, []);
    assert_eq!(disk(&loaded, "cp1"), "2ms");
    assert_eq!(disk(&loaded, "cp2"), "2ms, 2.1s every 29s");
    assert_eq!(disk(&loaded, "cp3"), "2ms, 2.1s every 29s");
    assert!(says(&loaded, "no metrics are matched with cp3") && says(&loaded, "factor of two"));
    assert_eq!(
        settings(&loaded),
        ["data=56KiB", "etcd-version=3.5.30", "local-rtt=39ms", "quota=2GiB", "rtt=39ms"]
    );
    assert_eq!(read(&[&[MEMBERS, CP1, CP2].concat()]).topology, loaded.topology);
}

#[test]
fn a_scrape_alone_gives_its_peers_too() {
    let loaded = read(&[OLDER]);
    assert_eq!(
        layout(&loaded),
        "23d796dc90eb5079:voter+api 61fdc8ae95923a3c:voter+api 737eab38a8702396:voter+api"
    );
    assert_eq!(codes(&loaded), ["incomplete-file"]);
    assert!(settings(&loaded).contains(&"etcd-version=3.4.23".into()));

    let removed =
        "etcd_network_known_peers{Local=\"737eab38a8702396\",Remote=\"61fdc8ae95923a3c\"} 0
        etcd_network_known_peers{Local=\"737eab38a8702396\",Remote=\"23d796dc90eb5079\"} 1";
    assert_eq!(read(&[&format!("{OLDER}{removed}")]).topology.nodes.len(), 2);
}

#[test]
fn a_stranger_is_not_used_and_a_repeat_is_noticed() {
    let loaded = read(&[MEMBERS, OLDER]);
    assert_eq!((codes(&loaded), disk(&loaded, "cp1")), (vec!["drift"], String::new()));
    assert_eq!(codes(&read(&[MEMBERS, CP1, CP1])), ["duplicate-host"]);
}

#[test]
fn round_trips_between_sites_become_links() {
    let loaded = try_read(&[MEMBERS, CP1, CP2], &["near=cp[12]", "far=cp3"]).unwrap();
    assert_eq!(loaded.topology.links["far-near"].rtt.map(format_duration).unwrap(), "39ms");
    assert!(settings(&loaded).contains(&"local-rtt=1.6ms".into()), "{:?}", settings(&loaded));
}

#[test]
fn a_topology_keeps_what_it_states_and_is_matched_by_the_name_of_the_file() {
    let topology = "settings.etcd-version = '3.6.1'
        nodes = { cp1.site = 'a', cp2 = { site = 'b', spikes = '100ms every 1h' } }
        links.ab = { between = ['a', 'b'], rtt = '0.1ms' }";
    let files = [("c.toml", topology), ("cp1.metrics", CP1), ("saved/cp2.txt", CP2)];
    let loaded = read_cluster(&files.map(|(name, text)| Source::new(name, text)), &[]).unwrap();
    assert_eq!(disk(&loaded, "cp1"), "2ms");
    assert_eq!(disk(&loaded, "cp2"), "2ms, 100ms every 1h");
    assert!(settings(&loaded).contains(&"etcd-version=3.6.1".into()));
    assert_eq!(codes(&loaded), ["drift", "drift"]);
}

#[test]
fn metrics_that_match_no_node_still_count() {
    let topology =
        "nodes = { x.site = 'a', y.site = 'b' }\nlinks.ab = { between = ['a', 'b'], rtt = '5ms' }";
    let loaded = read(&[topology, CP2]);
    assert_eq!(disk(&loaded, "y"), "2ms, 2.1s every 29s");
    assert!(
        loaded.warnings[0].message.ends_with("38ms, but the topology's 5ms is used"),
        "{loaded:?}"
    );
}

#[test]
fn an_fsync_beyond_the_last_bucket_is_warned_of() {
    let slower = CP2
        .replace("le=\"+Inf\"} 456", "le=\"+Inf\"} 457")
        .replace("fsync_duration_seconds_sum 9.", "fsync_duration_seconds_sum 19.");
    let loaded = read(&[MEMBERS, &slower]);
    assert_eq!(codes(&loaded), ["unbounded-spike"]);
    assert_eq!(disk(&loaded, "cp2"), "2ms, 13s every 147s");
}

#[test]
fn without_the_age_the_spacing_of_spikes_is_an_assumption() {
    let filtered: String = CP2.split_inclusive('\n').filter(|it| it.contains("etcd_")).collect();
    let loaded = read(&[MEMBERS, &filtered]);
    assert_eq!(disk(&loaded, "cp2"), "2ms, 2.1s every 9s");
    assert!(says(&loaded, "the age of cp2 is not shown"));
}

#[test]
fn a_cut_is_refused_unless_it_leaves_a_whole_filtered_scrape() {
    let filtered = CP2.find("# TYPE go_").unwrap();
    let harmless = filtered - 1..=filtered + "# TYPE ".len();
    for end in ("# TYPE etcd_cluster_".len()..CP2.len() - 1).filter(|it| !harmless.contains(it)) {
        assert_refused(&CP2[..end], "cut short");
    }
    assert_refused(&[&CP1[..CP1.len() / 2], CP2].concat(), "cut short");
    assert_refused(&CP2.replace("} 231", "} 9"), "out of order");
}

#[test]
fn what_curl_adds_changes_nothing() {
    let header = "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current
                                 Dload  Upload   Total   Spent    Left  Speed\n";
    let first = "\r  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0";
    let last = "\r100  162k    0  162k    0     0  9356k      0 --:--:-- --:--:-- --:--:-- 9575k\n";
    let plain = read(&[CP2]).topology;
    for (top, bottom) in (0..CP2.len()).step_by(23).map(|at| CP2.split_at(at)) {
        for saved in
            [[header, first, top, last, bottom, ""], [header, first, top, first, bottom, last]]
        {
            let saved = saved.concat();
            let on_windows = saved.replace('\r', "\n").replace('\n', "\r\n");
            assert_eq!(read(&[&saved]).topology, plain, "{saved}");
            assert_eq!(read(&[&on_windows]).topology, plain, "{saved}");
        }
    }
    let with_headers = format!("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n{CP2}");
    assert_eq!(read(&[&with_headers]).topology, plain);
}
