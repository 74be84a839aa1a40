//! Values that change over time: the speed or state of a host, or those of a link.

use std::f64::consts::TAU;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use mpirage_base::{Diagnostic, Location, Result, Seconds};

use crate::text::{self, excerpt};
use crate::{HostId, LinkId};

/// The shortest loop, on average. A shorter one would keep the clock from moving on.
const SHORTEST_LOOP: f64 = 1e-9;

/// What a profile changes, and so what its values mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProfileTarget {
    /// A factor on the nominal speed; may be 0.
    HostSpeed(HostId),
    /// 0 is off, anything else on.
    HostState(HostId),
    /// Bytes per second; may be 0.
    LinkBandwidth(LinkId),
    /// Seconds.
    LinkLatency(LinkId),
    /// 0 is off, anything else on.
    LinkState(LinkId),
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub target: ProfileTarget,
    pub(crate) scale: f64,
    pattern: Arc<Pattern>,
    seed: u64,
}

impl Profile {
    pub(crate) fn new(target: ProfileTarget, pattern: Arc<Pattern>, seed: u64) -> Result<Self> {
        // Old files write -1 for a resource that is off.
        let is_state = matches!(target, ProfileTarget::HostState(_) | ProfileTarget::LinkState(_));
        match &pattern.negative_value {
            Some(location) if !is_state => {
                Err(Diagnostic::at(location.clone(), "this value is negative")
                    .help("a speed factor, bandwidth or latency is 0 or more"))
            }
            _ => Ok(Self { target, scale: 1.0, pattern, seed }),
        }
    }

    /// The same events each time, also if they are drawn at random.
    pub fn events(&self) -> Events {
        let random = Rng::with_seed(self.seed);
        Events { pattern: self.pattern.clone(), scale: self.scale, random, next: 0, date: 0.0 }
    }
}

/// Dates never decrease. It may be endless.
#[derive(Clone, Debug)]
pub struct Events {
    pattern: Arc<Pattern>,
    scale: f64,
    random: Rng,
    next: usize,
    date: f64,
}

impl Iterator for Events {
    type Item = (Seconds, f64);

    fn next(&mut self) -> Option<Self::Item> {
        if self.next == self.pattern.steps.len() {
            self.date += self.pattern.pause?;
            self.next = 0;
        }
        let (delay, value) = self.pattern.steps.get(self.next)?;
        self.next += 1;
        self.date += delay.draw(&mut self.random);
        let value = (value.draw(&mut self.random) * self.scale).min(f64::MAX);
        self.date.is_finite().then_some((Seconds(self.date), value))
    }
}

#[derive(Clone, Copy, Debug)]
enum Law {
    Fixed(f64),
    Uniform { low: f64, high: f64 },
    Normal { mean: f64, deviation: f64 },
    Exponential { rate: f64 },
}

impl Law {
    fn read<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<Self> {
        let word = words.next().unwrap_or_default();
        let mut next = || number(words.next().unwrap_or_default());
        Ok(match word.to_uppercase().as_str() {
            "DET" => Self::Fixed(next()?),
            "UNIF" | "UNIFORM" => Self::Uniform { low: next()?, high: next()? },
            "NORM" | "NORMAL" | "GAUSS" | "GAUSSIAN" => {
                Self::Normal { mean: next()?, deviation: next()? }
            }
            "EXP" | "EXPONENTIAL" => match next()? {
                rate if rate > 0.0 => Self::Exponential { rate },
                _ => return Err(Diagnostic::new("this rate is not positive").help("raise it")),
            },
            _ => Self::Fixed(number(word)?),
        })
    }

    fn mean(self) -> f64 {
        match self {
            Self::Fixed(mean) | Self::Normal { mean, .. } => mean,
            Self::Uniform { low, high } => low.midpoint(high),
            Self::Exponential { rate } => 1.0 / rate,
        }
    }

    /// Never negative.
    fn draw(self, random: &mut Rng) -> f64 {
        let mut exponential = || -(1.0 - random.f64()).ln();
        let value = match self {
            Self::Fixed(value) => value,
            Self::Exponential { rate } => exponential() / rate,
            Self::Normal { mean, deviation } => {
                mean + deviation * (2.0 * exponential()).sqrt() * (TAU * random.f64()).cos()
            }
            Self::Uniform { low, high } => low + (high - low) * random.f64(),
        };
        value.max(0.0)
    }
}

/// The content of a profile file.
#[derive(Debug, Default)]
pub(crate) struct Pattern {
    /// The delay since the previous event, and the value.
    steps: Vec<(Law, Law)>,
    /// From the last event to the restart, if it loops.
    pause: Option<f64>,
    negative_value: Option<Location>,
}

/// What the lines so far say about those to come.
#[derive(Default)]
struct Reader {
    pattern: Pattern,
    stochastic: bool,
    period: Option<f64>,
    /// Of the last event, on average.
    date: f64,
}

impl Pattern {
    /// `text` starts on `first_line` of `path`. A `period` that is not positive is none.
    pub fn parse(text: &str, path: &Path, first_line: u64, period: Option<f64>) -> Result<Self> {
        let mut reader = Reader { period, ..Reader::default() };
        let mut last = first_line;
        for (number, line) in text::lines(text) {
            last = first_line + number - 1;
            let here = || Location::line(path, last);
            let line = line.split(['#', '%']).next().unwrap_or_default();
            reader.read(line, here).map_err(|error| error.or_at(here()))?;
        }
        reader.finish().map_err(|error| error.or_at(Location::line(path, last)))
    }
}

impl Reader {
    fn read(&mut self, line: &str, here: impl Fn() -> Location) -> Result<()> {
        let mut words = line.split_whitespace().peekable();
        let Some(first) = words.peek() else { return Ok(()) };
        match first.to_uppercase().as_str() {
            "PERIODICITY" => self.period = Some(number(words.nth(1).unwrap_or_default())?),
            "LOOPAFTER" => self.pattern.pause = Some(number(words.nth(1).unwrap_or_default())?),
            "STOCHASTIC" => {
                self.stochastic = true;
                words.next();
                if words.next_if(|word| word.eq_ignore_ascii_case("LOOP")).is_some() {
                    self.pattern.pause.get_or_insert(0.0);
                }
            }
            _ => {
                let (when, value) = (Law::read(&mut words)?, Law::read(&mut words)?);
                if value.mean() < 0.0 {
                    self.pattern.negative_value.get_or_insert_with(here);
                }
                self.add_step(when, value)?;
            }
        }
        words.next().map_or(Ok(()), |extra| {
            Err(Diagnostic::new(format!("unexpected `{}`", excerpt(extra))).help(LINE_FORM))
        })
    }

    fn add_step(&mut self, when: Law, value: Law) -> Result<()> {
        let delay = match (when, value) {
            _ if self.stochastic => when,
            (Law::Fixed(date), Law::Fixed(_)) => Law::Fixed(date - self.date),
            _ => {
                return Err(Diagnostic::new("this line is random, but the profile is not")
                    .help("start the profile with the line `STOCHASTIC`"));
            }
        };
        if delay.mean() < 0.0 {
            return Err(Diagnostic::new("this event goes back in time")
                .help("sort the events by date, from 0 on"));
        }
        self.date = if self.stochastic { self.date + when.mean() } else { when.mean() };
        self.pattern.steps.push((delay, value));
        Ok(())
    }

    fn finish(mut self) -> Result<Pattern> {
        if let Some(period) = self.period.filter(|&period| period > 0.0) {
            if self.stochastic || self.pattern.pause.is_some_and(|pause| pause != 0.0) {
                return Err(Diagnostic::new(
                    "a periodicity cannot go with LOOPAFTER or STOCHASTIC",
                )
                .help("keep only LOOPAFTER"));
            }
            self.pattern.pause = Some(period - self.date);
        }
        match self.pattern.pause {
            Some(pause) if pause < 0.0 => {
                Err(Diagnostic::new("this profile restarts before its last event")
                    .help(format!("let each loop last at least {} seconds", self.date)))
            }
            Some(pause) if self.date + pause < SHORTEST_LOOP && !self.pattern.steps.is_empty() => {
                Err(Diagnostic::new("this profile loops without letting time pass")
                    .help("give LOOPAFTER a positive delay"))
            }
            _ => Ok(self.pattern),
        }
    }
}

const LINE_FORM: &str = "a line of a profile is a date in seconds and a value, as in `2.5 0.8`";

pub(crate) fn number(word: &str) -> Result<f64> {
    word.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
        let cause = match word {
            "" => "a number is missing".to_owned(),
            _ => format!("`{}` is not a finite number", excerpt(word)),
        };
        Diagnostic::new(cause).help(LINE_FORM)
    })
}
