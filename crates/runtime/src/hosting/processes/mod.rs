//! Hosts each rank in a process of its own, parked until the engine gives it the turn.
//!
//! Invariant: the turn is with the engine or with one rank, and only its holder touches the
//! mailbox. This file is the engine's side, and `member` the rank's.

mod affinity;
mod keeper;
mod mailbox;
mod member;
mod room;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use mpirage_base::{Diagnostic, Result};
use mpirage_live::{Exchange, Host, Resumed};
use mpirage_mpi::{Sites, World, WorldRank};
use rustc_hash::FxHashMap;
use rustix::process::{Resource, getrlimit};

use self::affinity::Pinning;
pub use self::affinity::while_unpinned;
pub use self::keeper::run_for;
use self::keeper::{Fate, Keeper};
use self::mailbox::Channel;
pub use self::mailbox::{Bell, Mailbox};
pub use self::member::{hand_over, has_turn, join, publish_call};
pub use self::room::lack_of_room;
use super::board::{self, Seat};
use super::failure::{Ended, Trail};
use super::memory::SegmentId;

/// How often the engine makes sure, while it waits, that the keeper is still there.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Processes {
    keeper: Keeper,
    started: Vec<Cell<bool>>,
    pinning: RefCell<Pinning>,
    sites: Rc<dyn Sites>,
}

impl Processes {
    /// Gives `None` in the process of each rank, at its first turn.
    pub fn fork(board: SegmentId, sites: Rc<dyn Sites>) -> Result<Option<Self>> {
        Ok(Keeper::start(board)?.map(|keeper| Self {
            keeper,
            started: vec![Cell::new(false); board::seats().len()],
            pinning: RefCell::default(),
            sites,
        }))
    }

    pub fn share_cores(&self, world: &World) {
        let mut neighbours = FxHashMap::<_, u32>::default();
        world.hosts().iter().for_each(|host| *neighbours.entry(host).or_default() += 1);
        for (seat, host) in board::seats().iter().zip(world.hosts()) {
            seat.cores
                .store((world.platform().host(*host).cores / neighbours[host]).max(1), Relaxed);
        }
    }

    /// Lets each rank write what it holds, and ends all the processes.
    pub fn dismiss(&self) {
        for seat in board::seats().iter().filter(|seat| seat.holds_output.load(Relaxed)) {
            seat.is_dismissed.store(true, Release);
            self.give_turn(seat);
        }
        self.keeper.end();
    }

    /// Whether the rank gave it back, and did not end.
    fn give_turn(&self, seat: &Seat) -> bool {
        let bell = &board::get().mailbox.bell;
        seat.bell.ring(Bell::TURN);
        if !bell.has_news() {
            self.pinning.borrow_mut().make_way();
        }
        loop {
            if seat.fate.load(Acquire) != 0 {
                return false;
            }
            match bell.wait(Some(PATIENCE)) {
                0 if self.keeper.is_gone() => return false,
                news if news & Bell::TURN != 0 => return true,
                _ => {}
            }
        }
    }

    /// `None` if the rank has ended.
    fn trade(&self, rank: WorldRank, exchange: &mut Exchange) -> Option<()> {
        let seat = &board::seats()[rank.index()];
        let channel = Channel::new(|| self.give_turn(seat));
        if self.started[rank.index()].replace(true) {
            channel.send(&exchange.reply)?;
        }
        exchange.reply.payloads.clear();
        exchange.reply.answer = None;
        exchange.reply.orphans.clear();
        exchange.batch = channel.receive()?;
        Some(())
    }

    fn see_off(&self, rank: WorldRank) -> Result<Resumed> {
        let seat = &board::seats()[rank.index()];
        let ending = match Fate::of(seat) {
            Some(Fate::Ended(ending)) => ending,
            Some(Fate::NotStarted(error)) => {
                let cause = format!("cannot start a process for rank {rank}: {error}");
                return Err(Diagnostic::new(cause).help("use fewer ranks, or raise `ulimit -u`"));
            }
            None => return Err(Diagnostic::new("the process that keeps the ranks was killed")),
        };
        let ended = Ended {
            rank,
            ending,
            // SAFETY: the engine has the turn.
            last_call: unsafe { *seat.last_call.get() },
            trail: Trail::take(),
            stack: getrlimit(Resource::Stack).current,
        };
        ended.verdict(&*self.sites)
    }
}

impl Host for Processes {
    fn resume(&self, rank: WorldRank) -> Result<Resumed> {
        let exchange = &mut super::exchange().borrow_mut();
        self.pinning.borrow_mut().count_turn();
        board::get().mailbox.running.store(rank.0, Relaxed);
        self.trade(rank, exchange).map_or_else(|| self.see_off(rank), |()| Ok(Resumed::Batch))
    }
}
