//! What a case does, drawn from its number alone: a change, faults, a wait, more changes, the
//! repair and a last change, of which each may be missing.

use std::time::Duration;

use quorumlab_model::scenario::{Action, Joining};
use quorumlab_model::{Name, Setting, Topology};

use super::dice::Dice;

/// Seconds from a fault to what follows. They lie on both sides of the time for which a silent peer
/// counts as connected: 5 s on 3.4, and later 45 to 68 s for a leader and 165 s for a follower. They
/// also end a cut in each interval of TCP's backoff.
const AFTER_A_FAULT: [(u64, u64); 8] =
    [(14, 0), (18, 2), (22, 9), (18, 17), (14, 32), (7, 52), (4, 75), (3, 172)];
/// After a longer fault, waiting for the member to return would take minutes more.
const LONGEST_REPAIRED: u64 = 75;
/// Seconds on both sides of the five for which a peer must have been connected.
const AFTER_A_JOIN: [(u64, u64); 2] = [(2, 1), (3, 8)];
/// Seconds for several elections, or for a joiner that waits for a silent peer.
const USUAL_HORIZON: u64 = 30;

pub struct Outline {
    pub sites: Vec<usize>,
    pub settings: Vec<Setting>,
    pub moves: Vec<Move>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Move {
    Act(Action),
    Wait(Duration),
    /// Note through whom writes commit within this time, and how soon.
    ObserveWrites(Duration),
    ObserveMembership,
    ObserveLostWrites,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    PowerOff,
    Stop,
    Freeze,
    Isolate,
    Cut,
}

#[derive(Clone, Copy)]
enum Change {
    Add(Joining),
    Promote,
    RemoveHealthy,
    RemoveFaulty,
}

/// Keeps track of the cluster as if every change were accepted.
struct Author {
    dice: Dice,
    sites: Vec<Name>,
    leader: Name,
    /// The first voters that are neither faulty nor removed.
    healthy: Vec<Name>,
    newcomers: Vec<Name>,
    added: usize,
    learner: Option<Name>,
    /// Members that have a fault or never started, each with its repair.
    faulty: Vec<(Name, Action)>,
    moves: Vec<Move>,
}

pub fn outline(number: u64) -> Outline {
    let mut dice = Dice::new(number);
    let layouts: [(u64, &[usize]); 10] = [
        (2, &[1]),
        (1, &[2]),
        (1, &[1, 1]),
        (4, &[3]),
        (4, &[2, 1]),
        (4, &[1, 1, 1]),
        (1, &[4]),
        (2, &[2, 2]),
        (2, &[3, 2]),
        (3, &[2, 2, 1]),
    ];
    let sites = dice.weighted(layouts).to_vec();
    let mut settings = vec![Setting::PreVote(dice.percent(90))];
    settings.extend(dice.percent(6).then_some(Setting::StrictReconfig(false)));

    let topology = Topology::shorthand(&sites);
    let healthy = topology.voters();
    let leader = dice.pick(&healthy).expect("every layout has a voter");
    let mut author = Author {
        dice,
        sites: topology.sites().into_iter().collect(),
        moves: vec![Move::Act(Action::Elect(leader.clone().into()))],
        leader,
        healthy,
        newcomers: Vec::new(),
        added: 0,
        learner: None,
        faulty: Vec::new(),
    };
    author.write();
    Outline { sites, settings, moves: author.moves }
}

impl Author {
    fn write(&mut self) {
        let opens_with_change = self.healthy.len() == 1 || self.dice.percent(35);
        if opens_with_change {
            self.change();
            self.wait_after_join();
        }
        let mut outage = 0;
        if !opens_with_change || self.dice.percent(80) {
            outage = self.dice.weighted(AFTER_A_FAULT);
            self.faults(outage);
        }
        let changes = self.dice.weighted([(1, 0), (5, 1), (3, 2)]);
        (0..changes).for_each(|_| self.change());
        if outage <= LONGEST_REPAIRED && !self.faulty.is_empty() {
            self.repair(outage);
        }
        if changes == 0 || self.dice.percent(40) {
            self.wait_after_join();
            self.change();
        }
        self.moves.push(Move::ObserveLostWrites);
    }

    fn act(&mut self, action: Action) {
        self.moves.push(Move::Act(action));
    }

    fn wait(&mut self, seconds: u64) {
        self.moves.extend((seconds > 0).then_some(Move::Wait(Duration::from_secs(seconds))));
    }

    fn wait_after_join(&mut self) {
        let seconds = self.dice.weighted(AFTER_A_JOIN);
        self.wait(seconds);
    }

    fn observe_writes(&mut self, seconds: u64) {
        self.moves.push(Move::ObserveWrites(Duration::from_secs(seconds)));
    }

    /// An election may go either way, and later steps must know who leads.
    fn settle_leader(&mut self) {
        if !self.healthy.contains(&self.leader)
            && let Some(successor) = self.dice.pick(&self.healthy)
        {
            self.leader = successor;
        }
        if self.healthy.contains(&self.leader) {
            self.act(Action::Elect(self.leader.clone().into()));
        }
    }

    fn follower(&mut self) -> Option<Name> {
        let followers: Vec<_> = self.healthy.iter().filter(|it| **it != self.leader).collect();
        self.dice.pick(&followers).cloned()
    }

    /// A newcomer, the leader or a follower, which no longer counts as healthy afterwards.
    fn victim(&mut self) -> Name {
        let newcomer = self.dice.pick(&self.newcomers).filter(|_| self.dice.percent(55));
        let follower = self.follower().filter(|_| self.dice.percent(70));
        let victim = newcomer.or(follower).unwrap_or_else(|| self.leader.clone());
        self.healthy.retain(|it| *it != victim);
        self.newcomers.retain(|it| *it != victim);
        victim
    }

    fn faults(&mut self, outage: u64) {
        let twice = self.healthy.len() > 2 && self.dice.percent(8 * self.healthy.len() as u64 - 14);
        (0..=u8::from(twice)).for_each(|_| self.fault());
        // Looking takes seconds, which would carry a short wait past the window that it tests.
        let lost_leader = !self.healthy.contains(&self.leader);
        if lost_leader || outage > 5 {
            self.observe_writes(10);
        }
        if lost_leader {
            self.settle_leader();
        }
        self.wait(outage);
    }

    fn fault(&mut self) {
        use Fault::{Cut, Freeze, Isolate, PowerOff, Stop};
        let kind =
            self.dice.weighted([(6, PowerOff), (3, Stop), (2, Freeze), (4, Isolate), (3, Cut)]);
        let victim = self.victim();
        let who = || victim.clone().into();
        let peer = self.dice.pick(&self.healthy);
        let (fault, repair) = match (kind, peer) {
            (Stop, _) => (Action::Stop(who()), Action::Start(who())),
            (Freeze, _) => (Action::Freeze(who()), Action::Thaw(who())),
            (Isolate, Some(_)) => (Action::Isolate(who()), Action::Heal(None)),
            (Cut, Some(peer)) => {
                (Action::Cut { from: who(), to: peer.into(), one_way: false }, Action::Heal(None))
            }
            (PowerOff, _) | (Isolate | Cut, None) => {
                (Action::PowerOff(who()), Action::PowerOn(who()))
            }
        };
        self.act(fault);
        self.faulty.push((victim, repair));
    }

    fn repair(&mut self, outage: u64) {
        for (member, repair) in std::mem::take(&mut self.faulty) {
            let repair = Move::Act(repair);
            if self.moves.last() != Some(&repair) {
                self.moves.push(repair);
            }
            self.newcomers.push(member);
        }
        // The backoff doubles, so a member can stay away for as long again.
        self.observe_writes(outage + 2 * USUAL_HORIZON);
        self.moves.push(Move::ObserveMembership);
        self.settle_leader();
    }

    fn change(&mut self) {
        let can_remove = self.healthy.len() + self.newcomers.len() > 1;
        let change = self.dice.weighted([
            (4, Change::Add(Joining::Voter)),
            (4, Change::Add(Joining::Learner)),
            (2, Change::Add(Joining::AsPreset)),
            (if self.learner.is_some() { 22 } else { 0 }, Change::Promote),
            (if can_remove { 5 } else { 0 }, Change::RemoveHealthy),
            (if self.faulty.is_empty() { 0 } else { 4 }, Change::RemoveFaulty),
        ]);
        let follower = self.follower().filter(|_| self.dice.percent(40));
        let via = Some(follower.unwrap_or_else(|| self.leader.clone()).into());
        let action = match change {
            Change::Add(joining) => {
                let (name, site, broken) = self.newcomer(joining);
                Some(Action::Add { joining, name, site, broken, via })
            }
            Change::Promote => self.learner.take().map(|name| Action::Promote { name, via }),
            Change::RemoveHealthy => Some(Action::Remove { who: self.victim().into(), via }),
            Change::RemoveFaulty => {
                let member = self.dice.pick(&self.faulty);
                member.map(|(name, _)| Action::Remove { who: name.into(), via })
            }
        };
        self.moves.extend(action.map(Move::Act));
        self.observe_writes(USUAL_HORIZON);
        self.moves.push(Move::ObserveMembership);
        if !self.healthy.contains(&self.leader) {
            self.settle_leader();
        }
    }

    /// Its name, its site, and whether it fails to start.
    fn newcomer(&mut self, joining: Joining) -> (Name, Name, bool) {
        self.added += 1;
        let name = Name::from(format!("n{}", self.added).as_str());
        let site = self.dice.pick(&self.sites).expect("every layout has a site");
        let broken = self.dice.percent(30);
        if broken {
            self.faulty.push((name.clone(), Action::Start(name.clone().into())));
        } else {
            self.newcomers.push(name.clone());
        }
        if joining == Joining::Learner {
            self.learner.get_or_insert_with(|| name.clone());
        }
        (name, site, broken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_depends_on_its_number_alone() {
        assert_eq!(outline(u64::MAX).moves, outline(u64::MAX).moves);
        assert_ne!(outline(7).moves, outline(8).moves);
    }

    #[test]
    fn a_hundred_outlines_hold_every_fault_and_change_and_little_waiting() {
        let moves: Vec<_> = (0..100).flat_map(|number| outline(number).moves).collect();
        let (mut lines, mut waited) = (String::new(), Duration::ZERO);
        for each in moves {
            match each {
                Move::Act(action) => lines += &format!("\n{action}"),
                Move::Wait(time) => waited += time,
                _ => {}
            }
        }
        let verbs = "power-off,power-on,stop,start,freeze,thaw,isolate,cut,heal,add voter,\
                     add learner,add member,promote,remove";
        for verb in verbs.split(',') {
            assert!(lines.matches(&format!("\n{verb}")).count() >= 5, "few of `{verb}`");
        }
        assert!(waited < Duration::from_secs(100 * 35), "{waited:?}");
    }
}
