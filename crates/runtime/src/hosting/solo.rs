//! A program that is started directly is one rank. It keeps its process and its stack, and the
//! engine is the coroutine.

use std::cell::Cell;
use std::rc::Rc;

use corosensei::{Coroutine, CoroutineResult, Yielder};
use mpirage_base::Result;
use mpirage_live::{Host, Resumed};
use mpirage_mpi::WorldRank;
use mpirage_simulation::{Job, Simulation};

use super::context::{Context, Mode, Turnwise};
use super::coroutines::{Stack, Stacks};
use super::failure::{Ended, Ending, LastCall, Trail};
use super::sites::DebugInformation;
use super::{board, conductor, start};

const ENGINE_STACK: usize = 8 << 20;

type Engine = Coroutine<Resumed, (), Result<()>, Stack>;

static WAITING: Turnwise<Cell<Option<Engine>>> = Turnwise(Cell::new(None));

struct Solo(*const Yielder<Resumed, ()>);

impl Host for Solo {
    fn resume(&self, _: WorldRank) -> Result<Resumed> {
        // SAFETY: the host lives in the coroutine that this yielder belongs to.
        Ok(unsafe { &*self.0 }.suspend(()))
    }
}

pub fn start() -> Result<WorldRank> {
    Mode::Solo.set();
    let job = Job::default();
    board::create(&job, false)?;
    let stack = Stacks::new(1, ENGINE_STACK)?.open(WorldRank(0))?;
    let engine = Coroutine::with_stack(stack, move |yielder, _| {
        let sites = Rc::new(DebugInformation::default());
        conductor::simulate(&job, Simulation::new(&job)?, Rc::new(Solo(yielder)), sites, || ())
    });
    run(engine, Resumed::Batch);
    Ok(WorldRank(0))
}

fn run(mut engine: Engine, news: Resumed) {
    match engine.resume(news) {
        CoroutineResult::Yield(()) => WAITING.0.set(Some(engine)),
        CoroutineResult::Return(Ok(())) => {}
        CoroutineResult::Return(Err(error)) => start::fail(&error),
    }
}

#[inline(never)]
pub fn hand_over() {
    run(WAITING.0.take().expect("the engine waits for its only rank"), Resumed::Batch);
}

pub fn report_crash(context: &Context) {
    let ended = Ended {
        rank: context.rank,
        ending: Ending::Exited(0),
        last_call: LastCall::new(context.last_call.get()),
        trail: Trail::take(),
        stack: rustix::process::getrlimit(rustix::process::Resource::Stack).current,
    };
    if let Err(error) = ended.verdict(&DebugInformation::default()) {
        mpirage_base::say(&format!("{error}\n"));
    }
}

pub fn end() {
    if let Some(engine) = WAITING.0.take() {
        run(engine, Resumed::Ended);
    }
}
