//! Keeps the engine and the ranks on one core while they take turns quickly.
//!
//! Waking a process on an idle core takes several times as long as a switch on the same one. The
//! engine lets go now and then, so that runs which have landed on the same core can part.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity, sched_yield};
use rustix::time::ClockId;

use crate::hosting::{board, meter};

const FREE_TURNS: u32 = 100;
const NANOSECONDS_PINNED: i64 = 2_000_000_000;
/// In nanoseconds: less than a time slice.
const LONGEST_YIELD: i64 = 500_000;
/// What long yields may cost on average.
const NANOSECONDS_LOST_A_TURN: i64 = 500;
const MOST_WARY_TURNS: i64 = 20_000;

/// As `Mailbox::core`, for this process.
static CORE: AtomicU32 = AtomicU32::new(0);
static ALLOWED: OnceLock<Option<CpuSet>> = OnceLock::new();

#[derive(Default)]
pub struct Pinning {
    turns: u32,
    until: i64,
    /// How many turns are to pass before the engine yields again.
    wary_turns: u32,
}

impl Pinning {
    pub fn count_turn(&mut self) {
        let core = &board::get().mailbox.core;
        if self.turns < FREE_TURNS {
            self.turns += 1;
        } else if core.load(Relaxed) == 0 {
            core.store(sched_getcpu() as u32 + 1, Relaxed);
            self.until = meter::read(ClockId::MonotonicCoarse) + NANOSECONDS_PINNED;
        } else if meter::read(ClockId::MonotonicCoarse) > self.until {
            core.store(0, Relaxed);
            self.turns = 0;
        }
        follow_engine();
    }

    /// Lets the rank that was just woken run. If it answers soon, the engine need neither sleep nor
    /// be woken. But other work on the core would get a whole time slice at each yield.
    pub fn make_way(&mut self) {
        if self.wary_turns > 0 || CORE.load(Relaxed) == 0 {
            self.wary_turns = self.wary_turns.saturating_sub(1);
            return;
        }
        let start = meter::read(ClockId::Monotonic);
        sched_yield();
        let nanoseconds = meter::read(ClockId::Monotonic) - start;
        if nanoseconds > LONGEST_YIELD {
            self.wary_turns = (nanoseconds / NANOSECONDS_LOST_A_TURN).min(MOST_WARY_TURNS) as u32;
        }
    }
}

#[inline]
pub fn follow_engine() {
    let core = board::get().mailbox.core.load(Relaxed);
    if CORE.swap(core, Relaxed) != core {
        keep_to(core);
    }
}

/// For starting a thread, which should have all the cores.
pub fn while_unpinned<T>(work: impl FnOnce() -> T) -> T {
    let core = CORE.load(Relaxed);
    if core == 0 {
        return work();
    }
    keep_to(0);
    let result = work();
    keep_to(core);
    result
}

fn keep_to(core: u32) {
    let Some(mut cores) = *ALLOWED.get_or_init(|| sched_getaffinity(None).ok()) else { return };
    if let Some(only) = (core as usize).checked_sub(1).filter(|&only| only < CpuSet::MAX_CPU) {
        cores.clear();
        cores.set(only);
    }
    // It is only a matter of speed.
    let _ = sched_setaffinity(None, &cores);
}
