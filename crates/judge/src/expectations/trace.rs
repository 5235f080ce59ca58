//! Hand-written traces for the folds' tests. Each begins with three voters, led by a1 in term 1,
//! and judges the last line of its script. `nodes` is names with spaces between them.

use std::collections::BTreeMap;
use std::time::Duration;

use quorumlab_model::change::Change;
use quorumlab_model::event::{
    Base, ClusterId, DownCause, Entry, Event, EventKind, LogId, Report, Role,
};
use quorumlab_model::kubernetes::{ApiClient, ApiReport};
use quorumlab_model::request::{Answer, Purpose, Request, RequestId};
use quorumlab_model::scenario::Step;
use quorumlab_model::topology::Path;
use quorumlab_model::units::parse_duration;
use quorumlab_model::{Name, Plan};

use super::{Agenda, LastAction, Progress, Ruling};
use crate::engine::{Capabilities, Found, ReadBack};
use crate::layout;
use crate::observed::{Observed, Operation};
use crate::outcome::{Measure, Verdict};

pub struct Trace {
    seen: Observed<'static>,
    agenda: Agenda<'static>,
    refusal: Option<String>,
    /// Each machine's latest request.
    asked: BTreeMap<Name, (RequestId, Operation)>,
    /// The last index in each member's log.
    logs: BTreeMap<Name, u64>,
    writes: u64,
}

fn names(nodes: &str) -> Vec<Name> {
    let name = |it| if it == "workers" { "workers in a" } else { it };
    nodes.split_whitespace().map(name).map(Name::from).collect()
}

fn entry(term: u64, index: u64) -> Entry {
    Entry { id: LogId::new(term, index), digest: 0, voters: None, joint: Vec::new() }
}

impl Trace {
    pub fn new(script: &str) -> Self {
        Self::after(script, |run| run)
    }

    /// `before` happens before the last action returns.
    pub fn after(script: &str, before: impl FnOnce(&mut Self) -> &mut Self) -> Self {
        let mut run = Self::formed(script, true);
        before(&mut run).act();
        run
    }

    pub fn without_storage(script: &str) -> Self {
        let mut run = Self::formed(script, false);
        run.act();
        run
    }

    fn formed(script: &str, storage: bool) -> Self {
        let text = format!("cluster 3\n{}", script.replace("; ", "\n"));
        let plan = Box::leak(Box::new(Plan::self_contained(&text, &[]).unwrap()));
        let capabilities = Capabilities { storage, registers: true, compare_and_swap: true };
        let seen = Observed::new(plan, &layout::machines(plan), capabilities);
        let (refusal, asked, logs, writes) = Default::default();
        let mut run = Self { agenda: Agenda::new(&seen), seen, refusal, asked, logs, writes };
        run.restart("a1 a2 a3", &[entry(0, 0)]).voters("a1 a2 a3", "a1 a2 a3");
        run.lead("a1", 1).follow("a2 a3", "a1", 1).pass("10s");
        run
    }

    fn act(&mut self) {
        let action = LastAction::new(&self.seen, Vec::new(), self.refusal.take());
        self.agenda.open_from(self.seen.plan.scenario.steps.len() - 1, action, &self.seen);
    }

    pub fn refuse(&mut self, error: &str) -> &mut Self {
        self.refusal = Some(error.into());
        self
    }

    pub fn pass(&mut self, time: &str) -> &mut Self {
        self.seen.now += parse_duration(time).unwrap();
        self
    }

    pub fn event(&mut self, kind: EventKind) -> &mut Self {
        let event = Event { at: self.seen.now, kind };
        let news = self.seen.observe(&event);
        self.agenda.observe(&news, &self.seen);
        self
    }

    fn each(&mut self, nodes: &str, event: impl Fn(Name) -> EventKind) -> &mut Self {
        names(nodes).into_iter().fold(self, |run, node| run.event(event(node)))
    }

    fn report(&mut self, nodes: &str, report: Report) -> &mut Self {
        self.each(nodes, |node| EventKind::Member { node, report: report.clone() })
    }

    pub fn round_trip(&mut self, time: &str) -> &mut Self {
        let path = Some(Path { rtt: parse_duration(time).unwrap(), ..Path::LOCAL });
        self.event(EventKind::Changed(Change::Route { from: "a1".into(), to: "a2".into(), path }))
    }

    pub fn restart(&mut self, nodes: &str, log: &[Entry]) -> &mut Self {
        let (cluster, log) = (ClusterId(0), log.to_vec());
        self.report(nodes, Report::Started);
        self.report(nodes, Report::Recovered { cluster, vote: None, base: None, log })
    }

    /// The member becomes the only voter of a new cluster.
    pub fn found(&mut self, node: &str, kept: u64) -> &mut Self {
        let cluster = ClusterId(1);
        let base = Some(Base { id: LogId::new(1, kept), voters: names(node), joint: Vec::new() });
        self.logs.insert(node.into(), kept);
        self.report(node, Report::Down(DownCause::Stopped)).report(node, Report::Started);
        self.event(EventKind::Founded { cluster, parent: ClusterId(0), kept });
        self.report(node, Report::Recovered { cluster, vote: None, base, log: Vec::new() });
        self.voters(node, node)
    }

    pub fn voters(&mut self, nodes: &str, voters: &str) -> &mut Self {
        self.report(nodes, Report::Members { voters: names(voters), learners: Vec::new() })
    }

    pub fn call(&mut self, node: &str, number: u64) -> &mut Self {
        self.report(node, Report::Called { number })
    }

    pub fn reply(&mut self, node: &str, number: u64) -> &mut Self {
        self.report(node, Report::Returned { number })
    }

    pub fn lead(&mut self, node: &str, term: u64) -> &mut Self {
        self.report(node, Report::Role { role: Role::Leader, term, leader: Some(node.into()) })
    }

    pub fn follow(&mut self, nodes: &str, leader: &str, term: u64) -> &mut Self {
        self.report(nodes, Report::Role { role: Role::Follower, term, leader: Some(leader.into()) })
    }

    pub fn freeze(&mut self, nodes: &str) -> &mut Self {
        self.each(nodes, |node| EventKind::Changed(Change::Freeze(node)))
    }

    pub fn power_cut(&mut self, nodes: &str) -> &mut Self {
        self.each(nodes, |node| EventKind::Changed(Change::PowerOff(node)));
        self.report(nodes, Report::Down(DownCause::PowerCut))
    }

    /// As on a real machine, the process starts again on its empty disk.
    pub fn wipe(&mut self, nodes: &str) -> &mut Self {
        self.report(nodes, Report::Down(DownCause::Stopped)).report(nodes, Report::Erased);
        self.report(nodes, Report::Started)
    }

    pub fn append(&mut self, nodes: &str, term: u64, index: u64) -> &mut Self {
        self.report(nodes, Report::Appended(entry(term, index)))
    }

    /// They append, flush, commit and apply every entry up to this one.
    pub fn replicate(&mut self, nodes: &str, term: u64, upto: u64) -> &mut Self {
        let id = LogId::new(term, upto);
        for node in names(nodes) {
            let last = self.logs.insert(node.clone(), upto).unwrap_or(0);
            (last + 1..=upto).for_each(|index| _ = self.append(&node, term, index));
        }
        self.report(nodes, Report::Flushed(id)).report(nodes, Report::Committed { upto: id, term });
        self.report(nodes, Report::Applied { id, digest: 0, state: None })
    }

    fn send(&mut self, via: Name, operation: Operation, purpose: Purpose) -> &mut Self {
        let id = self.seen.requests.next_id();
        self.asked.insert(via.clone(), (id, operation));
        let request: Request = operation.request("k".into(), id);
        self.event(EventKind::Asked { id, via, request, purpose })
    }

    pub fn background(&mut self, nodes: &str) -> &mut Self {
        let write = |run, via| Self::send(run, via, Operation::Write, Purpose::Background);
        names(nodes).into_iter().fold(self, write)
    }

    pub fn api(&mut self, node: &str, report: ApiReport) -> &mut Self {
        self.each(node, |node| EventKind::Api { node, report: report.clone() })
    }

    pub fn connect(&mut self, client: ApiClient, server: &str) -> &mut Self {
        self.api("workers", ApiReport::Connected { client, server: server.into() })
    }

    pub fn api_write(&mut self, client: ApiClient) -> &mut Self {
        let (id, via) = (self.seen.requests.next_id(), names("workers").remove(0));
        self.asked.insert(via.clone(), (id, Operation::ApiWrite));
        let request = Request::ApiPut { key: "k".into(), value: id.0.to_string(), client };
        self.event(EventKind::Asked { id, via, request, purpose: Purpose::Client })
    }

    pub fn get(&mut self, node: &str) -> &mut Self {
        self.send(node.into(), Operation::Read, Purpose::Step)
    }

    /// Sends the probes that are wanted, which must be through exactly these.
    #[track_caller]
    pub fn probe(&mut self, nodes: &str) -> &mut Self {
        let probes = self.agenda.probes(&self.seen).unwrap_or_default();
        assert_eq!(Vec::from_iter(probes.iter().map(|(_, via)| via.clone())), names(nodes));
        probes
            .into_iter()
            .fold(self, |run, (operation, via)| run.send(via, operation, Purpose::Probe))
    }

    fn answer(&mut self, via: &Name, answer: impl FnOnce(ClusterId) -> Answer) -> &mut Self {
        let cluster = self.seen.cluster.member(via).map(|it| it.cluster).unwrap_or_default();
        self.event(EventKind::Answered { id: self.asked[via].0, answer: answer(cluster) })
    }

    pub fn succeed(&mut self, nodes: &str) -> &mut Self {
        for via in names(nodes) {
            if self.asked[&via].1.is_write() {
                self.writes += 1;
                self.acknowledge(&via, self.writes);
            } else {
                self.answer_get(&via, None);
            }
        }
        self
    }

    pub fn acknowledge(&mut self, node: &str, position: u64) -> &mut Self {
        self.answer(&node.into(), |cluster| Answer::Written { cluster, position, changed: true })
    }

    /// A write that is sent a moment from now, and acknowledged at once.
    pub fn write(&mut self, node: &str, position: u64) -> &mut Self {
        self.pass("1ms").background(node).acknowledge(node, position)
    }

    pub fn answer_get(&mut self, node: &str, value: Option<&str>) -> &mut Self {
        self.answer(&node.into(), |cluster| Answer::Read {
            cluster,
            value: value.map(String::from),
        })
    }

    pub fn time_out(&mut self, nodes: &str) -> &mut Self {
        names(nodes)
            .iter()
            .fold(self, |run, via| run.answer(via, |_| Answer::Unknown("timed out".into())))
    }

    pub fn reach(&mut self) -> &mut Self {
        let Some(Step::Expect(line)) = self.seen.plan.scenario.steps.last().map(|it| &it.value)
        else {
            panic!("the script must end with an expectation");
        };
        self.agenda.reach(line, &self.seen);
        self
    }

    /// The fold must be asking for this many writes.
    #[track_caller]
    pub fn read_back<const N: usize>(
        &mut self,
        writes: usize,
        found: [(&str, Found); N],
    ) -> &mut Self {
        assert!(
            matches!(self.agenda.progress(&self.seen), Progress::ReadBack(it) if it.len() == writes)
        );
        let found = found.map(|(member, found)| ReadBack { member: member.into(), found });
        self.agenda.read_back(found.into());
        self
    }

    #[track_caller]
    pub fn undecided(&mut self) -> &mut Self {
        match self.agenda.progress(&self.seen) {
            Progress::Watching(until) | Progress::Probing(until) => assert!(until > self.seen.now),
            Progress::ReadBack(_) => panic!("it asks for the writes"),
            Progress::Ruled(ruling) => panic!("{ruling:?}"),
        }
        self
    }

    #[track_caller]
    fn ruled(&mut self, held: bool, saying: &str) -> Ruling {
        let Progress::Ruled(ruling) = self.agenda.progress(&self.seen) else { panic!("undecided") };
        assert_eq!(matches!(ruling.verdict, Verdict::Held { .. }), held, "{ruling:?}");
        assert!(ruling.verdict.evidence().unwrap().contains(saying), "{ruling:?}");
        ruling
    }

    #[track_caller]
    pub fn holds(&mut self, saying: &str) -> Ruling {
        self.ruled(true, saying)
    }

    #[track_caller]
    pub fn fails(&mut self, saying: &str) {
        self.ruled(false, saying);
    }
}

impl Ruling {
    #[track_caller]
    pub fn took(&self, time: &str) {
        let time: Duration = parse_duration(time).unwrap();
        assert_eq!(self.measured, Some(Measure::Elapsed(time)));
    }
}
