//! The few sentences that a report opens with.
//!
//! A run's time is the mean rank's useful time plus three losses: imbalance, serialisation and
//! communication. The largest names the limit, and each that matters gets a finding.

use mpirage_base::Seconds;
use serde::Serialize;

use crate::Explanation;
use crate::blame::culprits;
use crate::explanation::Ladder;
use crate::links::LinkUse;
use crate::path::{Cost, Part};
use crate::split::{Class, State, by_class, largest, share};

/// A smaller share of the run is not worth a sentence.
const NOTABLE: f64 = 0.02;
/// Above this parallel efficiency, only faster compute is worth much.
const EFFICIENT: f64 = 0.85;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// One lower-case word. The first finding's is `limit`.
    pub topic: &'static str,
    /// What fixing it could take off the run's time.
    pub gain: Option<Seconds>,
    pub text: String,
}

pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        value if value > 0.0 && value < 0.05 => "<0.1%".into(),
        value if value > 0.0 && value < 9.95 || (99.5..99.95).contains(&value) => {
            format!("{value:.1}%")
        }
        value => format!("{value:.0}%"),
    }
}

impl Explanation {
    pub(crate) fn findings(&self) -> Vec<Finding> {
        let ladder = self.ladder();
        let fixes = [
            self.imbalance(&ladder),
            self.serialisation(&ladder),
            self.network(),
            self.own_cost(
                "overhead",
                Cost::Overhead,
                "The MPI library's own costs, polls included,",
            ),
            self.own_cost("files", Cost::Storage, "Reading and writing files"),
        ];
        let mut fixes: Vec<_> = fixes.into_iter().flatten().collect();
        fixes.sort_by(|a, b| b.gain.unwrap_or_default().0.total_cmp(&a.gain.unwrap_or_default().0));
        let is_efficient = ladder.efficiency().parallel >= EFFICIENT;
        let limit = self.limit(&ladder, fixes.first().filter(|_| !is_efficient));
        let limit = Finding { topic: "limit", gain: None, text: limit };
        let (first, last) =
            if is_efficient { (self.compute(), None) } else { (None, self.compute()) };
        [limit].into_iter().chain(first).chain(fixes).chain(self.waiting()).chain(last).collect()
    }

    fn is_notable(&self, time: Seconds) -> bool {
        share(time, self.duration) >= NOTABLE
    }

    /// Such as `3.2 ms (41%)`.
    fn amount(&self, time: Seconds) -> String {
        format!("{time} ({})", percent(share(time, self.duration)))
    }

    fn limit(&self, ladder: &Ladder, worst: Option<&Finding>) -> String {
        if self.duration == Seconds::ZERO {
            return "This run takes no simulated time.".into();
        }
        let total = self.total_split();
        let [latency, bandwidth, contention] =
            [Part::Latency, Part::Bandwidth, Part::Contention].map(|part| self.parts[part]);
        let limit = match worst.map(|finding| finding.topic) {
            Some("imbalance") => "Load imbalance",
            Some("serial") => "Serialisation",
            Some("network") if latency >= bandwidth + contention => "Network latency",
            Some("network") if bandwidth >= contention => "Network bandwidth",
            Some("network") => "Contention in the network",
            Some("overhead") => "MPI overhead",
            Some(_) => "File access",
            None if total[State::Sleep] > total[State::Compute] => "Sleeping",
            None if ladder.efficiency().parallel >= 0.5 => "Computation",
            None => "Communication",
        };
        let computing = percent(share(self.per_rank(total[State::Compute]), self.duration));
        let is_minor = worst.is_some() && ladder.efficiency().parallel > 0.6;
        let verdict = if is_minor { "is the main loss in" } else { "limits" };
        format!("{limit} {verdict} this run: the mean rank computes for {computing} of it.")
    }

    fn fix(
        &self,
        topic: &'static str,
        gain: Seconds,
        text: impl FnOnce() -> String,
    ) -> Option<Finding> {
        self.is_notable(gain).then(|| Finding { topic, gain: Some(gain), text: text() })
    }

    fn imbalance(&self, ladder: &Ladder) -> Option<Finding> {
        let Ladder { mean_useful, most_useful, busiest_rank, .. } = *ladder;
        let gain = most_useful - mean_useful;
        self.fix("imbalance", gain, || {
            format!(
                "Rank {busiest_rank} works for {most_useful}, and the mean rank for {mean_useful}. \
                 Even shares would gain about {}.",
                self.amount(gain)
            )
        })
    }

    fn serialisation(&self, ladder: &Ladder) -> Option<Finding> {
        let Ladder { most_useful, ideal, .. } = *ladder;
        let gain = ideal - most_useful;
        self.fix("serial", gain, || {
            let ranks = self.critical.iter().filter(|time| **time > Seconds::ZERO).count();
            format!(
                "Ranks take turns: the critical path computes on {ranks} of them, one after another. \
                 Working side by side would gain up to {}.",
                self.amount(gain)
            )
        })
    }

    fn network(&self) -> Option<Finding> {
        let gain = self.gains[Cost::Network];
        self.fix("network", gain, || {
            let whole = format!("An instant network would gain {}.", self.amount(gain));
            let sentences = [Some(whole), self.network_costs(), self.bottleneck()];
            sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
        })
    }

    fn network_costs(&self) -> Option<String> {
        let mut gains = [
            (self.gains[Cost::Bandwidth], "Unlimited bandwidth"),
            (self.gains[Cost::Latency], "Zero latency"),
            (self.gains[Cost::Contention], "Removing contention"),
        ];
        gains.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
        let notable = gains.into_iter().filter(|&(gain, _)| self.is_notable(gain));
        let mut each = notable.map(|(gain, fix)| (fix, percent(share(gain, self.duration))));
        let (fix, gain) = each.next()?;
        let others: String =
            each.map(|(fix, gain)| format!(", {} {gain}", fix.to_lowercase())).collect();
        Some(format!("{fix} alone would gain {gain}{others}."))
    }

    fn bottleneck(&self) -> Option<String> {
        let worst = largest(self.links.len(), 1, |index| self.links[index].critical.0).pop()?;
        let LinkUse { name, bandwidth, critical, .. } = &self.links[worst];
        let limited = self.parts[Part::Bandwidth] + self.parts[Part::Contention];
        (self.is_notable(*critical) && *critical > limited * 0.25).then(|| {
            format!(
                "Link {name} ({bandwidth}) is the bottleneck for {critical} of the critical path."
            )
        })
    }

    fn own_cost(&self, topic: &'static str, cost: Cost, subject: &str) -> Option<Finding> {
        let gain = self.gains[cost];
        self.fix(topic, gain, || format!("{subject} add {} to the run.", self.amount(gain)))
    }

    fn compute(&self) -> Option<Finding> {
        let gain = self.gains[Cost::Compute];
        self.fix("compute", gain, || {
            let text = format!("Faster cores or code could gain at most {}", self.amount(gain));
            let places = &self.places.places;
            let computed = |index: usize| places[index].1.split[State::Compute];
            let total = self.total_split()[State::Compute];
            match largest(places.len(), 1, |index| computed(index).0).pop() {
                Some(index) if places[index].0.source.is_some() => format!(
                    "{text}; {} of all compute comes just before {}.",
                    percent(share(computed(index), total)),
                    places[index].0
                ),
                _ => text + ".",
            }
        })
    }

    fn waiting(&self) -> Option<Finding> {
        let total = self.total_split();
        let waiting = by_class(&total)[Class::Waiting];
        let kinds = total.iter().filter(|(state, _)| state.class() == Class::Waiting);
        let (kind, _) = kinds.max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
        let mean = Some(self.per_rank(waiting)).filter(|&mean| self.is_notable(mean))?;
        let text = format!(
            "The mean rank is idle for {}, mostly {}.{}",
            self.amount(mean),
            kind.label(),
            self.root_of(waiting).unwrap_or_default()
        );
        Some(Finding { topic: "waiting", gain: None, text })
    }

    fn root_of(&self, waiting: Seconds) -> Option<String> {
        if self.held_by_network > waiting * 0.5 {
            let held = percent(share(self.held_by_network, waiting));
            return Some(format!(" Transfers that hold other ranks up cause {held} of that."));
        }
        let rank = culprits(&self.guilts, 1).pop()?;
        let guilt = self.guilts[rank];
        let caused = share(guilt.caused, waiting);
        if caused < 0.1 {
            return Some(format!(" No rank causes more than {} of that.", percent(caused)));
        }
        let place = guilt.worst.map(|(burst, _)| self.places.name(burst.place));
        let place =
            place.map(|name| format!(", by what it does before {name}")).unwrap_or_default();
        Some(format!(" Rank {rank} causes {} of that{place}.", percent(caused)))
    }
}
