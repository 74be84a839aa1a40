//! What the analysis adds to the summary file.

use enum_map::EnumMap;
use mpirage_base::Seconds;
use serde::Serialize;

use crate::blame::culprits;
use crate::explanation::Efficiency;
use crate::path::{Cost, Part, Parts, network};
use crate::split::Split;
use crate::{Explanation, Finding};

/// The length of each list.
const LISTED: usize = 20;

#[derive(Serialize)]
pub struct Figures {
    pub findings: Vec<Finding>,
    critical_path: CriticalPath,
    critical_path_parts: Parts,
    /// The simulated time without each cost.
    time_without: EnumMap<Cost, Seconds>,
    efficiency: Efficiency,
    mean_rank: Split,
    wait_causes: Vec<WaitCause>,
    hot_links: Vec<HotLink>,
}

#[derive(Serialize)]
struct CriticalPath {
    compute: Seconds,
    network: Seconds,
    other: Seconds,
}

#[derive(Serialize)]
struct WaitCause {
    rank: usize,
    seconds: Seconds,
    burst: Option<WorstBurst>,
}

#[derive(Serialize)]
struct WorstBurst {
    start: Seconds,
    duration: Seconds,
    before: String,
}

#[derive(Serialize)]
struct HotLink {
    link: String,
    utilisation: f64,
    critical_seconds: Seconds,
}

impl Explanation {
    pub fn figures(&self) -> Figures {
        let parts = self.parts;
        let cause = |rank: usize| WaitCause {
            rank,
            seconds: self.guilts[rank].caused,
            burst: self.guilts[rank].worst.map(|(burst, _)| WorstBurst {
                start: burst.start,
                duration: burst.duration,
                before: self.places.name(burst.place).to_string(),
            }),
        };
        let hot_links = self.links.iter().take(LISTED).map(|link| HotLink {
            link: link.name.clone(),
            utilisation: link.utilisation,
            critical_seconds: link.critical,
        });
        Figures {
            findings: self.findings(),
            critical_path: CriticalPath {
                compute: parts[Part::Compute],
                network: network(&parts),
                other: parts[Part::Overhead] + parts[Part::Storage] + parts[Part::Sleep],
            },
            critical_path_parts: parts,
            time_without: EnumMap::from_fn(|cost| self.time_without(cost)),
            efficiency: self.ladder().efficiency(),
            mean_rank: self.total_split().map(|_, total| self.per_rank(total)),
            wait_causes: culprits(&self.guilts, LISTED).into_iter().map(cause).collect(),
            hot_links: hot_links.collect(),
        }
    }
}
