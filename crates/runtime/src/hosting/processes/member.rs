//! The rank's side of process hosting.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32};

use mpirage_base::{Diagnostic, Result};
use mpirage_live::Exchange;
use mpirage_mpi::WorldRank;
use mpirage_simulation::{RANK_VARIABLE, SEAT_VARIABLE};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::affinity;
use super::mailbox::{Bell, Channel};
use crate::hosting::board::{self, Seat};
use crate::hosting::context::{Context, Mode};
use crate::hosting::failure::LastCall;
use crate::hosting::interpose::output;
use crate::hosting::memory::SegmentId;
use crate::hosting::{crash, environment, meter, openmp};

/// The rank that the keeper forked this process for, unless it has run another program since.
static FORKED_AS: AtomicU32 = AtomicU32::new(u32::MAX);
static IS_PARKED: AtomicBool = AtomicBool::new(false);

/// Tells the processes that are started from now on, and all that they start, which rank they are.
pub fn offer_seat(board: SegmentId, rank: WorldRank) {
    let ranks = board::get().ranks;
    environment::replace(SEAT_VARIABLE, format!("{SEAT_VARIABLE}={},{ranks},{rank}", board.0));
    offer_rank(rank);
}

pub fn offer_rank(rank: WorldRank) {
    environment::replace(RANK_VARIABLE, format!("{RANK_VARIABLE}={rank}"));
}

/// In a new process. Returns at its first turn.
pub fn take_seat(rank: WorldRank) {
    let _ = set_parent_process_death_signal(Some(Signal::KILL));
    FORKED_AS.store(rank.0, Relaxed);
    board::seats()[rank.index()].bell.wait(None);
}

fn find_seat() -> Result<Option<WorldRank>> {
    if FORKED_AS.load(Relaxed) != u32::MAX {
        return Ok(Some(WorldRank(FORKED_AS.load(Relaxed))));
    }
    let offer = environment::get(SEAT_VARIABLE).and_then(|offer| str::from_utf8(offer).ok());
    let numbers = offer.unwrap_or_default().split(',').filter_map(|field| field.parse().ok());
    let [board, ranks, rank] = numbers.collect::<Vec<u64>>()[..] else { return Ok(None) };
    board::open(SegmentId(board), ranks as u32)?;
    Ok(Some(WorldRank(rank as u32)))
}

/// Makes this process a rank of the run that started it. `None` if it is not to be one.
pub fn join() -> Result<Option<WorldRank>> {
    let Some(rank) = find_seat()? else { return Ok(None) };
    let seat = &board::seats()[rank.index()];
    match seat.member.load(Relaxed) {
        0 => {}
        // It is a tool that the rank runs.
        member if std::fs::exists(format!("/proc/{member}")).unwrap_or(false) => return Ok(None),
        _ => {
            let cause =
                format!("rank {rank} starts a second MPI program, after its first has ended");
            return Err(Diagnostic::new(cause).help("give each program a `mpirage run` of its own"));
        }
    }
    Mode::Processes.set();
    crate::allocator::pool_for_this_thread();
    let _ = set_parent_process_death_signal(Some(Signal::KILL));
    openmp::default_to(seat.cores.load(Relaxed));
    Ok(Some(rank))
}

/// Shows the engine the rank's latest call, in case the rank dies without a word.
#[inline]
pub fn publish_call(context: &Context) {
    let seat = &board::seats()[context.rank.index()];
    if seat.member.load(Relaxed) == 0 {
        seat.member.store(std::process::id(), Relaxed);
        crash::catch_in_place_of_gfortran();
    }
    // SAFETY: the rank has the turn.
    unsafe { *seat.last_call.get() = LastCall::new(context.last_call.get()) };
}

pub fn has_turn() -> bool {
    !IS_PARKED.load(Relaxed)
}

#[inline(never)]
pub fn hand_over(exchange: &mut Exchange) {
    let context = Context::entered();
    let seat = &board::seats()[context.rank.index()];
    seat.holds_output.store(output::is_held(context), Relaxed);
    let channel = Channel::new(|| park(context, seat));
    let reply = channel.send(&exchange.batch).and_then(|()| {
        exchange.batch.commands.clear();
        exchange.batch.payloads.clear();
        channel.receive()
    });
    exchange.reply = reply.expect("a rank and its engine are the same library");
    seat.holds_output.store(false, Relaxed);
    affinity::follow_engine();
    meter::was_parked();
}

#[inline(always)]
fn park(context: &Context, seat: &Seat) -> bool {
    let engine = &board::get().mailbox.bell;
    IS_PARKED.store(true, Relaxed);
    engine.ring(Bell::TURN);
    seat.bell.wait(None);
    if seat.is_dismissed.load(Acquire) {
        output::flush(context);
        engine.ring(Bell::TURN);
        // The keeper ends it, and any script around it, without a word from either.
        loop {
            seat.bell.wait(None);
        }
    }
    IS_PARKED.store(false, Relaxed);
    true
}
