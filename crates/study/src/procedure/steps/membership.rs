//! Taking members out, and joining them again with no data.

use std::slice;

use quorumlab_model::Name;

use super::REPEAT;
use crate::procedure::Distribution::Talos;
use crate::procedure::installation::Installation;
use crate::procedure::shell::{chain, variable};
use crate::procedure::{Place, Step};

const JOINING: &str = "each member that is to join";

impl Installation<'_> {
    pub fn remove(&self, members: &[Name], working: &[Name]) -> Step {
        let precondition = format!(
            "The list shows it; if not, skip this step. Remove every dead member before you add \
             any, since each one raises the quorum. {}",
            self.about_ids(members)
        );
        let request =
            if self.distribution == Talos { "etcd remove-member" } else { "member remove" };
        // talosctl would repeat the request on each node.
        let asked = if self.distribution == Talos { &working[..1] } else { working };
        let mut ids =
            Vec::from_iter(members.iter().map(|it| self.id(it).unwrap_or(variable("MEMBER_ID"))));
        ids.dedup();
        let removals = ids.iter().map(|id| {
            let text = format!("{} \\\n  {request} {id}", self.client(asked));
            self.command(Place::WORKING, text)
        });
        Step::new("Remove the old member", precondition)
            .run(removals)
            .check([self.member_list(working)])
            .expect(format!("The list no longer shows it. {REPEAT}"))
    }

    pub(super) fn about_ids(&self, members: &[Name]) -> &'static str {
        match members.iter().all(|member| self.id(member).is_some()) {
            true => "A member gets a new id whenever it joins, so compare the id with the list.",
            false => {
                "The files give no id, so set MEMBER_ID to the one in the list, for each in turn."
            }
        }
    }

    pub fn list_members(&self, working: &[Name]) -> Step {
        Step::new("List the members", "The members that you keep have a leader.")
            .check([self.member_list(working)])
            .expect("It shows each member's id, and whether it is a learner.")
    }

    /// Joins one member, where that is done with `etcdctl`. `voters` are those that are running.
    pub fn rejoin(&self, member: &Name, voters: &[Name]) -> Vec<Step> {
        let own = || Place::on(JOINING, [member]);
        let client = self.client(voters);
        let clear = Step::new(
            format!("Stop etcd on {member}, and set its data aside"),
            "The cluster that you keep commits writes, and does not list this member. If the \
             machine is off, turn on only this one: a majority of the old members would form a \
             cluster of their own.",
        )
        .run([self.command(
            own(),
            chain(self.stop(member).into_iter().chain([self.set_data_aside(member)])),
        )])
        .expect(
            "It prints no error. Any old data is now in a folder named member.old and the time.",
        )
        .script(|script| self.clear(script, member));

        let add = format!(
            "cluster=$({client} \\\n  member add --learner --peer-urls={} -- {} |\n  \
             sed -n 's/^ETCD_INITIAL_CLUSTER=\"\\(.*\\)\"$/\\1/p')",
            self.peer_urls(member).join(","),
            self.etcd_name(member),
        );
        let flags = [("initial-cluster", "\"$cluster\""), ("initial-cluster-state", "existing")];
        // The file is tried first, so that no learner is left behind for want of it.
        let lines = [format!("ls {}", self.flag_file()), add, "[ -n \"$cluster\" ]".into()];
        // A member that once made a split brain may still have the flag that did it.
        let unforce = self.unset_flags(&["force-new-cluster"]);
        let lines = lines.into_iter().chain([unforce]).chain(self.set_flags(&flags));
        let lines = lines.chain([self.start()]);
        let join = Step::new(
            format!("Add {member} as a learner, and start it"),
            "Every member in the list is running, none is a learner, and no member of an old \
             cluster is running. A learner does not vote, so a failed start costs no quorum.",
        )
        .run([self.command(own(), chain(lines))])
        .check([self.status(slice::from_ref(member))])
        .expect(format!("It answers, as a learner. {REPEAT}"))
        .script(|script| self.add(script, member));

        let promote = self.voters.contains(member).then(|| self.promotion(member, voters));
        [clear, join].into_iter().chain(promote).collect()
    }

    pub(super) fn promotion(&self, member: &Name, voters: &[Name]) -> Step {
        let client = self.client(voters);
        let promote = chain([
            format!("id=$({client} \\\n  member list | sed -n 's/,.*, true$//p')"),
            format!("{client} \\\n  member promote \"${{id:?}}\""),
        ]);
        Step::new(
            format!("Promote {member}"),
            "It answered just now. etcd would also promote a learner that has since died.",
        )
        .run([self.command(Place::on(JOINING, [member]), promote)])
        .check([self.member_list(voters)])
        .expect(format!("The list shows it, and not as a learner. {REPEAT}"))
        .script(|script| self.promote(script, member))
    }

    /// Where the installer adds and promotes each member.
    pub fn rejoin_by_themselves(&self, members: &[Name], voters: &[Name]) -> Step {
        let title = "Join again with no data";
        let step = if self.distribution == Talos {
            Step::new(
                title,
                "The cluster that you keep commits writes. Leave out any node that it lists, or \
                 that you have reset already. Turn on a node that is off only when the one before \
                 it has joined. The reset erases all of /var, local volumes included.",
            )
            .run(self.on_each(Place::on(JOINING, members), |it| self.reset(slice::from_ref(it))))
        } else {
            let precondition = format!(
                "The cluster that you keep commits writes, and does not list these members. Take \
                 one machine at a time. On each, /etc/rancher/{}/config.yaml must have the token \
                 and a \"server:\" that leads to a working server, and no \"cluster-init\": \
                 without \"server:\" it would found an empty cluster.",
                self.distribution.as_str()
            );
            Step::new(title, precondition).run(self.on_each(Place::on(JOINING, members), |it| {
                chain(self.stop(it).into_iter().chain([self.set_data_aside(it), self.start()]))
            }))
        };
        step.check([self.member_list(voters)])
            .expect("Within a few minutes the list shows each of them, and none as a learner.")
            .script(|script| members.iter().for_each(|member| self.join(script, member)))
    }
}
