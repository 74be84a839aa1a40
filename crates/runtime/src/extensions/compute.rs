//! Computation and sleep that a program declares, and does not do.

use mpirage_base::{Flops, Seconds};
use mpirage_mpi::Call;

use super::enter;
use crate::abi::c_int;
use crate::abi::entry::{Caller, export};
use crate::hosting::Burst;
use crate::rank::Rank;

pub fn charge(rank: &Rank, flops: Flops, threads: u32) {
    if flops.0 > 0.0 {
        rank.submit(Call::Compute { flops, threads: threads.max(1) });
    }
}

fn execute(function: &'static str, caller: Caller, amount: f64, work: impl Fn(&Rank) -> Flops) {
    enter(function, caller, |rank, _| {
        if !(amount.is_finite() && amount >= 0.0) {
            rank.stop(format!("gives {function} {amount}, which is no amount of work"), 1);
        }
        charge(rank, work(rank), 1);
    });
}

extern "C" fn flops(caller: Caller, flops: f64) {
    execute("smpi_execute_flops", caller, flops, |_| Flops(flops));
}

/// As if this machine had computed for so long.
extern "C" fn seconds_here(caller: Caller, seconds: f64) {
    execute("smpi_execute", caller, seconds, |rank| {
        let counts = Seconds(seconds) >= rank.clock.rules().least_burst;
        rank.clock.flops(Seconds(if counts { seconds } else { 0.0 }))
    });
}

/// As much as the simulated host computes in that time, at its nominal speed.
extern "C" fn seconds_there(caller: Caller, seconds: f64) {
    execute("smpi_execute_benched", caller, seconds, |rank| Seconds(seconds) * rank.clock.speed());
}

/// Fortran passes the amount by reference.
macro_rules! export_to_both {
    ($function:ident as $($name:ident and $fortran:ident),*) => {
        export!($function as $($name),*);
        const _: () = {
            extern "C" fn by_reference(caller: Caller, amount: &f64) {
                $function(caller, *amount);
            }
            export!(by_reference as $($fortran),*);
        };
    };
}

export_to_both!(flops as smpi_execute_flops and smpi_execute_flops_);
export_to_both!(flops as smpi_execute_flops_benched and smpi_execute_flops_benched_);
export_to_both!(seconds_here as smpi_execute and smpi_execute_);
export_to_both!(seconds_there as smpi_execute_benched and smpi_execute_benched_);

fn sleep(caller: Caller, duration: Seconds) -> c_int {
    enter("smpi_sleep", caller, |rank, _| rank.submit(Call::Sleep(duration)));
    0
}

extern "C" fn sleep_seconds(caller: Caller, seconds: u32) -> c_int {
    sleep(caller, Seconds(seconds.into()))
}

extern "C" fn sleep_microseconds(caller: Caller, microseconds: u32) -> c_int {
    sleep(caller, Seconds(f64::from(microseconds) / 1e6))
}

extern "C" fn stop_measuring(caller: Caller) {
    enter("smpi_bench_end", caller, |rank, _| rank.clock.withhold(Some(Burst::default())));
}

extern "C" fn start_measuring(caller: Caller) {
    enter("smpi_bench_begin", caller, |rank, _| rank.clock.withhold(None));
}

export!(sleep_seconds as smpi_sleep);
export!(sleep_microseconds as smpi_usleep);
export!(stop_measuring as smpi_bench_end);
export!(start_measuring as smpi_bench_begin);
