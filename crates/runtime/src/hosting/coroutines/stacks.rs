//! The stacks of coroutines: each as large as a process's, above a wide guard.
//!
//! A guard costs mappings, and a stack costs page tables and a miss of the TLB at each switch. So
//! in a large run, ranks with small frames take turns on a stack. The frames of a rank that makes
//! way are kept aside, and return to the same addresses.

use std::num::NonZeroUsize;
use std::slice;

use mpirage_base::{Diagnostic, Result, Whereabouts, prefetch};
use mpirage_mpi::WorldRank;
use mpirage_simulation::Job;
use rustix::mm::Advice;
use rustix::param::page_size;
use rustix::process::{Resource, getrlimit};

use crate::hosting::memory::Mapping;

/// In a run of up to so many ranks, each has a stack to itself.
const FEW: usize = 64;
/// In a larger one, so has the first, which often leads the others; a later rank opens a stack
/// only if the last one holds more than this.
const SMALL_FRAMES: usize = 8 << 10;
/// Enough for a small program in any common call. Ranks outgrow their room together, and nobody
/// would want what they leave.
const ASIDE_STEP: usize = 2560;
/// Each takes two of the 65,530 mappings that a process has by default.
const MOST_STACKS: usize = 12_288;
/// Wide, since a program that others compiled may step over a guard without touching it.
const GUARD: usize = 32 << 20;
/// In place of no limit.
const LARGEST: u64 = 1 << 30;
/// Room for our own frames, and for those of `printf`.
const SMALLEST: u64 = 64 << 10;

pub fn size_for(job: &Job) -> usize {
    let asked = job.live.stack_size.map(|size| size.0);
    let size = asked.or(getrlimit(Resource::Stack).current).unwrap_or(LARGEST);
    size.clamp(SMALLEST, LARGEST).next_multiple_of(SMALLEST) as usize
}

pub struct Stack {
    top: usize,
    size: usize,
}

impl Stack {
    pub fn top(&self) -> usize {
        self.top
    }
}

// SAFETY: the memory is writable, aligned to a page, lies above a guard, and is never unmapped.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> NonZeroUsize {
        NonZeroUsize::new(self.top).expect("a mapping is not at zero")
    }

    fn limit(&self) -> NonZeroUsize {
        NonZeroUsize::new(self.top - self.size - GUARD).expect("a mapping is not at zero")
    }
}

pub struct Stacks {
    memory: &'static Mapping,
    size: usize,
    stride: usize,
    /// Whose frames each open stack holds.
    occupants: Vec<WorldRank>,
    tenants: Vec<Tenant>,
}

#[derive(Clone, Default)]
struct Tenant {
    stack: usize,
    /// The lowest address that it uses, or zero if it has no frames.
    end: usize,
    /// Its frames, while it has made way.
    aside: Vec<u8>,
}

impl Stacks {
    pub fn new(ranks: u32, size: usize) -> Result<Self> {
        let addresses = getrlimit(Resource::As).current.map_or(usize::MAX, |all| all as usize / 8);
        // Tops that are a round number of pages apart would compete for one set of the TLB.
        let stride = GUARD + size + page_size();
        let count = (addresses / stride).clamp(1, MOST_STACKS).min(ranks as usize);
        let memory = Mapping::reserved(count * stride).map_err(refusal)?;
        memory.advise(Advice::LinuxNoHugepage);
        Ok(Self {
            memory: Box::leak(Box::new(memory)),
            size,
            stride,
            occupants: Vec::new(),
            tenants: vec![Tenant::default(); ranks as usize],
        })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    fn top(&self, stack: usize) -> usize {
        self.memory.as_ptr() as usize + (stack + 1) * self.stride
    }

    /// Finds a stack for a rank that is about to start, and clears it.
    pub fn open(&mut self, rank: WorldRank) -> Result<Stack> {
        let count = self.occupants.len();
        let is_heavy = |last: &WorldRank| {
            (1..self.top(count - 1) - SMALL_FRAMES).contains(&self.tenants[last.index()].end)
        };
        let has_room = (count + 1) * self.stride <= self.memory.len();
        let unshared = if self.tenants.len() <= FEW { FEW } else { 2 };
        if has_room && (count < unshared || self.occupants.last().is_some_and(is_heavy)) {
            self.memory.open(self.top(count) - self.size..self.top(count)).map_err(refusal)?;
            self.occupants.push(rank);
        }
        let stack = self.occupants.len() - 1;
        self.tenants[rank.index()].stack = stack;
        self.occupy(rank);
        Ok(Stack { top: self.top(stack), size: self.size })
    }

    /// Notes the lowest address that a suspended rank uses, which is zero if it has ended.
    #[inline]
    pub fn set_end(&mut self, rank: WorldRank, end: usize) {
        self.tenants[rank.index()].end = end;
    }

    #[inline]
    pub fn prefetch(&self, rank: WorldRank) {
        let Tenant { stack, end, ref aside } = self.tenants[rank.index()];
        if aside.is_empty() && end != 0 {
            Whereabouts::between(end..self.top(stack)).prefetch();
        } else {
            prefetch(&aside[..]);
        }
    }

    /// Puts the frames of `rank` in place.
    #[inline]
    pub fn occupy(&mut self, rank: WorldRank) {
        let stack = self.tenants[rank.index()].stack;
        let (top, last) = (self.top(stack), std::mem::replace(&mut self.occupants[stack], rank));
        if last == rank {
            return;
        }
        let Tenant { end, aside, .. } = &mut self.tenants[last.index()];
        aside.clear();
        if *end != 0 {
            aside.reserve_exact((top - *end).next_multiple_of(ASIDE_STEP));
            // SAFETY: this part of the stack is open, and no rank is running.
            aside
                .extend_from_slice(unsafe { slice::from_raw_parts(*end as *const u8, top - *end) });
        }
        let frames = &self.tenants[rank.index()].aside;
        // SAFETY: they came from this very place.
        unsafe { ((top - frames.len()) as *mut u8).copy_from(frames.as_ptr(), frames.len()) };
    }
}

fn refusal(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot map the ranks' stacks: {error}"))
        .help("raise `ulimit -v`, or use --hosting processes")
}
