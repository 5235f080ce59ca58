//! The metric `lost-writes`

mod audit;
mod disks;
mod ledger;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use quorumlab_model::Name;
use quorumlab_model::event::ClusterId;
use quorumlab_model::request::Answer;

use self::audit::{Audit, Writes};
use self::disks::Disks;
use self::ledger::Ledger;
use super::fold::{Fold, Probe, Progress, Ruling};
use super::lineage::Lineage;
use crate::engine::{Found, ReadBack};
use crate::observed::{News, Observed};
use crate::outcome::Measure;
use crate::words::{counted, listed};

/// The acknowledged writes that a serving cluster lacks, or that no remaining disk holds.
#[derive(Default)]
pub struct LostWrites {
    ledger: Ledger,
    lineage: Lineage,
    disks: Disks,
    writes: Writes,
    audit: Option<Audit>,
}

/// For each member with a disk, up to which position it holds what one cluster wrote.
type Holdings<'m> = BTreeMap<&'m Name, Option<u64>>;

impl LostWrites {
    fn held(&self, origin: ClusterId, cluster: ClusterId, prefix: u64) -> Option<u64> {
        Some(self.lineage.kept(origin, cluster)?.min(prefix))
    }

    fn on_disks(&self, origin: ClusterId) -> Holdings<'_> {
        let prefixes = self.disks.prefixes();
        prefixes.map(|(name, cluster, prefix)| (name, self.held(origin, cluster, prefix))).collect()
    }

    fn as_read_back<'m>(
        &self,
        origin: ClusterId,
        audit: &'m Audit,
        seen: &Observed,
    ) -> Holdings<'m> {
        let held = |ReadBack { member, found }: &ReadBack| match found {
            Found::Each(returned) => audit.unbroken_prefix(origin, returned),
            Found::LastSeenAt(prefix) => {
                self.held(origin, seen.cluster.member(member)?.cluster, *prefix)
            }
        };
        audit.found.iter().flatten().map(|it| (&it.member, held(it))).collect()
    }
}

/// `serving` has the running voters of each cluster that serves.
fn count<'m>(
    ledger: &Ledger,
    serving: &BTreeMap<ClusterId, Vec<Name>>,
    holdings: impl Fn(ClusterId) -> Holdings<'m>,
) -> Ruling {
    let (mut acknowledged, mut lost, mut on_no_disk) = (0, 0, 0);
    let (mut lacking, mut disks) = (BTreeSet::new(), BTreeSet::new());
    for origin in ledger.clusters() {
        let holdings = holdings(origin);
        let anywhere = ledger.count_after(origin, holdings.values().copied().max().flatten());
        let mut worst = anywhere;
        for voters in serving.values() {
            let held = voters.iter().filter_map(|voter| *holdings.get(voter)?).max();
            let missing = ledger.count_after(origin, held);
            worst = worst.max(missing);
            lacking.extend(
                (missing > anywhere).then(|| format!("the cluster served by {}", listed(voters))),
            );
        }
        acknowledged += ledger.count_after(origin, None);
        (lost, on_no_disk) = (lost + worst, on_no_disk + anywhere);
        disks.extend(holdings.into_iter().filter(|(_, held)| held.is_some()).map(|(name, _)| name));
    }
    let writes = counted(acknowledged, "write");
    let evidence = if acknowledged == 0 {
        "no write was acknowledged".to_owned()
    } else if lost == 0 {
        format!("{writes} acknowledged, all found among {}", listed(disks))
    } else if lost == on_no_disk {
        format!("{writes} acknowledged, {lost} on no remaining disk")
    } else {
        format!(
            "{writes} acknowledged, {lost} missing from {}",
            Vec::from_iter(lacking).join(" or ")
        )
    };
    Ruling::measured(Measure::Count(lost), evidence)
}

impl Fold for LostWrites {
    fn observe(&mut self, news: &News, seen: &Observed) {
        self.lineage.observe(news.kind);
        if let Some((_, &Answer::Written { cluster, position, changed: true })) = news.answered() {
            self.ledger.acknowledge(cluster, position);
        }
        if seen.capabilities.storage {
            self.disks.observe(news.kind);
        } else {
            self.writes.observe(news.kind);
            self.audit.iter_mut().for_each(|audit| audit.observe(news));
        }
    }

    fn reach(&mut self, seen: &Observed) {
        let needs_audit = !seen.capabilities.storage && self.ledger.clusters().next().is_some();
        self.audit = needs_audit.then(|| Audit::begin(&self.ledger, &self.writes, seen));
    }

    fn probes(&self, seen: &Observed) -> Option<Vec<Probe>> {
        Some(self.audit.as_ref()?.reads(seen))
    }

    fn read_back(&mut self, found: Vec<ReadBack>) {
        if let Some(audit) = &mut self.audit {
            audit.found = Some(found);
        }
    }

    fn progress(&mut self, seen: &Observed) -> Progress {
        let mut serving = seen.cluster.serving();
        if let Some(audit) = self.audit.take_if(|audit| audit.found.is_some()) {
            serving.retain(|cluster, _| audit.serving.contains(cluster));
            return count(&audit.ledger, &serving, |origin| {
                self.as_read_back(origin, &audit, seen)
            })
            .into();
        }
        match &self.audit {
            Some(audit) if audit.reads(seen).is_empty() => Progress::ReadBack(audit.writes()),
            Some(audit) => Progress::Watching(audit.gives_up),
            None => count(&self.ledger, &serving, |origin| self.on_disks(origin)).into(),
        }
    }
}
