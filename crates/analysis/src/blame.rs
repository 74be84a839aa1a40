//! Traces each wait back to the compute burst at its root.
//!
//! When one rank waits for another, the two are compared since they were last in step: since one
//! waited for the other, or all ranks met in a collective. The late one has computed more, waited
//! more itself, or spent longer on transfers, and the wait is shared among those three. The share
//! of its own waiting is passed on to whatever caused that, and so on.
//!
//! Invariant: no second of waiting is charged twice. What would pass to a wait too old to be
//! remembered is charged to nobody.

use std::collections::VecDeque;
use std::iter::successors;

use mpirage_base::Seconds;
use mpirage_mpi::WorldRank;
use rustc_hash::FxHashMap;

use crate::places::{PlaceId, Places};
use crate::split::{largest, share};

/// For each rank, on average.
const REMEMBERED_WAITS: usize = 64;
const REMEMBERED_PAIRS: usize = 32;
const REMEMBERED_BURSTS: usize = 8;
/// Blame is passed to no more of a rank's waits at once.
const PASSED_TO: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct Burst {
    pub start: Seconds,
    pub duration: Seconds,
    pub place: PlaceId,
}

/// What a rank has done since all ranks last met.
#[derive(Clone, Copy, Debug, Default)]
struct Effort {
    work: Seconds,
    waiting: Seconds,
}

/// Counts from 1; the default is none.
#[derive(Clone, Copy, Debug, Default)]
struct WaitId(u64);

/// A rank as it enters a call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub date: Seconds,
    pub rank: WorldRank,
    effort: Effort,
    last_wait: WaitId,
}

struct Wait {
    length: Seconds,
    /// The same rank's wait before it.
    previous: WaitId,
    /// The waiting that it has yet to account for: its own, and that which it caused.
    load: Seconds,
    culprit: WorldRank,
    burst: Option<Burst>,
    /// The shares of the culprit's compute and of its waiting. The rest is the network's.
    computed: f64,
    passed: f64,
    /// The culprit's last wait, and how much of its waiting up to that one is to blame.
    passed_to: (WaitId, Seconds),
}

#[derive(Clone, Default)]
struct History {
    effort: Effort,
    last_wait: WaitId,
    met_at: Seconds,
    bursts: [Burst; REMEMBERED_BURSTS],
}

/// When two ranks were last in step, and their efforts then, the lower rank's first.
#[derive(Clone, Copy, Default)]
struct InStep(Seconds, [Effort; 2]);

/// The waiting that one rank's compute is at the root of.
#[derive(Clone, Copy, Default)]
pub struct Guilt {
    pub caused: Seconds,
    /// The burst behind the costliest single wait, and that cost.
    pub worst: Option<(Burst, Seconds)>,
}

pub struct Blame {
    histories: Vec<History>,
    pairs: FxHashMap<(WorldRank, WorldRank), InStep>,
    waits: VecDeque<Wait>,
    forgotten: u64,
    pub guilts: Vec<Guilt>,
    /// The waiting for ranks that their transfers had held up, and the polling for messages in flight.
    pub network: Seconds,
}

impl Blame {
    pub fn new(ranks: usize) -> Self {
        Self {
            histories: vec![History::default(); ranks],
            pairs: FxHashMap::default(),
            waits: VecDeque::new(),
            forgotten: 0,
            guilts: vec![Guilt::default(); ranks],
            network: Seconds::ZERO,
        }
    }

    #[inline]
    pub fn entry(&self, rank: WorldRank, date: Seconds) -> Entry {
        let History { effort, last_wait, .. } = self.histories[rank.index()];
        Entry { date, rank, effort, last_wait }
    }

    pub fn note_burst(&mut self, rank: WorldRank, burst: Burst) {
        let history = &mut self.histories[rank.index()];
        history.effort.work += burst.duration;
        // Forgets the burst that is the least part of the time since it began.
        let weight = |old: &Burst| share(old.duration, burst.start - old.start);
        let weights = history.bursts.each_ref().map(weight);
        let lightest = (0..REMEMBERED_BURSTS).min_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        history.bursts[lightest.unwrap_or_default()] = burst;
    }

    /// The rank leaves a call that no rank can leave before all have entered it.
    pub fn note_meeting(&mut self, rank: WorldRank, now: Seconds) {
        let history = &mut self.histories[rank.index()];
        (history.effort, history.met_at) = (Effort::default(), now);
    }

    pub fn note_wait(
        &mut self,
        waiter: &Entry,
        late: &Entry,
        length: Seconds,
        places: &mut Places,
    ) {
        let (since, waiter_then, late_then) = self.step_together(waiter, late, length);
        let excess = |measure: fn(&Effort) -> Seconds| {
            measure(&late.effort)
                - measure(&late_then)
                - (measure(&waiter.effort) - measure(&waiter_then))
        };
        let (work, waiting) = (excess(|effort| effort.work), excess(|effort| effort.waiting));
        // Sums of rounded durations differ in their last digits where nothing really does.
        let noise = late.date * 1e-12;
        let [work, waiting, transfers] = [work, waiting, length - work - waiting]
            .map(|excess| if excess > noise { excess } else { Seconds::ZERO });
        let whole = work + waiting + transfers;
        let computed = share(work, whole);
        let burst = (computed > 0.0).then(|| self.burst_to_blame(waiter, late, since)).flatten();
        let history = &mut self.histories[waiter.rank.index()];
        self.waits.push_back(Wait {
            length,
            previous: history.last_wait,
            load: length,
            culprit: late.rank,
            burst,
            computed,
            passed: share(waiting, whole),
            passed_to: (late.last_wait, waiting),
        });
        history.effort.waiting += length;
        history.last_wait = WaitId(self.forgotten + self.waits.len() as u64);
        let remembered = (REMEMBERED_WAITS * self.histories.len()).clamp(1 << 13, 1 << 21);
        if self.waits.len() >= 2 * remembered {
            self.settle(places);
            self.waits.drain(..remembered);
            self.forgotten += remembered as u64;
        }
    }

    /// Notes that the two are in step again. Gives when they last were, and their efforts then.
    fn step_together(
        &mut self,
        waiter: &Entry,
        late: &Entry,
        length: Seconds,
    ) -> (Seconds, Effort, Effort) {
        if self.pairs.len() >= (REMEMBERED_PAIRS * self.histories.len()).max(1 << 16) {
            self.pairs.clear();
        }
        let side = usize::from(waiter.rank > late.rank);
        let mut efforts = [late.effort; 2];
        efforts[side] = Effort { waiting: waiter.effort.waiting + length, ..waiter.effort };
        let pair = (waiter.rank.min(late.rank), waiter.rank.max(late.rank));
        let met_at = self.histories[waiter.rank.index()].met_at;
        let last = self.pairs.insert(pair, InStep(late.date, efforts));
        let InStep(since, efforts) =
            last.filter(|last| last.0 > met_at).unwrap_or(InStep(met_at, Default::default()));
        (since, efforts[side], efforts[1 - side])
    }

    /// The late rank's burst that most outlasts the waiter's at the same place.
    fn burst_to_blame(&self, waiter: &Entry, late: &Entry, since: Seconds) -> Option<Burst> {
        let bursts = |entry: &Entry| {
            let (all, until) = (&self.histories[entry.rank.index()].bursts, entry.date);
            all.iter()
                .filter(move |burst| burst.start < until && burst.start + burst.duration > since)
        };
        let excess = |burst: &Burst| {
            let alike = bursts(waiter).filter(|other| other.place == burst.place);
            burst.duration - alike.map(|other| other.duration).fold(Seconds::ZERO, Seconds::max)
        };
        let judged = bursts(late).map(|burst| (excess(burst), burst));
        judged.max_by(|a, b| a.0.0.total_cmp(&b.0.0)).map(|(_, burst)| *burst)
    }

    /// Charges all waiting so far. A wait only passes blame to older ones, so one sweep will do.
    pub fn settle(&mut self, places: &mut Places) {
        for index in (0..self.waits.len()).rev() {
            let load = std::mem::take(&mut self.waits[index].load);
            if load == Seconds::ZERO {
                continue;
            }
            let Wait { culprit, burst, computed, passed, passed_to, .. } = self.waits[index];
            let (guilt, cost) = (&mut self.guilts[culprit.index()], load * computed);
            guilt.caused += cost;
            if let Some(burst) = burst {
                places.tally(burst.place).caused += cost;
                if guilt.worst.is_none_or(|(_, worst)| cost >= worst) {
                    guilt.worst = Some((burst, cost));
                }
            }
            self.network += load * (1.0 - computed - passed).max(0.0);
            if passed > 0.0 {
                self.pass_on(load * passed, passed_to);
            }
        }
    }

    /// Spreads `load` evenly over the last `reach` seconds of one rank's waiting.
    fn pass_on(&mut self, load: Seconds, (last, reach): (WaitId, Seconds)) {
        let position = |id: WaitId| Some(id.0.checked_sub(self.forgotten + 1)? as usize);
        let earlier = successors(position(last), |&index| position(self.waits[index].previous));
        let (mut heirs, mut count, mut covered) =
            ([(0, Seconds::ZERO); PASSED_TO], 0, Seconds::ZERO);
        for index in earlier.take(PASSED_TO) {
            let part = self.waits[index].length.min(reach - covered);
            (heirs[count], count, covered) = ((index, part), count + 1, covered + part);
            if covered >= reach * (1.0 - 1e-9) {
                break;
            }
        }
        for &(index, part) in &heirs[..count] {
            self.waits[index].load += load * share(part, covered);
        }
    }
}

/// The ranks that have caused the most waiting, worst first.
pub fn culprits(guilts: &[Guilt], most: usize) -> Vec<usize> {
    largest(guilts.len(), most, |rank| guilts[rank].caused.0)
}
