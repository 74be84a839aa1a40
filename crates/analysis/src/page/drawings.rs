//! The data of the timeline and the traffic matrix, as `web/run.js` reads it.
//!
//! Long lists are flat arrays of small integers, which are short as text and quick to parse. Their
//! times count ticks.

use enum_map::{Enum, EnumMap};
use mpirage_base::Seconds;
use mpirage_mpi::Purpose;
use serde::Serialize;

use crate::Explanation;
use crate::path::{Part, thinned};
use crate::split::State;
use crate::timeline::{Flight, Log, Record, Span};

const LEGS_SHOWN: usize = 16_000;
/// A share of a cell is one of the 33 characters from here on, none of which needs escaping.
const NO_SHARE: u8 = b']';
const SHARE_STEPS: f64 = 32.0;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Drawings {
    ranks: usize,
    duration: Seconds,
    tick: Seconds,
    /// The label and the class of each.
    states: Vec<(&'static str, usize)>,
    parts: Vec<&'static str>,
    places: Vec<String>,
    spans: Packed,
    flights: Packed,
    path: Vec<i64>,
    is_path_thinned: bool,
    overview: Option<Grid>,
    matrix: Matrix,
}

#[derive(Serialize)]
struct Packed {
    numbers: Vec<i64>,
    /// The blocks of ranks that it is limited to.
    ranks: Option<Vec<(usize, usize)>>,
    window: (Seconds, Seconds),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Grid {
    ranks_per_row: u32,
    width: Seconds,
    shares: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Matrix {
    side: u32,
    ranks_per_cell: u32,
    /// For each cell with traffic: its distance from the one before, its messages and its bytes.
    numbers: Vec<u64>,
}

/// Ticks per second: at least one a nanosecond, as long as dates stay exact in JavaScript.
#[derive(Clone, Copy)]
struct Clock(f64);

impl Clock {
    fn new(duration: Seconds) -> Self {
        let magnitude = duration.0.max(1e-9).log10().ceil();
        Self(10_f64.powf((7.0 - magnitude).max(9.0).min(15.0 - magnitude)))
    }

    fn ticks(self, time: Seconds) -> i64 {
        (time.0 * self.0 + 0.5) as i64
    }
}

impl Drawings {
    pub fn new(run: &mut Explanation) -> Self {
        let (clock, duration) = (Clock::new(run.duration), run.duration);
        let overview = run.timeline.overview.as_mut().map(|overview| {
            let letter = |share: f64| NO_SHARE + (share * SHARE_STEPS + 0.5).min(SHARE_STEPS) as u8;
            let shares = overview.shares(duration).map(letter).map(char::from).collect();
            Grid { ranks_per_row: overview.ranks_per_row, width: overview.width, shares }
        });
        Self {
            ranks: run.ranks(),
            duration,
            tick: Seconds(clock.0.recip()),
            states: EnumMap::from_fn(|state: State| (state.label(), state.class().into_usize()))
                .into_values()
                .collect(),
            parts: EnumMap::from_fn(Part::label).into_values().collect(),
            places: run.places.places.iter().map(|(name, _)| name.to_string()).collect(),
            spans: spans(run, clock),
            flights: flights(run, clock),
            path: path(run, clock),
            is_path_thinned: run.is_thinned || run.path.len() > LEGS_SHOWN,
            overview,
            matrix: matrix(run),
        }
    }
}

fn pack<R: Record, const N: usize>(
    log: &Log<R>,
    end: Seconds,
    numbers: impl FnMut(&R) -> [i64; N],
) -> Packed {
    Packed {
        numbers: log.records.iter().flat_map(numbers).collect(),
        ranks: log.kept_ranks(),
        window: (log.window.start, log.window.end.min(end)),
    }
}

fn spans(run: &Explanation, clock: Clock) -> Packed {
    let mut ends = vec![0; run.ranks()];
    pack(&run.timeline.spans, run.duration, |&Span { start, end, rank, place, state, peer }| {
        let (start, end) = (clock.ticks(start), clock.ticks(end));
        let gap = start - std::mem::replace(&mut ends[rank.index()], end);
        let (rank, place) = (i64::from(rank.0), run.places.index(place) as i64);
        [rank, gap, end - start, state.into_usize() as i64, place, i64::from(peer.0) - rank]
    })
}

fn flights(run: &Explanation, clock: Clock) -> Packed {
    let mut last = 0;
    pack(&run.timeline.flights, run.duration, |flight: &Flight| {
        let [sent, departed, arrived, latency, bandwidth] =
            [flight.sent, flight.departed, flight.arrived, flight.latency, flight.bandwidth]
                .map(|time| clock.ticks(time));
        let tag = match flight.purpose {
            Purpose::PointToPoint(tag) => tag.0.into(),
            Purpose::Internal => -1,
            Purpose::Access => -2,
        };
        let (gap, size) = (arrived - std::mem::replace(&mut last, arrived), flight.size.0);
        let (from, to, size) =
            (flight.from.0.into(), flight.to.0.into(), size.try_into().unwrap_or(i64::MAX));
        [gap, arrived - departed, departed - sent, latency, bandwidth, from, to, size, tag]
    })
}

fn path(run: &Explanation, clock: Clock) -> Vec<i64> {
    let (mut numbers, mut last) = (Vec::new(), 0);
    for leg in thinned(&run.path, LEGS_SHOWN) {
        let (end, place) = (clock.ticks(leg.end), run.places.index(leg.place) as i64);
        let [rank, from, to] = [leg.rank, leg.route.0, leg.route.1].map(|rank| rank.0.into());
        numbers.extend([end - std::mem::replace(&mut last, end), rank, from, to, place]);
        numbers.extend(leg.parts.values().map(|&time| clock.ticks(time)));
    }
    numbers
}

fn matrix(run: &Explanation) -> Matrix {
    let (traffic, mut last) = (&run.traffic, 0);
    let used = (0..).zip(&traffic.matrix).filter(|(_, volume)| volume.messages > 0);
    let numbers = used.flat_map(|(index, volume)| {
        [index - std::mem::replace(&mut last, index), volume.messages, volume.bytes.0]
    });
    Matrix {
        side: traffic.side,
        ranks_per_cell: traffic.ranks_per_cell,
        numbers: numbers.collect(),
    }
}
