//! A program that uses every public item of the released `quorumlab-sim`, with its type.

use std::fmt::{Debug, Display};
use std::io::{self, Cursor};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

use quorumlab_sim::openraft::AsyncRuntime;
use quorumlab_sim::openraft::type_config::alias::{DOf, LogIdOf, ROf};
use quorumlab_sim::proptest::strategy::{Strategy, ValueTree};
use quorumlab_sim::proptest::test_runner::TestRunner;
use quorumlab_sim::{
    Application, Builder, Disk, Error, Expectation, Exploration, Finding, LogStore, Outcome,
    Scenario, Search, SimRuntime, Simulator, SnapshotBytes, Spread, Types, Violation, Write,
};

fn is_shareable<T: Clone + Debug + Send + Sync + 'static>() {}

fn is_printable<T: Display>() {}

fn is_comparable<T: Eq>() {}

#[test]
fn a_scenario_is_built_run_and_measured() -> Result<(), Error> {
    let builder: Builder = Scenario::on("3")
        .set("fsync", "1ms")
        .step("power-off leader")
        .wait(Duration::from_millis(10))
        .expect("leader in all within 10s");
    let scenario: Scenario = builder.build()?.to_string().parse()?;
    let outcome: Outcome = Simulator::default().run(&scenario, 0..2)?;
    outcome.assert_passed();
    assert_eq!(outcome.to_string(), "passed on 2 seeds");
    assert!(outcome.passed() && outcome.simulated() > Duration::ZERO);
    assert_eq!(outcome.failed_seeds(), [0_u64; 0]);
    let hash: u64 = outcome.trace_hash();
    assert_eq!(hash, Simulator::default().run(&scenario, 0..2)?.trace_hash());

    let expectations: Vec<Expectation> = outcome.expectations();
    let Expectation { line, passed, elapsed, .. } = expectations[0].clone();
    assert_eq!((line, passed), (5_usize, true));
    let spread: Spread = elapsed.unwrap();
    let times: [Duration; 4] = [spread.min, spread.median, spread.p99, spread.max];
    assert!(times.is_sorted() && spread == elapsed.unwrap());
    Ok(())
}

#[test]
fn an_error_names_its_line() {
    let error: Error = Scenario::parse("cluster 3\npower-of a1").unwrap_err();
    assert_eq!(error.line(), Some(2_usize));
    let boxed: Box<dyn std::error::Error + Send + Sync> = error.into();
    assert!(boxed.to_string().contains("power-off"));
}

#[test]
fn a_search_finds_a_planted_bug_and_nothing_else() -> Result<(), Error> {
    let search: Search = Search::default().cluster("3")?.time_limit(Duration::from_secs(3600));
    let honest: Exploration = Simulator::default().explore(&search, 0..2)?;
    honest.assert_nothing_found();
    assert_eq!(honest.cases, 2_u64);
    assert!(honest.simulated > Duration::ZERO && honest.writes_acknowledged > 0_u64);

    let planted = search.clone().set("defect", "timeout-as-success")?;
    let found: Option<Finding> = Simulator::default().explore(&planted, 0..200)?.finding;
    let Finding { invariant, detail, scenario, steps, .. } = found.unwrap();
    assert!(steps < 20_usize);
    let violations: Vec<Violation> = Simulator::default().run(&scenario, 0..1)?.violations();
    let violation = violations[0].clone();
    let (replayed, found): ([String; 2], _) =
        ([violation.invariant, violation.detail], [invariant, detail]);
    assert_eq!(replayed, found);
    let seed: u64 = violation.seed;
    assert!(scenario.to_string().contains(&format!("set seed {seed}")));

    let cases = search.beyond_raft().scenarios();
    let drawn: Scenario = cases.new_tree(&mut TestRunner::deterministic()).unwrap().current();
    assert!(drawn.to_string().contains("expect"));
    Ok(())
}

#[test]
fn a_disk_works_outside_a_scenario() {
    SimRuntime::run(async {
        let disk: Disk = SimRuntime::empty_disk();
        disk.replace("log", vec![vec![1]]);
        disk.append("log", vec![2]);
        SimRuntime::spawn(disk.sync()).await.unwrap();
        let records: Vec<Vec<u8>> = disk.read("log");
        assert_eq!(records, [[1], [2]]);
        assert!(quorumlab_sim::now_running().unwrap().0 > Duration::ZERO);
    });
}

#[test]
fn writes_and_snapshots_are_plain_data() {
    let Write { key, value, only_if, entropy, .. } = Write::new("k", String::from("v"), 7);
    let fields: (String, String, Option<Option<String>>, u64) = (key, value, only_if, entropy);
    assert_eq!(fields, ("k".into(), "v".into(), None, 7));
    let stored = serde_json::to_string(&Write::new("k", "v", 7)).unwrap();
    assert_eq!(serde_json::from_str::<Write>(&stored).unwrap().entropy, 7);

    assert_eq!(Cursor::<Vec<u8>>::from_bytes(vec![1]).into_bytes(), [1]);
    assert_eq!(<Vec<u8>>::from_bytes(vec![2]).into_bytes(), [2]);
}

/// The compiler checks these. Running an application would compile openraft once more, and the
/// bank does that already.
#[expect(dead_code)]
mod only_compiled {
    use super::*;

    fn traits() {
        is_shareable::<(Builder, Disk, Expectation, Exploration, Finding, Outcome)>();
        is_shareable::<(Scenario, Search, Simulator, Spread, Violation, Write)>();
        outlives_a_panic::<(Exploration, Finding, Outcome, Scenario, Search)>();
        is_printable::<Exploration>();
        is_printable::<Outcome>();
        is_comparable::<(Expectation, Spread, Violation)>();
    }

    fn outlives_a_panic<T: UnwindSafe + RefUnwindSafe>() {}

    fn standard_leader_id<C: Types>(id: LogIdOf<C>, leader: C::LeaderId) -> [u64; 3] {
        [id.leader_id.term, leader.term, leader.voted_for]
    }

    fn simulator<A: Application<Types: Types<AsyncRuntime = SimRuntime>>>(own: A) -> Simulator {
        Simulator::of(WithEveryMethod(own))
    }

    /// It gives only what has no default.
    #[derive(Clone)]
    struct WithOurLog<A>(A);

    impl<A: Application<Types: Types<Entry: Clone>>> Application for WithOurLog<A> {
        type Types = A::Types;
        type Log = LogStore<A::Types>;
        type Machine = A::Machine;

        async fn open(&self, disk: &Disk) -> io::Result<(Self::Log, Self::Machine)> {
            Ok((LogStore::open(disk)?, self.0.open(disk).await?.1))
        }

        fn command(&self, write: &Write) -> DOf<A::Types> {
            self.0.command(write)
        }
    }

    #[derive(Clone)]
    struct WithEveryMethod<A>(A);

    impl<A: Application> Application for WithEveryMethod<A> {
        type Types = A::Types;
        type Log = A::Log;
        type Machine = A::Machine;

        const REGISTERS: bool = A::REGISTERS;

        async fn open(&self, disk: &Disk) -> io::Result<(A::Log, A::Machine)> {
            self.0.open(disk).await
        }

        fn command(&self, write: &Write) -> DOf<A::Types> {
            self.0.command(write)
        }

        fn changed(&self, response: &ROf<A::Types>) -> bool {
            self.0.changed(response)
        }

        fn read(&self, machine: &A::Machine, key: &str) -> Option<String> {
            self.0.read(machine, key)
        }

        fn check(&self, machine: &A::Machine) -> Result<(), String> {
            self.0.check(machine)
        }

        fn fingerprint(&self, machine: &A::Machine) -> Option<u64> {
            self.0.fingerprint(machine)
        }

        fn size(&self, machine: &A::Machine) -> u64 {
            self.0.size(machine)
        }
    }
}
