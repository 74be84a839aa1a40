//! The simulated time as a rank sees it, and the time that the rank has yet to be billed for.
//!
//! Invariant: readings never go back. Computation is billed at the next call that takes time, so
//! calls that take none do not split a burst.

use std::cell::Cell;

use mpirage_base::{Flops, Seconds, Speed};
use mpirage_live::{Command, Welcome};
use mpirage_mpi::{Call, Site};

use super::link::exchange;
use super::{Phase, Rank};
use crate::hosting::Burst;

/// A loop that reads the clock hands over once in so many readings, to let other ranks run.
const MOST_READINGS: u32 = 16_384;
/// A longer burst between two readings goes to the engine, since other ranks may share the core.
const LONGEST_ESTIMATE: Seconds = Seconds(2e-6);
const LONGEST_NOISE: Seconds = Seconds(2e-4);

#[derive(Default)]
pub struct Clock {
    rules: Cell<Welcome>,
    /// As of the last reply.
    now: Cell<Seconds>,
    /// What is owed since then.
    readings: Cell<u32>,
    serial: Cell<Seconds>,
    /// CPU time that several threads spent, and how many at most.
    parallel: Cell<(Seconds, u32)>,
    owes: Cell<bool>,
    serial_at_last_reading: Cell<Seconds>,
    last_reading: Cell<Option<Seconds>>,
    /// What was measured and is not to be billed, while the program asks for that.
    withheld: Cell<Option<Burst>>,
}

impl Clock {
    pub fn follow(&self, rules: Welcome) {
        self.rules.set(rules);
    }

    pub fn rules(&self) -> Welcome {
        self.rules.get()
    }

    #[inline]
    pub fn set(&self, now: Seconds) {
        self.now.set(now);
    }

    #[inline]
    pub fn add(&self, burst: &Burst) {
        if let Some(Burst { cpu, threads }) = self.withheld.get() {
            let sum = Burst { cpu: cpu + burst.cpu, threads: threads.max(burst.threads) };
            return self.withheld.set(Some(sum));
        }
        self.owes.set(true);
        if burst.threads <= 1 {
            self.serial.update(|cpu| cpu + burst.cpu);
        } else {
            self.parallel.update(|(cpu, threads)| (cpu + burst.cpu, threads.max(burst.threads)));
        }
    }

    /// Adds bursts to `sum` from now on, or bills them if there is none. Gives the sum so far.
    pub fn withhold(&self, sum: Option<Burst>) -> Option<Burst> {
        self.withheld.replace(sum)
    }

    pub fn speed(&self) -> Speed {
        self.rules().speed
    }

    /// Forgets the computation that is not billed yet.
    pub fn forgive(&self) {
        self.serial.take();
        self.parallel.take();
        self.serial_at_last_reading.take();
    }

    /// In a loop that has long computed nothing, a short burst is an interrupt or a cold cache. It
    /// counts only if it comes to the least burst in each of those rounds.
    #[inline]
    pub fn drop_noise(&self, idle_rounds: u32) {
        let noise = (self.rules().least_burst * f64::from(idle_rounds)).min(LONGEST_NOISE);
        if self.serial.get() < noise {
            self.serial.take();
            self.serial_at_last_reading.take();
        }
    }

    /// Drops what is owed, as a skipped poll does, unless it holds a burst that counts.
    #[inline]
    pub fn waive(&self) -> bool {
        let idle = !self.counts(self.serial.get()) && !self.counts(self.parallel.get().0);
        if idle {
            self.readings.take();
            self.forgive();
        }
        idle
    }

    #[inline]
    fn counts(&self, cpu: Seconds) -> bool {
        cpu.0 > 0.0 && cpu >= self.rules().least_burst
    }

    /// Turns what is owed into commands.
    #[inline]
    pub fn settle(&self, commands: &mut Vec<Command>, site: Site) {
        if self.owes.take() {
            self.pay(commands, site);
        }
    }

    #[inline(never)]
    fn pay(&self, commands: &mut Vec<Command>, site: Site) {
        let times = self.readings.take();
        if times > 0 {
            commands.push(Command::Perform(Call::ReadClock { times }, site));
        }
        for (cpu, threads) in [(self.serial.get(), 1), self.parallel.get()] {
            if self.counts(cpu) {
                let compute = Call::Compute { flops: self.flops(cpu), threads };
                commands.push(Command::Perform(compute, site));
            }
        }
        self.forgive();
    }

    /// The work that this machine does in `cpu`.
    pub fn flops(&self, cpu: Seconds) -> Flops {
        Flops(cpu.0 * self.rules().machine_speed.0)
    }

    /// Whether the rank can tell the time without the engine, given that it has no command queued.
    #[inline]
    fn is_known(&self) -> bool {
        self.readings.get() < MOST_READINGS
            && self.serial.get() - self.serial_at_last_reading.get() < LONGEST_ESTIMATE
            && self.parallel.get().1 == 0
    }

    /// Whether a reading needs no engine, since it follows another: any call would have paid that.
    #[inline]
    pub fn repeats(&self) -> bool {
        self.readings.get() > 0 && self.is_known()
    }

    #[inline]
    fn read(&self) -> Seconds {
        let mut now = self.now.get() + self.rules().clock_cost * f64::from(self.readings.get());
        if self.counts(self.serial.get()) {
            now += Seconds(self.flops(self.serial.get()).0 / self.speed().0);
        }
        now = self.last_reading.get().map_or(now, |last| last.max(now));
        self.last_reading.set(Some(now));
        self.serial_at_last_reading.set(self.serial.get());
        self.readings.update(|readings| readings + 1);
        self.owes.set(true);
        now
    }
}

impl Rank {
    #[inline]
    pub fn read_clock(&self) -> Seconds {
        if self.clock.readings.get() == 0 {
            self.polls.note(&exchange().batch.commands);
        }
        self.clock.drop_noise(self.polls.take_idle_rounds());
        if !self.clock.repeats() {
            self.prepare_reading();
        }
        self.clock.read()
    }

    #[inline(never)]
    fn prepare_reading(&self) {
        if self.phase.get() == Phase::Before && self.clock.last_reading.get().is_none() {
            self.clock.forgive();
        }
        if !(self.clock.is_known() && exchange().batch.commands.is_empty()) {
            self.catch_up();
        }
    }

    /// Returns when the simulated time has reached the point where the program is.
    pub fn catch_up(&self) {
        let mut exchange = exchange();
        self.clock.settle(&mut exchange.batch.commands, self.site.get());
        if !exchange.batch.commands.is_empty() {
            drop(exchange);
            self.hand_over();
        }
    }
}
