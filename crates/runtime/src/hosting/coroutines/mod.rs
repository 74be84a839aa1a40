//! Hosts every rank in the engine's process, each with its own stack and global variables.
//!
//! Invariant: a rank's memory is in place whenever it runs, and nobody reads it otherwise. So the
//! rank that ran last keeps its place until another needs it.

mod globals;
mod life;
mod machine;
mod options;
mod private;
mod stacks;

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use corosensei::{Coroutine, Yielder};
use mpirage_base::{Result, prefetch};
use mpirage_live::{Host, Resumed};
use mpirage_mpi::{Sites, WorldRank};
use mpirage_simulation::Job;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub use self::globals::Globals;
use self::life::Life;
use self::machine::ThreadState;
pub use self::machine::outside_stdio;
use self::private::Private;
pub use self::private::has_private_version;
pub use self::stacks::{Stack, Stacks};
use super::context::{Context, Mode, Turnwise};
use super::failure::{Ended, Ending, LastCall, Trail};
use super::image::Executable;
use super::interpose::{output, streams};
use super::start::{Program, RANK_FOR_DEBUGGER};
use super::{crash, meter};

type Routine = Coroutine<(), Pause, (), Stack>;

/// Why a rank has given the turn back.
enum Pause {
    /// With the lowest address that its frames use.
    HandsOver(usize),
    Exits(i32),
}

/// The rank that ran last.
static GUEST: Turnwise<Cell<Option<&'static Guest>>> = Turnwise(Cell::new(None));

struct Guest {
    context: Context,
    routine: UnsafeCell<Option<Routine>>,
    yielder: Cell<*const Yielder<(), Pause>>,
    has_ended: Cell<bool>,
    /// Zero until it starts.
    stack_top: Cell<usize>,
    private: UnsafeCell<Option<Box<Private>>>,
}

impl Guest {
    fn new(rank: WorldRank) -> Self {
        Self {
            context: Context::new(rank),
            routine: UnsafeCell::new(None),
            yielder: Cell::new(ptr::null()),
            has_ended: Cell::new(false),
            stack_top: Cell::new(0),
            private: UnsafeCell::new(None),
        }
    }

    #[inline]
    fn running() -> &'static Self {
        GUEST.0.get().expect("only a rank comes here")
    }

    #[inline]
    fn suspend(&self, status: Option<i32>) {
        let state = ThreadState::take();
        let pause = status.map_or(Pause::HandsOver(machine::end_of_stack()), Pause::Exits);
        // SAFETY: the yielder lies on the rank's stack, which is in place as the rank is running.
        unsafe { &*self.yielder.get() }.suspend(pause);
        state.restore();
    }
}

pub struct Coroutines {
    guests: &'static [Guest],
    globals: Globals,
    stacks: RefCell<Stacks>,
    prefetched: Cell<WorldRank>,
    life: &'static Life,
    sites: Rc<dyn Sites>,
}

impl Coroutines {
    pub fn new(
        job: &Job,
        program: Program,
        executable: &Executable,
        sites: Rc<dyn Sites>,
    ) -> Result<Self> {
        Mode::Coroutines.set();
        // Each rank would have had this many files to itself.
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
        streams::capture(Some(executable));
        crash::catch();
        machine::prepare();
        private::install(executable)?;
        meter::switch(job.live.measures_compute);
        Ok(Self {
            life: Life::install(program, executable),
            globals: Globals::new(executable, job.ranks)?,
            stacks: RefCell::new(Stacks::new(job.ranks, stacks::size_for(job))?),
            guests: (0..job.ranks).map(WorldRank).map(Guest::new).collect::<Vec<_>>().leak(),
            prefetched: Cell::default(),
            sites,
        })
    }

    pub fn dismiss(&self) {
        self.guests.iter().for_each(|guest| output::flush(&guest.context));
    }

    #[inline]
    fn move_in(&self, guest: &'static Guest) {
        let (rank, last) = (guest.context.rank, GUEST.0.replace(Some(guest)));
        if last.is_some_and(|last| ptr::eq(last, guest)) {
            return;
        }
        self.prefetch(rank);
        if let Some(last) = last.filter(|last| !last.has_ended.get()) {
            self.globals.put_away(last.context.rank);
        }
        // SAFETY: no rank is running.
        if let Some(state) = unsafe { &*guest.context.slot.get() } {
            state.prefetch_objects();
        }
        let has_started = guest.stack_top.get() != 0;
        self.globals.bring_back(has_started.then_some(rank));
        if has_started {
            self.stacks.borrow_mut().occupy(rank);
        }
        RANK_FOR_DEBUGGER.store(rank.0 as i32, Relaxed);
    }

    #[cold]
    fn start(&self, guest: &'static Guest) -> Result<Routine> {
        let stack = self.stacks.borrow_mut().open(guest.context.rank)?;
        guest.stack_top.set(stack.top());
        let life = self.life;
        Ok(Routine::with_stack(stack, move |yielder, ()| {
            guest.yielder.set(yielder);
            life.live(guest)
        }))
    }

    #[cold]
    fn see_off(&self, guest: &Guest, status: i32) -> Result<Resumed> {
        guest.has_ended.set(true);
        self.stacks.borrow_mut().set_end(guest.context.rank, 0);
        let trail = Trail::take();
        if trail.signal != 0 {
            crash::catch();
        }
        let ended = Ended {
            rank: guest.context.rank,
            ending: Ending::Exited(status),
            last_call: LastCall::new(guest.context.last_call.get()),
            trail,
            stack: Some(self.stacks.borrow().size() as u64),
        };
        ended.verdict(&*self.sites)
    }
}

impl Host for Coroutines {
    #[inline]
    fn prefetch(&self, rank: WorldRank) {
        if self.prefetched.replace(rank) == rank {
            return;
        }
        self.stacks.borrow().prefetch(rank);
        // SAFETY: no rank is running.
        if let Some(state) = unsafe { &*self.guests[rank.index()].context.slot.get() } {
            prefetch(&**state);
        }
    }

    fn resume(&self, rank: WorldRank) -> Result<Resumed> {
        let guest = &self.guests[rank.index()];
        prefetch(guest);
        if guest.has_ended.get() {
            return Ok(Resumed::Ended);
        }
        self.move_in(guest);
        // SAFETY: only the engine touches a routine, and it resumes one rank at a time.
        let routine = match unsafe { &mut *guest.routine.get() } {
            Some(routine) => routine,
            unstarted => unstarted.insert(self.start(guest)?),
        };
        Context::set_running(Some(&guest.context));
        let pause = routine.resume(()).as_yield().expect("a rank ends by leaving");
        Context::set_running(None);
        match pause {
            Pause::HandsOver(end) => self.stacks.borrow_mut().set_end(rank, end),
            Pause::Exits(status) => return self.see_off(guest, status),
        }
        Ok(Resumed::Batch)
    }
}

#[inline]
pub fn hand_over() {
    Guest::running().suspend(None);
}

/// Works from a signal handler too, as the rank never comes back.
pub fn leave(status: i32) -> ! {
    Guest::running().suspend(Some(status));
    unreachable!("a rank that has ended is never resumed")
}

pub fn stack_top() -> usize {
    Guest::running().stack_top.get()
}
