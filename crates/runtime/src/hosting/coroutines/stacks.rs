//! The stacks of coroutines: each as large as a process's, above a wide guard.
//!
//! A guard costs a mapping and a stack costs page tables, so in a large run ranks take turns on
//! the stacks. The frames of a rank that makes way are kept aside, and return to the same addresses.

use std::num::NonZeroUsize;
use std::slice;

use mpirage_base::{Diagnostic, Result};
use mpirage_mpi::WorldRank;
use mpirage_simulation::Job;
use rustix::mm::Advice;
use rustix::process::{Resource, getrlimit};

use crate::hosting::memory::Mapping;

/// Each takes two of the 65,530 mappings that a process has by default.
const MOST_STACKS: u32 = 4096;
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
    /// Whose frames each stack holds. Empty if every rank has its own.
    occupants: Vec<WorldRank>,
    /// The frames of each rank that has made way.
    aside: Vec<Vec<u8>>,
}

impl Stacks {
    pub fn new(ranks: u32, size: usize) -> Result<Self> {
        let count = ranks.min(MOST_STACKS);
        let memory = Mapping::reserved(count as usize * (GUARD + size)).map_err(refusal)?;
        memory.advise(Advice::LinuxNoHugepage);
        let (turns, sharers) = if count < ranks { (count, ranks) } else { (0, 0) };
        Ok(Self {
            memory: Box::leak(Box::new(memory)),
            size,
            occupants: (0..turns).map(WorldRank).collect(),
            aside: vec![Vec::new(); sharers as usize],
        })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    fn top(&self, rank: WorldRank) -> usize {
        self.memory.as_ptr() as usize + (rank.0 % MOST_STACKS + 1) as usize * (GUARD + self.size)
    }

    /// The stack of a rank that is about to start.
    pub fn open(&self, rank: WorldRank) -> Result<Stack> {
        let top = self.top(rank);
        if rank.0 < MOST_STACKS {
            self.memory.open(top - self.size..top).map_err(refusal)?;
        }
        Ok(Stack { top, size: self.size })
    }

    /// Puts the frames of `rank` in place. `end_of` gives the lowest address that a rank uses, or
    /// zero if it has no frames.
    #[inline]
    pub fn occupy(&mut self, rank: WorldRank, end_of: impl FnOnce(WorldRank) -> usize) {
        let top = self.top(rank);
        let Some(occupant) = self.occupants.get_mut((rank.0 % MOST_STACKS) as usize) else {
            return;
        };
        let last = std::mem::replace(occupant, rank);
        if last == rank {
            return;
        }
        let (end, kept) = (end_of(last), &mut self.aside[last.index()]);
        kept.clear();
        if end != 0 {
            kept.reserve_exact(top - end);
            // SAFETY: this part of the stack is open, and no rank is running.
            kept.extend_from_slice(unsafe { slice::from_raw_parts(end as *const u8, top - end) });
        }
        let frames = &self.aside[rank.index()];
        // SAFETY: they came from this very place.
        unsafe { ((top - frames.len()) as *mut u8).copy_from(frames.as_ptr(), frames.len()) };
    }
}

fn refusal(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot map the ranks' stacks: {error}"))
        .help("raise `ulimit -v`, or use --hosting processes")
}
