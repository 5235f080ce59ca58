//! What real etcd processes in a sandbox cannot show.

use std::time::Duration;

use quorumlab_model::scenario::{Action, Moment, Step};
use quorumlab_model::settings::Behaviour;
use quorumlab_model::topology::{DomainKind, NodeRole};
use quorumlab_model::trouble::Trouble;
use quorumlab_model::{Plan, Settings};

/// Members keep their data in memory, which stands in for a healthy disk and no slower one.
const SLOWEST_FSYNC: Duration = Duration::from_millis(10);
const SPIKES: &str = "a disk that spikes";
const LONGEST_SCRIPT: Duration = Duration::from_secs(10 * 60);

pub fn reason(plan: &Plan, can_restore: bool) -> Option<String> {
    let in_step = || {
        plan.scenario.steps.iter().find_map(|step| {
            let need = step_needs(&step.value, plan, can_restore)?;
            Some(format!("line {} needs {need}", step.line))
        })
    };
    let overall = settings_need(&plan.settings).or_else(|| cluster_needs(plan));
    in_step().or(overall.map(|need| format!("it needs {need}"))).or_else(|| too_long(plan))
}

fn settings_need(settings: &Settings) -> Option<&'static str> {
    let Settings { heartbeat, election, .. } = *settings;
    let usual = Settings::default();
    let whole = |time: Duration| time.subsec_nanos().is_multiple_of(1_000_000);
    let accepted = heartbeat * 5 <= election && election <= Duration::from_secs(50);
    first_that_holds([
        (settings.behaviour != Behaviour::Etcd, "plain openraft"),
        (settings.defect.is_some(), "a planted defect"),
        (settings.lease_reads || !settings.tuning.is_empty(), "a setting of openraft's"),
        (settings.data != usual.data, "a store filled in advance (`set data`)"),
        (settings.detect_dead != usual.detect_dead, "`detect-dead`, which etcd has no flag for"),
        (settings.longest_retry.is_some(), "`longest-retry`, which etcd has no flag for"),
        (settings.start_up.is_some(), "`start-up`, which etcd has no flag for"),
        (settings.fsync > SLOWEST_FSYNC, "a slow disk"),
        (settings.spikes.is_some(), SPIKES),
        (!(accepted && whole(heartbeat) && whole(election)), "timeouts that etcd does not accept"),
    ])
}

fn cluster_needs(plan: &Plan) -> Option<&'static str> {
    let nodes = || plan.topology.nodes.values();
    let with = |role| nodes().filter(move |node| node.roles.contains(&role));
    let learners = with(NodeRole::Learner).count();
    first_that_holds([
        (nodes().any(|node| node.fsync > Some(SLOWEST_FSYNC)), "a slow disk"),
        (nodes().any(|node| node.is_member() && node.spikes.is_some()), SPIKES),
        (learners > 1, "more than the one learner that etcd allows"),
        (
            learners > 0 && with(NodeRole::Voter).any(|node| !node.started),
            "a learner beside a voter that never started",
        ),
    ])
}

fn first_that_holds<const N: usize>(cases: [(bool, &'static str); N]) -> Option<&'static str> {
    cases.into_iter().find_map(|(holds, need)| holds.then_some(need))
}

fn step_needs(step: &Step, plan: &Plan, can_restore: bool) -> Option<&'static str> {
    match step {
        Step::Act(action) | Step::Try(action) => match action {
            Action::DiskFsync(_, _, Some(_)) => Some(SPIKES),
            Action::DiskFsync(_, _, None) | Action::DiskStall(_) => Some("a disk fault"),
            Action::Trouble(_, Trouble::Clock(_)) => Some("a clock that runs at another rate"),
            Action::Trouble(..) => Some("a disk fault"),
            Action::Fail(name) if stalls_disks(plan, name) => Some("a disk fault"),
            Action::Backup { .. } | Action::Restore { .. } if !can_restore => {
                Some("etcdctl, and from 3.6 etcdutl (Debian: apt-get install etcd-client)")
            }
            _ => None,
        },
        Step::WaitUntil { moment, .. } if *moment != Moment::Election => {
            Some("a view into a member's storage")
        }
        _ => None,
    }
}

/// Whether a storage domain fails when this one does.
fn stalls_disks(plan: &Plan, failed: &str) -> bool {
    let topology = &plan.topology;
    topology.failing_with(failed).iter().any(|it| topology.domains[it].kind == DomainKind::Storage)
}

fn too_long(plan: &Plan) -> Option<String> {
    let [minutes, most] =
        [plan.fixed_time(), LONGEST_SCRIPT].map(|time| time.as_secs().div_ceil(60));
    (minutes > most).then(|| format!("it would take {minutes} minutes, and the limit is {most}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spikes_are_skipped_wherever_they_are_written() {
        for text in [
            "cluster 3\nset spikes 3s every 20s",
            "cluster 3\ndisk a1 fsync 2ms spikes 3s every 20s",
            "cluster inline\nnodes.a.spikes = '3s every 20s'\nend",
        ] {
            let reason = reason(&Plan::self_contained(text, &[]).unwrap(), true);
            assert!(reason.is_some_and(|it| it.ends_with("needs a disk that spikes")), "{text}");
        }
    }

    #[test]
    fn failing_a_domain_is_a_disk_fault_only_if_storage_fails_with_it() {
        let cluster = r#"cluster inline
            nodes.a1 = { site = "a", domains = ["array", "esx"] }
            domains.ups = { kind = "power" }
            domains.array = { kind = "storage", within = ["ups"] }
            domains.esx = { kind = "host", within = ["ups"] }
            end"#;
        let failing = |domain| {
            reason(&Plan::self_contained(&format!("{cluster}\nfail {domain}"), &[]).unwrap(), true)
        };
        let disk_fault = Some("line 7 needs a disk fault".to_owned());
        assert_eq!(["array", "ups", "esx"].map(failing), [disk_fault.clone(), disk_fault, None]);
    }
}
