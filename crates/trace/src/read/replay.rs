//! The future of a replayed rank, and the places that its calls come from.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mpirage_base::{Diagnostic, Location, Result};
use mpirage_mpi::{BasicType, Call, Outcome, Rank, Site, Sites, SourceLine, World, WorldRank};
use rustc_hash::FxHashMap;

use super::{Format, Trace, native, simgrid};

#[derive(Clone)]
pub struct Step {
    pub call: Call,
    pub site: Site,
}

/// One rank's way through a trace.
pub trait Play {
    /// Replaces `step`, which gave `outcome`, with the next. False at the end.
    fn advance(&mut self, step: &mut Step, outcome: &Outcome) -> Result<bool>;

    /// The line of the step, or of the error.
    fn line(&self) -> u64;
}

/// Call sites, which count from 1.
#[derive(Default)]
pub struct Places {
    lines: RefCell<Vec<Rc<SourceLine>>>,
    sites: RefCell<FxHashMap<Rc<SourceLine>, Site>>,
}

impl Places {
    pub fn intern(&self, line: SourceLine) -> Site {
        let mut lines = self.lines.borrow_mut();
        *self.sites.borrow_mut().entry(line.into()).or_insert_with_key(|line| {
            lines.push(line.clone());
            Site(lines.len() as u64)
        })
    }
}

struct Replay {
    trace: Trace,
    /// The line that each rank has reached.
    lines: Vec<Cell<u64>>,
    places: Places,
    default_type: Cell<BasicType>,
}

impl Sites for Replay {
    fn locate(&self, site: Site) -> Option<Rc<SourceLine>> {
        match &self.trace.0.format {
            Format::Native(frame) => frame.site(site).cloned().map(Rc::new),
            Format::Simgrid(_) => {
                self.places.lines.borrow().get(site.index().checked_sub(1)?).cloned()
            }
        }
    }

    fn position(&self, rank: WorldRank) -> Option<Location> {
        Some(self.trace.0.text.location(rank, self.lines.get(rank.index())?.get()))
    }
}

pub fn spawn(trace: Trace, world: &World) {
    let replay = Rc::new(Replay {
        lines: vec![Cell::new(0); trace.ranks() as usize],
        trace,
        places: Places::default(),
        default_type: Cell::new(BasicType::Byte),
    });
    if let Format::Simgrid(_) = replay.trace.0.format {
        world.trust_vector_sizes();
    }
    world.set_sites(replay.clone());
    world.spawn(|rank| play(replay.clone(), rank));
}

enum Player<'a> {
    Native(native::Player<'a>),
    Simgrid(simgrid::Player<'a>),
}

impl Replay {
    fn player<'a>(&'a self, rank: &'a Rank) -> Player<'a> {
        let Self { trace: Trace(opened), places, default_type, .. } = self;
        let (text, options) = (&opened.text, &opened.options);
        match &opened.format {
            Format::Native(frame) => {
                Player::Native(native::Player::new(rank, frame, options, text.cursor(rank.id())))
            }
            Format::Simgrid(survey) => {
                let context = simgrid::Context { text, survey, options, places, default_type };
                Player::Simgrid(simgrid::Player::new(context, text.cursor(rank.id())))
            }
        }
    }

    #[inline]
    fn advance(
        &self,
        player: &mut impl Play,
        rank: WorldRank,
        step: &mut Step,
        outcome: &Outcome,
    ) -> Result<bool> {
        let advanced = player.advance(step, outcome);
        self.lines[rank.index()].set(player.line());
        advanced.map_err(|error| self.located(rank, error))
    }

    #[cold]
    fn located(&self, rank: WorldRank, error: Diagnostic) -> Diagnostic {
        error.or_at(self.trace.0.text.location(rank, self.lines[rank.index()].get()))
    }
}

async fn play(replay: Rc<Replay>, rank: Rank) -> Result<()> {
    let mut player = replay.player(&rank);
    let mut step = Step { call: Call::Finalize, site: Site::UNKNOWN };
    let mut outcome = Outcome::default();
    while match &mut player {
        Player::Native(player) => replay.advance(player, rank.id(), &mut step, &outcome)?,
        Player::Simgrid(player) => replay.advance(player, rank.id(), &mut step, &outcome)?,
    } {
        if !outcome.completed.is_empty() && replay.trace.0.text.is_crowded() {
            outcome.completed = Vec::new();
        }
        let performed = rank.perform(&step.call, step.site, &mut outcome).await;
        performed.map_err(|error| replay.located(rank.id(), error))?;
        if matches!(step.call, Call::FreeRequest(_)) {
            // They carry no data here, and would only pile up.
            rank.take_orphans();
        }
    }
    Ok(())
}
