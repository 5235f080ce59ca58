//! Ansible's rules, and the mistakes that it lets through.

use quorumlab_model::topology::BalancerKind;

use crate::{assert_refused, codes, layout, read, settings};

fn voters(text: &str) -> String {
    read(&[text]).topology.voters().iter().map(|name| &**name).collect::<Vec<_>>().join(" ")
}

#[test]
fn ranges_expand_as_in_ansible() {
    assert_eq!(voters("[etcd]\nn[08:10].lan\n"), "n08.lan n09.lan n10.lan");
    assert_eq!(voters("[etcd]\n[a:b]-[1:5:4]:2222\n"), "a-1 a-5 b-1 b-5");
    assert_eq!(voters("[etcd]\nn[:1] # two\n2001:db8::1\n"), "2001:db8::1 n0 n1");
    assert_eq!(voters("[etcd]\na x='#' y=1# it's a comment\nb#c\n"), "a b");
    assert_refused("[etcd]\nn[01:100]\n", "as many digits");
    assert_refused("[etcd]\nn[3:1]\n", "rising order");
    assert_refused("[etcd]\nn[1:1000000000]\n", "file1:2: this host range names more than");
    assert_refused("[etcd]\nn[1:999][1:999][1:999]\n", "more than the limit");
}

#[test]
fn old_names_and_capitals_mean_the_same() {
    let loaded = read(&["[Kube-Master]\nm\n[kube-node]\nw\n[ETCD:Children]\nKube-Master\n"]);
    assert_eq!(layout(&loaded), "m:voter+api w:worker");
    assert_eq!(settings(&loaded), ["preset=kubespray"]);
}

#[test]
fn the_output_of_ansible_inventory_reads() {
    let listing = r#"{"_meta": {"hostvars": {"a": {"zone": "x"}}},
        "all": {"children": ["etcd", "ungrouped"]}, "etcd": {"hosts": ["a", "b"]}}"#;
    assert_eq!(layout(&read(&[listing])), "a:voter+api@x b:voter+api");
}

#[test]
fn the_group_of_all_hosts_may_be_in_capitals() {
    assert_eq!(layout(&read(&["[ETCD]\na\n[ALL:VARS]\nzone=west\n"])), "a:voter+api@west");
}

#[test]
fn mistakes_are_refused_at_their_line_without_its_secrets() {
    for (text, cause) in [
        ("[etcd]\n# a ansible_password=hunter2\n", "file1:1: the etcd group has no hosts"),
        ("[etcd]\na\n[etdc:vars]\n", "file1:3: [etdc:vars] is for a group that is not defined"),
        ("[web]\na\n", "no etcd group"),
        ("[cp]\na\n[etcd]\ncp\n", "file1:4: etcd lists the group cp as if it were a host"),
        ("etcd:\n  hosts:\n    kube_control_plane:\n", "[etcd:children]"),
        ("[etcd:children]\nmissing\n", "file1:2: [etcd:children] names a group that is not"),
        ("[etcd:children]\nb\n[b:children]\netcd\n", "cycle: b in etcd in b"),
        ("[etcd]\n{% for h in hosts %}\n", "file1:2: this is an unrendered template"),
        ("[etcd]\n${list_etcd}\n", "template"),
        ("etcd:\n  hosts:\n{% for h in hosts %}\n    {{ h }}:\n", "template"),
        ("[etcd]\na ansible_password=my hunter2\n", "file1:2: expected a host"),
        ("[etcd]\na ansible_password='hunter2\n", "never closed"),
        ("[etcd]\na\n[all:vars]\nhunter2\n", "file1:4: expected KEY=VALUE"),
        ("[etcd]\nroot:hunter2@a\n", "expected the name of a host"),
        ("all:\n  vars:\n    pass: *hunter2\n", "file1:3: invalid YAML"),
        ("all:\n  vars:\n    pass: hunter2: x\n", "file1:3: invalid YAML"),
        ("etcd:\n  hosts:\n    - a\n", "not a list"),
        ("$ANSIBLE_VAULT;1.1;AES256\n6162\n", "Vault"),
    ] {
        assert_refused(text, cause);
    }
}

#[test]
fn slips_are_warnings() {
    for (text, code) in [
        ("[etcd]\na\na\n", "duplicate-host"),
        ("etcd:\n  hosts:\n    a:\n    a:\n", "duplicate-host"),
        ("[etcd]\na\nansible_password=hunter2\n", "misplaced-variable"),
        ("etcd:\n  b:\n  hosts:\n    a:\n", "skipped-entry"),
        ("[etcd]\na zone='x ansible_password=hunter2'\n", "unread-variable"),
        ("[etcd]\na etcd_election_timeout=hunter2\n", "unread-variable"),
        ("[etcd]\na zone='{{ db_pass }}' db_pass=hunter2\n", "unread-variable"),
    ] {
        let loaded = read(&[text]);
        assert_eq!((&*layout(&loaded), codes(&loaded)), ("a:voter+api", vec![code]), "{text}");
        assert!(!loaded.to_commented_toml().contains("hunter2"));
    }
}

#[test]
fn a_host_beats_its_group_which_beats_its_parent() {
    let text = "[etcd:children]\nb\n[b]\nx zone=own\ny\n[etcd]\nz\n[kube_node]\nw\n\
        [b:vars]\nzone=child\n[etcd:vars]\nzone=parent\n\
        [all:vars]\nzone=all\nnode_labels={'topology.kubernetes.io/zone': '{{ zone }}'}\n";
    let expected = "w:worker@all x:voter+api@own y:voter+api@child z:voter+api@parent";
    assert_eq!(layout(&read(&[text])), expected);
}

#[test]
fn merge_keys_give_way_to_a_hosts_own() {
    let text = "etcd:\n  hosts:\n    a: &a {zone: x}\n    b: {<<: *a}\n    c: {zone: y, <<: *a}\n";
    assert_eq!(layout(&read(&[text])), "a:voter+api@x b:voter+api@x c:voter+api@y");
}

#[test]
fn variables_give_settings_and_the_balancer() {
    let with = |variables: &str| read(&[&format!("[etcd]\na\n[all:vars]\n{variables}\n")]);
    let loaded = with("etcd_quota_backend_bytes=8589934592\netcd_version=v3.5.9");
    assert_eq!(settings(&loaded), ["etcd-version=3.5.9", "quota=8GiB"]);
    let kind = |variables: &str| with(variables).topology.balancer.map(|balancer| balancer.kind);
    let external = "loadbalancer_apiserver={'address': '192.0.2.9'}";
    let vip = "kube_vip_enabled=true\nkube_vip_controlplane_enabled=True";
    assert_eq!(kind(external), Some(BalancerKind::Haproxy));
    assert_eq!(kind(&format!("{external}\n{vip}")), Some(BalancerKind::Vip));
    assert_eq!(kind(&format!("{external}\nloadbalancer_apiserver_localhost=true")), None);
    assert_eq!(kind("loadbalancer_apiserver_type=haproxy"), Some(BalancerKind::Local));
    assert_eq!(codes(&read(&["[etcd]\na etcd_version=3.5.1\nb\n"])), ["uneven-settings"]);
}

#[test]
fn a_variable_indented_as_a_host_is_not_a_voter() {
    for stray in ["ansible_host: 192.0.2.1", "labels: [x]", "vars: {zone: x}", "children:"] {
        assert_refused(&format!("etcd:\n  hosts:\n    a:\n    {stray}\n    b:\n"), "is no host");
    }
}
