//! The steps of a change or a maintenance window, on a cluster that works.

use std::slice;
use std::time::Duration;

use quorumlab_model::Name;
use quorumlab_model::quorum::quorum;
use quorumlab_model::scenario::{Action, Expectation, Joining, Traffic};
use quorumlab_model::settings::EtcdRules;
use quorumlab_model::topology::Path;
use quorumlab_model::units::Span;

use super::{REPEAT, listed};
use crate::check::{Fault, Kind};
use crate::procedure::Distribution::{Kubespray, Talos};
use crate::procedure::installation::Installation;
use crate::procedure::rehearsal::allowance;
use crate::procedure::shell::chain;
use crate::procedure::{Command, Place, Step};
use crate::script::{Script, who};

/// A little longer than the strict check wants each member to have been connected.
const HEALTHY_FOR: Duration = EtcdRules::HEALTH_INTERVAL.saturating_add(Duration::from_secs(1));
const PASSED: &str = "The last check has passed.";
const STOPPING: &str = "each member that is to stop";

impl Installation<'_> {
    /// How long a member may take to catch up, a whole snapshot included.
    fn catching_up(&self) -> Span {
        let links = self.subject.topology.links.values();
        let slowest =
            links.filter_map(|link| link.bandwidth).min().unwrap_or(Path::LOCAL.bandwidth);
        let sending = 8 * self.subject.settings.data.bytes / slowest.bits_per_second.max(1);
        Span::Fixed(allowance(self.subject) + 2 * Duration::from_secs(sending))
    }

    fn commit_for(script: &mut Script, via: &[Name], time: Duration) {
        let (traffic, during) = (Traffic::Writes, Span::Fixed(time));
        if !via.is_empty() {
            script.expect(Expectation::SucceedFor { traffic, via: who(via), during });
        }
    }

    fn health(&self, voters: &[Name]) -> Command {
        self.ask(voters, "endpoint health", "etcd status")
    }

    pub fn gate(&self, title: &str, voters: &[Name], learners: &[Name]) -> Step {
        let each = match self.distribution {
            Talos => "answers with the same leader, no error, and an index close to the others'",
            _ => "is healthy",
        };
        // A learner refuses the health check, but gives its status.
        let status = (!learners.is_empty()).then(|| self.status(&[voters, learners].concat()));
        let caught_up = match learners {
            [] => String::new(),
            _ => format!("The status shows {} with an index close to theirs. ", listed(learners)),
        };
        Step::new(title, "Nothing else is being changed.")
            .check([self.member_list(voters), self.health(voters)].into_iter().chain(status))
            .expect(format!(
                "The list shows {} as started voters. Each {each}, and still six seconds later. \
                 {caught_up}Repeat the check until that is so.",
                listed(voters)
            ))
            .script(|script| {
                script.expect(Expectation::Converged { within: self.catching_up() });
                Self::commit_for(script, voters, HEALTHY_FOR);
            })
    }

    pub fn hand_over(&self, from: &[Name], to: &Name, voters: &[Name]) -> Step {
        let (step, expected) = if self.distribution == Talos {
            let forfeit = |it: &Name| {
                format!("{} \\\n  etcd forfeit-leadership", self.client(slice::from_ref(it)))
            };
            let step = Step::new(format!("Move the leadership away from {}", listed(from)), PASSED);
            let expected =
                format!("The leader is not {}. If it is, paste it again.", from.join(" or "));
            (step.run(self.on_each(Place::on(STOPPING, from), forfeit)), expected)
        } else {
            let heir = self.client(slice::from_ref(to));
            let transfer = chain([
                format!("id=$({heir} \\\n  endpoint status | cut -d, -f2 | tr -d ' ')"),
                format!("{} \\\n  move-leader \"${{id:?}}\"", self.client(voters)),
            ]);
            let step = Step::new(format!("Move the leadership to {to}"), PASSED);
            (step.run([self.command(Place::WORKING, transfer)]), format!("{to} leads. {REPEAT}"))
        };
        step.check([self.status(voters)])
            .expect(expected)
            .back_out("There is nothing to undo.")
            .acts([Action::Elect(who([to]))])
    }

    fn add_and_wait(&self, script: &mut Script, member: &Name, joining: Joining) {
        let site = self.subject.site_of(member).expect("a plan places whoever joins").clone();
        script.act(Action::Add { joining, name: member.clone(), site, broken: false, via: None });
        script.expect(Expectation::CaughtUp { who: who([member]), within: self.catching_up() });
    }

    pub fn join_as_learner(&self, member: &Name, voters: &[Name]) -> Vec<Step> {
        let mut steps = self.rejoin(member, voters).into_iter();
        let (clear, join) = steps.next().zip(steps.next()).expect("a join has both");
        let installed = format!(
            "{PASSED} {member} has etcd, of the cluster's version and with its settings and \
             certificates, and is not on the member list."
        );
        let join = join
            .given("Every member in the list is running, and none is a learner.")
            .back_out(format!(
                "Remove {member} by its id in the list, and stop etcd on it. A learner does not \
                 vote, so that is safe whether it runs or not."
            ))
            .script(|script| self.add_and_wait(script, member, Joining::Learner));
        vec![clear.given(installed), join]
    }

    /// `voters` are those before it.
    pub fn make_voter(&self, member: &Name, is_learner: bool, voters: &[Name]) -> Vec<Step> {
        let is_needed = voters.len() < quorum(voters.len() + 1);
        let back_out = match is_needed {
            true => format!(
                "Once {member} votes, no write commits without it, and it cannot be removed while \
                 it is down. If it fails, start it again. While it runs, remove it by its id."
            ),
            false => format!("Remove {member} by its id in the list, and stop etcd on it."),
        };
        // kubespray adds a voter outright, which would stop a lone voter until the other has started.
        let by_hand = is_learner || is_needed && self.distribution == Kubespray;
        let installer = self.installer_join(&format!("Install {member}, and join it"), PASSED);
        if let Some(step) = installer.filter(|_| !by_hand) {
            let step = step.check([self.member_list(voters)]).back_out(back_out);
            let step = step.expect("Within a few minutes the list shows it, and not as a learner.");
            return vec![
                step.script(|script| self.add_and_wait(script, member, Joining::AsPreset)),
            ];
        }
        let promote = match self.distribution.joins_by_itself() {
            true => Step::new(format!("Wait for {member} to be promoted"), PASSED)
                .check([self.member_list(voters)])
                .expect("The list shows it, and not as a learner."),
            false => self.promotion(member, voters),
        };
        let precondition = promote.precondition.clone();
        let promote = promote.given(precondition).back_out(back_out).script(|script| {
            script.expect(Expectation::Converged { within: self.catching_up() });
            // etcd refuses for a moment more, until the leader has heard how far the learner is.
            Self::commit_for(script, voters, 2 * self.subject.settings.election);
            script.act(Action::Promote { name: member.clone(), via: None });
        });
        let joining = if is_learner { Vec::new() } else { self.join_as_learner(member, voters) };
        joining.into_iter().chain([promote]).collect()
    }

    /// `voters` are those that stay, and run.
    pub fn retire(&self, member: &Name, is_dead: bool, voters: &[Name]) -> Vec<Step> {
        let (members, title) = (slice::from_ref(member), format!("Remove {member}"));
        let back_out = "A removal cannot be undone. To go back, plan the change the other way \
                        round, which joins it again with no data.";
        let ready = match is_dead {
            true => {
                format!("{member} does not run, and raises the quorum for as long as it is listed.")
            }
            false => {
                format!("{PASSED} Every other voter answered just now, and {member} does not lead.")
            }
        };
        let carry_out = |step: Step| {
            Step { title: title.clone(), ..step }.back_out(back_out).script(|script| {
                script.act(Action::Remove { who: who(members), via: None });
                script.expect(Expectation::Converged { within: self.catching_up() });
            })
        };
        if self.distribution == Talos && !is_dead {
            let reset =
                format!("{} \\\n  reset --graceful=true --wait=false", self.client(members));
            let step = Step::new(
                "",
                format!("{ready} The reset drains it, leaves etcd and erases its disk."),
            );
            let step = step
                .run([self.command(Place::WORKSTATION, reset)])
                .check([self.member_list(voters)]);
            return vec![carry_out(step.expect("The list no longer shows it."))];
        }
        let asked = if voters.is_empty() { members } else { voters };
        let removal =
            self.remove(members, asked).given(format!("{ready} {}", self.about_ids(members)));
        let stop = (!is_dead).then(|| {
            Step::new(
                format!("Keep etcd on {member} from starting again"),
                "The list no longer shows it.",
            )
            .run([self.command(Place::on(STOPPING, members), chain(self.stop(member)))])
            .check([self.member_list(asked)])
            .expect(
                "The list still does not show it. Some installers join a member again when it \
                 restarts, and then you must remove it once more. Now take the machine out of the inventory, the balancer, \
                     the API servers' list of members, and Kubernetes' nodes.",
            )
        });
        [carry_out(removal)].into_iter().chain(stop).collect()
    }

    pub fn take_down(&self, fault: &Fault, members: &[Name], serving: &[Name]) -> Step {
        let stop = |member: &Name| match self.distribution {
            Talos => format!("{} shutdown --wait=false", self.client(slice::from_ref(member))),
            _ => chain(self.stop(member)),
        };
        let name = &fault.name;
        let title = match members {
            [] => format!("Take {name} down"),
            [only] if only == name => format!("Stop etcd on {name}, and take it down"),
            _ => format!("Stop etcd on {}, and take {name} down", listed(members)),
        };
        let step = Step::new(
            title,
            format!("{PASSED} Nothing else is down, and its workloads have been drained."),
        );
        step.run(self.on_each(Place::on(STOPPING, members), stop))
            .check((!serving.is_empty()).then(|| self.health(serving)))
            .expect(format!(
                "{} still answer, and are healthy. Do the work on {name} now.",
                listed(serving)
            ))
            .back_out("Go on to the next step at once. Nothing has been removed.")
            .acts((!members.is_empty()).then(|| Action::Stop(who(members))))
            .acts([fault.action()])
            .script(|script| Self::commit_for(script, serving, HEALTHY_FOR))
    }

    pub fn bring_up(&self, fault: &Fault, members: &[Name]) -> Step {
        let mending = match fault.kind {
            Kind::Member | Kind::ApiServer | Kind::Site => Action::PowerOn(who([&fault.name])),
            Kind::Domain(_) | Kind::Link => Action::Repair(fault.name.clone()),
        };
        // Talos starts etcd as it boots.
        let starting = if self.distribution == Talos { &[] } else { members };
        let expected = match members {
            [] => "It works again.".into(),
            _ => format!("The machines of {} are on, and etcd is starting there.", listed(members)),
        };
        Step::new(format!("Bring {} back", fault.name), "The work is done, and it has its power and its network.")
            .run(self.on_each(Place::on("each member that was stopped", starting), |_| self.start()))
            .expect(expected)
            .back_out("If a member does not return, stop here and run quorumlab diagnose. Take nothing else down.")
            .acts([mending])
            .acts((!members.is_empty()).then(|| Action::Start(who(members))))
    }
}
