//! The report's tables, as `web/tables.js` reads them.

use std::collections::BTreeMap;

use mpirage_base::Seconds;
use serde::Serialize;

use crate::Explanation;
use crate::blame::culprits;
use crate::findings::percent;
use crate::links::LinkUse;
use crate::places::{Name, Tally};
use crate::split::{Class, Split, by_class, largest, share};
use crate::traffic::SizeClass;

const MOST_RANKS: usize = 16_384;
const MOST_CAUSES: usize = 200;
/// As a share of the worst.
const LEAST_CAUSE: f64 = 0.005;
const MOST_SITES: usize = 2_000;

#[derive(Serialize)]
pub struct Tables {
    causes: Table,
    sizes: Table,
    links: Table,
    calls: Table,
    sites: Table,
    ranks: Table,
}

#[derive(Serialize)]
struct Table {
    columns: Vec<(&'static str, Unit)>,
    rows: Vec<Vec<Cell>>,
    /// Said under the table, or in its place if it has no rows.
    note: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Text,
    Rank,
    Count,
    Seconds,
    Bytes,
    Bandwidth,
    Share,
    /// The number of bits in a size.
    Size,
    /// A time of each class. The page adds a column for each.
    Split,
    /// Percentages over time.
    History,
    /// A rank, a start and a duration.
    Burst,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Cell {
    Text(String),
    Whole(u64),
    Real(f64),
    Percentages(Vec<u8>),
    Reals(Vec<f64>),
    Empty,
}

/// Keeps the digits that the page shows, and one to sort by.
fn rounded(value: f64) -> f64 {
    let scale = 10_f64.powi(4 - value.log10().floor().max(-18.0) as i32);
    (value * scale).round() / scale
}

fn real(value: f64) -> Cell {
    if value > 0.0 { Cell::Real(rounded(value)) } else { Cell::Whole(0) }
}

fn whole(value: usize) -> Cell {
    Cell::Whole(value as u64)
}

fn split(split: &Split, ranks: usize) -> Cell {
    Cell::Reals(by_class(split).values().map(|time| rounded(time.0 / ranks as f64)).collect())
}

fn first_of(shown: usize, all: usize, which: &str) -> String {
    if shown < all { format!(" Of {all}, these are the {shown} {which}.") } else { String::new() }
}

impl Tables {
    pub fn new(run: &Explanation) -> Self {
        Self {
            causes: causes(run),
            sizes: sizes(run),
            links: links(run),
            calls: calls(run),
            sites: sites(run),
            ranks: ranks(run),
        }
    }
}

fn causes(run: &Explanation) -> Table {
    let waiting = by_class(&run.total_split())[Class::Waiting];
    let row = |rank: usize| {
        let (guilt, burst) = (run.guilts[rank], run.guilts[rank].worst.map(|(burst, _)| burst));
        vec![
            whole(rank),
            real(guilt.caused.0),
            real(share(guilt.caused, waiting)),
            burst.map_or(Cell::Empty, |burst| {
                Cell::Reals(vec![rank as f64, burst.start.0, burst.duration.0])
            }),
            burst.map_or(Cell::Empty, |burst| Cell::Text(run.places.name(burst.place).to_string())),
        ]
    };
    let listed = culprits(&run.guilts, MOST_CAUSES);
    let worst = listed.first().map_or(Seconds::ZERO, |&rank| run.guilts[rank].caused);
    let matters = |&rank: &usize| run.guilts[rank].caused >= worst * LEAST_CAUSE;
    let by_ranks: Seconds = run.guilts.iter().map(|guilt| guilt.caused).sum();
    let untraced = waiting - by_ranks - run.held_by_network;
    let roots = [
        (by_ranks, "compute"),
        (run.held_by_network, "transfers and MPI overhead"),
        (untraced, "nothing that could be traced"),
    ];
    let roots = roots.into_iter().filter(|&(time, _)| share(time, waiting) >= 0.0005);
    let roots: Vec<_> =
        roots.map(|(time, root)| format!("{} to {root}", percent(share(time, waiting)))).collect();
    Table {
        columns: vec![
            ("Rank", Unit::Rank),
            ("Waiting caused", Unit::Seconds),
            ("Of all waiting", Unit::Share),
            ("Worst burst", Unit::Burst),
            ("Just before", Unit::Text),
        ],
        rows: listed.into_iter().filter(matters).map(row).collect(),
        note: match roots.is_empty() {
            true => "No rank waits for another.".into(),
            false => format!(
                "The ranks wait for {waiting} in all, which goes back {}.",
                roots.join(", ")
            ),
        },
    }
}

fn sizes(run: &Explanation) -> Table {
    let all: f64 = run.traffic.sizes.iter().map(|class| class.volume.bytes.0 as f64).sum();
    let row = |(bits, class): (usize, &SizeClass)| {
        vec![
            whole(bits),
            Cell::Whole(class.volume.messages),
            Cell::Whole(class.volume.bytes.0),
            real(class.volume.bytes.0 as f64 / all),
            real(class.flight.0 / class.arrived.max(1) as f64),
            real(share(class.contention, class.flight)),
        ]
    };
    let used = run.traffic.sizes.iter().enumerate().filter(|(_, class)| class.volume.messages > 0);
    let rows: Vec<_> = used.map(row).collect();
    Table {
        columns: vec![
            ("Size", Unit::Size),
            ("Messages", Unit::Count),
            ("Bytes", Unit::Bytes),
            ("Of all bytes", Unit::Share),
            ("Mean flight", Unit::Seconds),
            ("Due to contention", Unit::Share),
        ],
        note: if rows.is_empty() {
            "No message is sent."
        } else {
            "The messages inside collectives count too."
        }
        .into(),
        rows,
    }
}

fn links(run: &Explanation) -> Table {
    let row = |link: &LinkUse| {
        vec![
            Cell::Text(link.name.clone()),
            real(link.bandwidth.0),
            real(link.utilisation),
            Cell::Percentages(
                link.history.iter().map(|usage| (usage * 100.0).ceil() as u8).collect(),
            ),
            real(link.critical.0),
        ]
    };
    let shown =
        first_of(run.links.len(), run.links_used, "that are busiest or hold the run up most");
    Table {
        columns: vec![
            ("Link", Unit::Text),
            ("Bandwidth", Unit::Bandwidth),
            ("Mean use", Unit::Share),
            ("Use over the run, from 0 to 100%", Unit::History),
            ("Bottleneck of the critical path for", Unit::Seconds),
        ],
        rows: run.links.iter().map(row).collect(),
        note: if run.links.is_empty() { "No link carries anything.".into() } else { shown },
    }
}

/// The costliest first.
fn places(run: &Explanation, places: &[(Name, Tally)], with_sites: bool) -> Table {
    let time = |index: usize| places[index].1.split.values().map(|time| time.0).sum::<f64>();
    let row = |index: usize| {
        let (name, tally) = &places[index];
        let site = with_sites.then(|| name.site().map_or(Cell::Empty, Cell::Text));
        let figures = [
            Cell::Whole(tally.calls),
            split(&tally.split, run.ranks()),
            real(tally.critical.0),
            real(tally.caused.0),
        ];
        [Cell::Text(name.function.into())].into_iter().chain(site).chain(figures).collect()
    };
    let order = largest(places.len(), MOST_SITES, |index| time(index) + f64::MIN_POSITIVE);
    let figures = [
        ("Calls", Unit::Count),
        ("Time of the mean rank", Unit::Split),
        ("On the critical path", Unit::Seconds),
        ("Waiting caused", Unit::Seconds),
    ];
    let site = with_sites.then_some(("Site", Unit::Text));
    Table {
        columns: [("Call", Unit::Text)].into_iter().chain(site).chain(figures).collect(),
        note: format!(
            "Compute is that which comes just before the call.{}",
            first_of(order.len(), places.len(), "costliest")
        ),
        rows: order.into_iter().map(row).collect(),
    }
}

fn calls(run: &Explanation) -> Table {
    let mut functions = BTreeMap::<_, Tally>::new();
    for (name, tally) in &run.places.places {
        functions.entry(name.function).or_default().add(tally);
    }
    let unplaced = |(function, tally)| (Name { function, source: None }, tally);
    places(run, &functions.into_iter().map(unplaced).collect::<Vec<_>>(), false)
}

fn sites(run: &Explanation) -> Table {
    if run.places.places.iter().any(|(name, _)| name.source.is_some()) {
        return places(run, &run.places.places, true);
    }
    Table { note: "This trace names no call sites.".into(), ..places(run, &[], true) }
}

fn ranks(run: &Explanation) -> Table {
    let row = |rank: usize| {
        vec![
            whole(rank),
            Cell::Text(run.world.platform().host_name(run.world.hosts()[rank])),
            split(&run.splits[rank], 1),
            real(run.critical[rank].0),
            real(run.guilts[rank].caused.0),
        ]
    };
    let listed = listed_ranks(run);
    Table {
        columns: vec![
            ("Rank", Unit::Rank),
            ("Host", Unit::Text),
            ("Time", Unit::Split),
            ("Compute on the critical path", Unit::Seconds),
            ("Waiting caused", Unit::Seconds),
        ],
        note: first_of(listed.len(), run.ranks(), "that compute, transfer, wait or cause the most"),
        rows: listed.into_iter().map(row).collect(),
    }
}

fn listed_ranks(run: &Explanation) -> Vec<usize> {
    if run.ranks() <= MOST_RANKS {
        return (0..run.ranks()).collect();
    }
    let mut listed = culprits(&run.guilts, MOST_RANKS / 4);
    for class in [Class::Compute, Class::Transfer, Class::Waiting] {
        listed.extend(largest(run.ranks(), MOST_RANKS / 4, |rank| {
            by_class(&run.splits[rank])[class].0
        }));
    }
    listed.sort_unstable();
    listed.dedup();
    listed
}
