//! Each caption of each lesson, word for word, and what must be true for it to be.

use std::time::Duration;

use quorumlab_model::event::Role::{Follower, Learner, PreCandidate};
use quorumlab_model::event::{DownCause, Report};
use quorumlab_model::kubernetes::ApiClient::{Fresh, Kept, Kubelet};
use quorumlab_model::kubernetes::ApiReport;
use quorumlab_model::request::{Answer, Request};

use super::caption::Caption;

fn is_append(report: &Report) -> bool {
    matches!(report, Report::Appended(_))
}

pub type Claim = fn(&Caption) -> bool;

pub const CLAIMS: &[(&str, Claim)] = &[
    // 01-majority
    ("Five voters. The leader calls a write committed once three of them have it on disk.", |c| {
        c.start().voters("a1").split(' ').count() == 5 && c.commits("")
    }),
    ("We hand leadership to b1, on the smaller side.", |c| c.end().leads("b1")),
    ("The link is cut. Site b has the leader, but only two votes. Site a has three.", |c| {
        c.start().is_cut() && c.start().leads("b1") && c.start().voters("b1") == "a1 a2 a3 b1 b2"
    }),
    ("Site a has elected a leader of its own, and commits. Nothing commits in site b.", |c| {
        c.start().leader_in_a().is_some() && c.commits("a") && c.commits_nothing("b")
    }),
    ("The link is back, and site b copies what it missed.", |c| {
        !c.start().is_cut()
            && ["b1", "b2"].iter().all(|it| c.end().applied(it) >= c.start().applied("a1"))
    }),
    // 02-two-voters
    ("Two voters. A majority of two is two, so every write needs both.", |c| {
        c.start().voters("a1") == "a1 a2" && c.commits("")
    }),
    ("The follower loses power. The leader is in perfect health.", |c| {
        c.start().unpowered("a2") && c.start().leads("a1")
    }),
    ("a1 has stepped down. It asks for votes, and gets only its own.", |c| {
        c.ever(|it| it.is("a1", PreCandidate)) && !c.ever(|it| it.leads("a1"))
    }),
    ("Writes resume only when both are running.", |c| !c.start().unpowered("a2") && c.commits("")),
    // 03-vpn
    (
        "b1 leads from the far side of a VPN tunnel. Each write crosses it to reach a majority.",
        |c| c.start().leads("b1") && c.commits(""),
    ),
    ("The tunnel drops. b1 appends a write to its log, but nobody else receives it.", |c| {
        c.start().is_cut()
            && c.asked_before()
                .last()
                .is_some_and(|it| it.appended_by == Some("b1") && it.timed_out())
    }),
    ("b1 heard from no majority and stepped down. Site a elected a leader in a newer term.", |c| {
        !c.start().leads("b1")
            && c.start()
                .leader_in_a()
                .is_some_and(|it| c.start().role(it).unwrap().1 > c.start().role("b1").unwrap().1)
    }),
    ("The tunnel returns. b1 discards its uncommitted entries and takes the new leader's.", |c| {
        !c.start().is_cut()
            && c.sees("b1", |it| matches!(it, Report::Truncated { .. }))
            && c.end().applied("b1") >= c.start().applied("a1")
    }),
    // 04-two-leaders
    ("b1 leads. Its virtual machine is about to be paused, and to lose its network.", |c| {
        c.start().leads("b1") && c.end().is_frozen("b1") && c.end().is_cut()
    }),
    ("b1 is frozen in mid-reign. The others stop hearing from it and hold an election.", |c| {
        c.start().is_frozen("b1") && c.start().leads("b1") && c.end().leader_in_a().is_some()
    }),
    (
        "b1 wakes. For a moment two members claim to lead, in different terms. Each gets a write.",
        |c| {
            c.start().leads("b1")
                && !c.start().is_frozen("b1")
                && matches!(&c.asks()[..], [old, new] if old.via == "b1" && Some(new.via) == c.start().leader_in_a() && new.committed())
        },
    ),
    ("b1 finds no majority and steps down. The write sent through it times out.", |c| {
        !c.start().leads("b1") && c.asked_before()[0].timed_out()
    }),
    ("b1 sees the newer term and follows. Only the new leader's write exists.", |c| {
        c.end().is("b1", Follower) && c.asks()[0].read(false, "new")
    }),
    // 05-stale-reads
    ("Every member has colour = blue.", |c| {
        c.asked_before().last().unwrap().committed()
            && ["a1", "a2"].iter().all(|it| c.end().applied(it) >= c.start().applied("b1"))
    }),
    ("b1 is cut off, and the majority commits colour = green.", |c| {
        c.start().is_cut() && c.asked_before()[0].committed()
    }),
    ("A local read from b1 answers at once, with a value that is no longer true.", |c| {
        c.asked_before()[0].read(true, "blue")
    }),
    (
        "An ordinary read must first check with a majority. It waits, and then fails.",
        |c| matches!(&c.asks()[..], [read] if read.timed_out() && matches!(read.request, Request::Get { stale: false, .. })),
    ),
    ("The link is back, but TCP has slowed its retries down, so b1 is not heard at once.", |c| {
        !c.start().is_cut()
            && c.events[c.until].at - c.events[c.from].at > Duration::from_millis(500)
    }),
    (
        "With the link back, b1 catches up, and both kinds of read say green.",
        |c| matches!(&c.asked_before()[..], [local, ordinary] if local.read(true, "green") && ordinary.read(false, "green")),
    ),
    // 06-timed-out-write
    ("The balance is 100. A client beside b1 is about to set it to 50.", |c| {
        c.asked_before().last().unwrap().committed() && c.start().leads("a1")
    }),
    (
        "The link now drops packets from a to b only. The request gets through, and commits in site a.",
        |c| {
            c.start().drops("a1", "b1")
                && !c.start().drops("b1", "a1")
                && c.end().applied("a1") > c.start().applied("a1")
        },
    ),
    ("The answer cannot get back. For all the client knows, its write was lost.", |c| {
        c.asked_before()[0].timed_out()
    }),
    (
        "The client tried twice and saw two errors. The balance is 50 all the same.",
        |c| matches!(&c.asked_before()[..], [again, read] if again.timed_out() && read.read(false, "50")),
    ),
    // 07-two-sites
    ("An even split: four voters, so a majority is three.", |c| {
        c.start().voters("a1") == "a1 a2 b1 b2"
    }),
    ("Site b goes dark. Two of four are left, and writes stop. Losing a would do the same.", |c| {
        c.start().unpowered("b1 b2") && c.while_down("b1").commits_nothing("a")
    }),
    ("Site b is back. We break the tie with a fifth voter in site a.", |c| {
        !c.start().unpowered("b1") && c.end().voters("a1") == "a1 a2 a3 b1 b2"
    }),
    ("Site b goes dark again. Three of five are left, and writes go on.", |c| {
        c.start().unpowered("b1 b2") && c.commits("a")
    }),
    ("Now site a goes dark instead. Two of five are left, and writes stop.", |c| {
        c.start().unpowered("a1 a2 a3") && c.commits_nothing("b")
    }),
    // 08-learners
    ("Three voters, so a majority is two. We add a learner in a third site.", |c| {
        c.start().voters("b1") == "a1 a2 b1" && c.end().is("c1", Learner)
    }),
    ("c1 has copied the log. It has no vote, and the majority is still two of three.", |c| {
        c.start().applied("c1").is_some() && c.start().voters("b1") == "a1 a2 b1"
    }),
    ("Two voters lose power. c1 still takes b1's entries, but none of them commits.", |c| {
        c.start().unpowered("a1 a2")
            && c.sees("c1", is_append)
            && c.while_down("a1").commits_nothing("")
    }),
    ("The voters are back. Only a working majority can turn a learner into a voter.", |c| {
        c.start().role("a1").is_some() && matches!(c.asks()[0].answer, Some(Answer::Done))
    }),
    ("Promoted, c1 counts, and the majority is three of four.", |c| {
        c.start().voters("b1") == "a1 a2 b1 c1"
    }),
    // 09-remove-before-add
    ("a3 is dead. Two of three still commit. First we try removing it before we add.", |c| {
        c.start().unpowered("a3")
            && c.commits("")
            && matches!(c.asks()[0].request, Request::RemoveMember { .. })
    }),
    ("The new voter a4 never starts. That is two of three again, and writes go on.", |c| {
        c.start().voters("a1") == "a1 a2 a4" && !c.end().has_started("a4") && c.commits("")
    }),
    (
        "Now the other order. a4 is the dead voter this time, and we add a5 before removing it.",
        |c| !c.end().has_started("a4") && c.end().voters("a1") == "a1 a2 a4 a5",
    ),
    ("a5 never starts either. Two of four is no majority, and writes stop.", |c| {
        !c.end().has_started("a5") && c.commits_nothing("")
    }),
    ("Taking a5 out again is a write too, so the mistake cannot be undone.", |c| {
        c.asks()[0].timed_out() && c.end().voters("a1") == "a1 a2 a4 a5"
    }),
    // 10-split-brain
    ("One cluster, with one history.", |c| c.start().voters("b1") == c.start().voters("a1")),
    (
        "The tunnel drops. Site a carries on. From site b, it looks as if site a has burned down.",
        |c| c.start().is_cut() && c.commits("a"),
    ),
    (
        "The operator forces b1 to be a cluster of one. Two leaders now commit, each to its own log.",
        |c| {
            c.start().voters("b1") == "b1"
                && c.start().leads("b1")
                && c.start().leads("a1")
                && c.commits("a")
                && c.commits("b")
        },
    ),
    (
        "The tunnel returns. b1 tells a1 and a2 that they were removed, and they exit with their writes.",
        |c| ["a1", "a2"].iter().all(|it| c.sees(it, |it| *it == Report::Down(DownCause::Removed))),
    ),
    // 11-plain-openraft
    ("The tunnel again, with openraft as it comes and none of etcd's rules on top.", |c| {
        c.start().leads("b1") && c.commits("")
    }),
    ("The tunnel drops. Under etcd's rules, b1 would step down within two seconds.", |c| {
        c.start().is_cut()
    }),
    ("Site a has a new leader. b1 still claims the title, though it refuses every write.", |c| {
        c.start().leader_in_a().is_some()
            && c.end().leads("b1")
            && !c.writes("b").is_empty()
            && c.writes("b").iter().all(|it| it.refused())
    }),
    ("Long after the cut, b1 refuses one more write, and still says that it leads.", |c| {
        c.asks()[0].refused() && c.end().leads("b1")
    }),
    ("Only the sight of a newer term makes it follow.", |c| {
        c.start().leads("b1")
            && c.end().is("b1", Follower)
            && c.end().role("b1").unwrap().1 > c.start().role("b1").unwrap().1
    }),
    // 12-stranded-clients
    (
        "Each API server has a client that keeps its connection, as kubelets and controllers do.",
        |c| {
            let servers = (0..3).map(|number| c.start().server_of(Kept(number)));
            servers.eq(["a1", "a2", "a3"].map(Some))
        },
    ),
    ("a1 loses touch with its peers. a2 and a3 go on committing.", |c| {
        c.start().drops("a1", "a2") && c.commits("a2") && c.commits("a3") && c.commits_nothing("a1")
    }),
    (
        "New connections now go to a2 and a3, and succeed. Each write of a1's client times out.",
        |c| {
            let (fresh, stranded) = (c.api_writes(Fresh), c.api_writes(Kept(0)));
            !fresh.is_empty()
                && fresh.iter().all(|it| it.committed())
                && !stranded.is_empty()
                && stranded.iter().all(|it| it.timed_out())
        },
    ),
    (
        "That client never moves. Soon the node whose kubelet is connected to a1 is marked NotReady.",
        |c| {
            let marked = ApiReport::NodeMarked { kubelet: Kubelet(0), ready: false };
            [Kept(0), Kubelet(0)].iter().all(|it| c.end().server_of(*it) == Some("a1"))
                && c.end().api_reports().any(|it| *it == marked)
                && c.start().api_reports().all(|it| *it != marked)
        },
    ),
];
