//! Where the program enters the library: its computation is billed, and errors are raised.

use std::ffi::c_int;
use std::rc::Rc;

use mpirage_base::Seconds;
use mpirage_live::Command;
use mpirage_mpi::Call;

use super::link::exchange;
use super::{Error, Phase, Rank, Result, error};
use crate::abi::{Entry, MPI_ERR_OTHER, MPI_FILE_NULL, MPI_SUCCESS, Object};
use crate::hosting::{self, Bursts, Inside};
use crate::objects::{Errhandler, Header, describe_class};

/// Runs an MPI function, and gives the code that it returns.
pub fn enter(entry: &Entry, body: &mut dyn FnMut(&Rank) -> Result) -> c_int {
    let inside = hosting::enter(entry.function, entry.site);
    let rank = Rank::arrive(&inside);
    let outer_site = rank.site.replace(inside.site());
    let result = if entry.anytime || rank.is_open() { body(rank) } else { Err(rank.not_open()) };
    let code = result.map_or_else(|error| rank.raise(entry, &error), |()| MPI_SUCCESS);
    rank.site.set(outer_site);
    rank.polls.leave();
    code
}

/// Like [`enter`], for a function that changes nothing and takes a few nanoseconds, as it does in
/// a real library. Unless it fails, it counts as the program's own computation.
#[inline]
pub fn query(entry: &Entry, body: &mut dyn FnMut(&Rank) -> Result) -> c_int {
    let answers = |rank: &Rank| rank.is_open() && body(rank).is_ok();
    if hosting::lone_rank().is_some_and(answers) { MPI_SUCCESS } else { enter(entry, body) }
}

/// Like [`enter`], for a reading of the clock. A repeated one is done at once, with the meter
/// running on.
#[inline]
pub fn clock(entry: &Entry, body: &mut dyn FnMut(&Rank) -> Result) -> c_int {
    let is_billed = |rank: &Rank| {
        let bill = |burst| rank.clock.add(&burst);
        !hosting::measures_compute() || hosting::lap().map(bill).is_some() && rank.clock.repeats()
    };
    let answers = |rank: &Rank| rank.clock.repeats() && is_billed(rank) && body(rank).is_ok();
    if hosting::lone_rank().is_some_and(answers) { MPI_SUCCESS } else { enter(entry, body) }
}

/// For a clock of the C library.
pub fn read_clock(inside: &Inside) -> Seconds {
    Rank::arrive(inside).read_clock()
}

pub fn sleep(inside: &Inside, duration: Seconds) {
    Rank::arrive_aside(inside).perform(Call::Sleep(duration));
}

/// Returns when the simulated time has reached the point where the program is.
pub fn catch_up(inside: &Inside) {
    Rank::arrive_aside(inside).catch_up();
}

/// The rank's last hand-over.
pub fn end(inside: &Inside) {
    let rank = Rank::arrive_aside(inside);
    rank.queue(Command::End);
    rank.hand_over();
}

impl Rank {
    #[inline(always)]
    fn arrive(inside: &Inside) -> &Self {
        let bursts = inside.bursts();
        let rank = Self::current(inside);
        if let Some(cpu) = rank.polls.enter() {
            Self::report_sample(bursts, cpu);
        }
        if let Some(bursts) = bursts {
            rank.bill(bursts);
        }
        rank
    }

    #[inline(never)]
    fn bill(&self, bursts: Bursts) {
        bursts.iter().for_each(|burst| self.clock.add(&burst));
    }

    #[cold]
    fn report_sample(bursts: Option<Bursts>, cpu: Seconds) {
        // The sample holds the meter's own system calls, and the meter's reading does not.
        let metered =
            bursts.into_iter().flat_map(Bursts::iter).map(|burst| burst.cpu).reduce(|a, b| a + b);
        let cpu = metered.map_or(cpu, |metered| metered.min(cpu));
        exchange().batch.commands.push(Command::BetweenPolls(cpu));
    }

    /// Loading and unloading a program are no part of its run, unless it times them itself.
    fn arrive_aside(inside: &Inside) -> &Self {
        let rank = Self::arrive(inside);
        if !rank.is_open() {
            rank.clock.forgive();
        }
        rank
    }

    /// Whether MPI is initialised, or a session is open.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.phase.get() == Phase::Initialised
            || self.extras_if_any().is_some_and(|extras| extras.open_sessions.get() > 0)
    }

    #[cold]
    fn not_open(&self) -> Error {
        match self.phase.get() {
            Phase::Finalised => error!(MPI_ERR_OTHER, "it comes after MPI_Finalize"),
            _ => error!(MPI_ERR_OTHER, "it comes before MPI_Init"),
        }
    }

    /// An error that concerns no object goes to `MPI_COMM_SELF`, as the standard says, if the
    /// program gave that a handler. If not, it goes to `MPI_COMM_WORLD`, as it did before MPI 4.0.
    pub fn default_object(&self) -> Rc<Header> {
        let unset = matches!(*self.alone.header.errhandler.borrow(), Errhandler::Fatal);
        if unset { &self.world } else { &self.alone }.header.clone()
    }

    #[cold]
    #[inline(never)]
    fn raise(&self, entry: &Entry, error: &Error) -> c_int {
        let object = error.object().or_else(|| match entry.object {
            Object::Tool => Some(Header::new(0, Errhandler::Return)),
            Object::None => None,
            Object::Comm(comm) => self.comm_header(comm).ok(),
            Object::Session(session) => self.session(session).ok(),
            Object::Win(win) => self.window_header(win).ok(),
            Object::File(file) => self.file_header(file).or(self.file_header(MPI_FILE_NULL)).ok(),
        });
        self.invoke_handler(&object.unwrap_or_else(|| self.default_object()), entry.function, error)
    }

    /// Gives the code, which the program's handler may have changed.
    pub fn invoke_handler(&self, object: &Header, function: &str, error: &Error) -> c_int {
        let handler = object.errhandler.borrow().clone();
        match handler {
            Errhandler::Return | Errhandler::Throw => error.code(),
            Errhandler::User(user) => user.function.get().call(object.handle.get(), error.code()),
            Errhandler::Fatal | Errhandler::Abort => {
                let class = describe_class(self, error.code());
                self.stop(format!("fails in {function} with {class}: {}", error.cause()), 1)
            }
        }
    }
}
