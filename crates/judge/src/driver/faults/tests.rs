use quorumlab_model::scenario::LinkChange;
use quorumlab_model::units::Span;

use super::*;

const SECOND: Duration = Duration::from_secs(1);

/// Site b is the hub between a and c.
const CHAIN: &str = r#"cluster inline
[nodes]
a1 = { site = "a", domains = ["esx", "array"] }
a2 = { site = "a", domains = ["tor"] }
b1 = { site = "b" }
c1 = { site = "c", domains = ["nat"] }
c2 = { site = "c" }
w1 = { site = "a", roles = ["worker"] }
[domains]
ups = { kind = "power" }
esx = { kind = "host", within = ["ups"] }
tor = { kind = "switch", within = ["ups"] }
array = { kind = "storage" }
nat = { kind = "nat" }
gateway = { kind = "vpn" }
[links]
west = { between = ["a", "b"], domains = ["gateway"] }
east = { between = ["b", "c"] }
end
"#;

fn plan(text: &str) -> Plan {
    Plan::self_contained(text, &[]).unwrap()
}

fn booted(plan: &Plan) -> Faults<'_> {
    let mut faults = Faults::new(plan, &layout::machines(plan));
    faults.changes();
    faults
}

fn node(name: &str) -> Group {
    Group { names: [name.into()].into(), ..Group::default() }
}

fn site(name: &str) -> Group {
    Group { sites: [name.into()].into(), ..Group::default() }
}

fn path(faults: &mut Faults, from: &str, to: &str) -> Option<Path> {
    faults.changes();
    faults.routes.get(&(from.into(), to.into())).copied()
}

fn reaches(faults: &mut Faults, from: &str, to: &str) -> bool {
    path(faults, from, to).is_some()
}

#[test]
fn the_engine_hears_only_of_differences() {
    let plan = plan("cluster 2+1");
    let mut faults = booted(&plan);
    faults.network.cut([node("a1"), node("b1")], true);
    let dropped = Change::Route { from: "a1".into(), to: "b1".into(), path: None };
    assert_eq!(faults.changes(), [dropped]);
    faults.network.cut([node("a1"), node("b1")], true);
    faults.switch(&node("a1"), true);
    assert_eq!(faults.changes(), []);
}

#[test]
fn healing_one_fault_leaves_another() {
    let plan = plan(CHAIN);
    let mut faults = booted(&plan);
    faults.network.isolate(node("a1"));
    faults.fail(&"west".into());
    faults.network.heal(Some([site("b"), site("a")]));
    assert!(!reaches(&mut faults, "a1", "b1"));
    faults.repair(&"west".into());
    assert!(reaches(&mut faults, "a1", "b1"));
    assert!(!reaches(&mut faults, "a1", "a2"));
}

#[test]
fn a_flap_comes_up_only_where_nothing_else_is_down() {
    let plan = plan("cluster 2+1");
    let mut faults = booted(&plan);
    faults.network.flap([site("a"), site("b")], SECOND, 2 * SECOND, Duration::ZERO);
    faults.network.cut([node("a2"), node("b1")], false);
    assert!(!reaches(&mut faults, "b1", "a1"));
    assert!(faults.network.flip(SECOND));
    assert!(reaches(&mut faults, "b1", "a1") && !reaches(&mut faults, "b1", "a2"));
    assert_eq!(faults.network.next_flip(), Some(3 * SECOND));
}

#[test]
fn cuts_isolation_and_link_changes_cover_later_machines() {
    let plan = plan("cluster 2+1+1");
    let mut faults = booted(&plan);
    let slow = LinkChange { rtt: Some(Span::Fixed(SECOND)), ..LinkChange::default() };
    faults.network.change_link([site("a"), site("b")], slow);
    faults.network.isolate(node("a1"));
    faults.network.cut([site("b"), site("c")], false);
    assert!(faults.place(&layout::newcomer(&plan, &"b2".into(), &"b".into())));
    assert!(!reaches(&mut faults, "b2", "a1") && !reaches(&mut faults, "b2", "c1"));
    assert_eq!(path(&mut faults, "b2", "a2").unwrap().rtt, SECOND);
}

#[test]
fn only_a_sites_name_takes_the_routes_through_it() {
    let plan = plan(CHAIN);
    let mut faults = booted(&plan);
    faults.switch(&node("b1"), false);
    assert!(reaches(&mut faults, "a1", "c2"));
    faults.switch(&site("b"), false);
    assert!(!reaches(&mut faults, "a1", "c2"));
    faults.switch(&Group { everyone: true, ..Group::default() }, true);
    assert!(reaches(&mut faults, "a1", "c2"));
}

#[test]
fn a_domain_takes_those_within_it_each_after_its_kind() {
    let plan = plan(CHAIN);
    let mut faults = booted(&plan);
    faults.fail(&"ups".into());
    faults.fail(&"esx".into());
    assert!(!reaches(&mut faults, "a2", "b1"));
    assert!(!faults.has_power(&"a1".into()));
    faults.repair(&"ups".into());
    faults.switch(&node("a1"), true);
    assert!(reaches(&mut faults, "a2", "b1"));
    assert!(!faults.has_power(&"a1".into()));
    faults.repair(&"esx".into());
    assert_eq!(faults.changes(), [Change::PowerOn("a1".into()), Change::Start("a1".into())]);
}

#[test]
fn gateways_cut_between_sites_only() {
    let plan = plan(CHAIN);
    let mut faults = booted(&plan);
    faults.fail(&"nat".into());
    assert!(reaches(&mut faults, "c1", "c2") && !reaches(&mut faults, "c1", "b1"));
    faults.fail(&"gateway".into());
    assert!(reaches(&mut faults, "c2", "b1") && !reaches(&mut faults, "c2", "a1"));
}

#[test]
fn a_disk_stays_stalled_while_its_storage_is_down() {
    let plan = plan(CHAIN);
    let mut faults = booted(&plan);
    faults.fail(&"array".into());
    let spikes = "3s every 20s".parse().ok();
    let disk = |fsync, spikes| Change::Disk { node: "a1".into(), fsync, spikes };
    faults.set_disks(&node("a1"), Some((SECOND, spikes)));
    assert_eq!(faults.changes(), [disk(None, None)]);
    faults.repair(&"array".into());
    assert_eq!(faults.changes(), [disk(Some(SECOND), spikes)]);
}

#[test]
fn power_does_not_start_a_stopped_or_removed_member() {
    let plan = plan("cluster 3");
    let mut faults = booted(&plan);
    faults.enable(&"a1".into(), false);
    faults.enable(&"a2".into(), false);
    faults.switch(&site("a"), false);
    faults.changes();
    faults.switch(&site("a"), true);
    let mut starts = faults.changes();
    starts.retain(|change| matches!(change, Change::Start(_)));
    assert_eq!(starts, [Change::Start("a3".into())]);
}

#[test]
fn workers_get_one_machine_a_site_and_only_when_asked_about() {
    assert_eq!(layout::machines(&plan(CHAIN)).len(), 5);
    let plan = plan(&format!("{CHAIN}expect api up from a within 1s"));
    assert_eq!(layout::machines(&plan).len(), 8);
    let mut faults = booted(&plan);
    let workers = layout::workers(Some(&"a".into()));
    faults.switch(&Group { everyone: true, ..Group::default() }, false);
    assert!(!faults.changes().contains(&Change::PowerOff(workers.clone())));
    faults.switch(&site("a"), false);
    assert_eq!(faults.changes(), [Change::PowerOff(workers)]);
}

#[test]
fn an_api_server_gets_a_machine_only_when_asked_about_or_joined() {
    let cluster = r#"cluster inline
        nodes.a1 = { site = "a" }
        nodes.api1 = { site = "a", roles = ["api"] }
        nodes.api2 = { site = "a", roles = ["api"] }
        end"#;
    let machines = |step| layout::machines(&plan(&format!("{cluster}\n{step}"))).len();
    assert_eq!(machines("power-off api1"), 1);
    assert_eq!(machines("add learner api1 in a"), 2);
    assert_eq!(machines("expect api up from a within 1s"), 4);
}
