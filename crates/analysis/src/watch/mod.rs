//! Follows a run, event by event.

mod calls;
mod steps;

use mpirage_base::Seconds;
use mpirage_mpi::{Detail, Event, Observer, World};

use self::calls::RankState;
use self::steps::{Parcel, Strand};
use crate::Explanation;
use crate::blame::{Blame, culprits};
use crate::links::Links;
use crate::path::{Mark, Part, Tree};
use crate::places::Places;
use crate::split::add_to;
use crate::timeline::Timeline;
use crate::traffic::Traffic;

const LINKS_LISTED: usize = 100;
/// As many as the timeline may want to focus on.
const CULPRITS_IN_FOCUS: usize = 4;

/// Attach it with [`World::observe`].
pub struct Analysis {
    ranks: Vec<RankState>,
    /// By id; the ranks' own come first.
    strands: Vec<Strand>,
    /// By slot.
    parcels: Vec<Parcel>,
    tree: Tree,
    places: Places,
    blame: Blame,
    traffic: Traffic,
    links: Links,
    timeline: Timeline,
}

impl Observer for Analysis {
    #[inline]
    fn observe(&mut self, now: Seconds, event: &Event<'_>) {
        match *event {
            Event::CallBegan(caller) => self.begin_call(caller, now),
            Event::CallEnded(caller, outcome) => self.end_call(caller, outcome, now),
            Event::RankEnded(rank) => self.end_rank(rank),
            Event::Step(step) => self.step(step, now),
            Event::LinkUsed(link, load, since) => return self.links.note_load(link, load, since),
            _ => return,
        }
        if self.tree.is_overgrown() || self.timeline.is_full() {
            self.make_room(now);
        }
    }

    fn detail(&self) -> Detail {
        Detail::Causes
    }
}

impl Analysis {
    pub fn new(world: &World) -> Self {
        let ranks = world.size() as usize;
        Self {
            ranks: std::iter::repeat_with(RankState::default).take(ranks).collect(),
            strands: vec![Strand::default(); ranks],
            parcels: Vec::new(),
            tree: Tree::new(),
            places: Places::default(),
            blame: Blame::new(ranks),
            traffic: Traffic::new(world.size()),
            links: Links::new(world.platform().clone()),
            timeline: Timeline::new(ranks),
        }
    }

    #[cold]
    fn make_room(&mut self, now: Seconds) {
        if self.tree.is_overgrown() {
            let shadows = self.ranks.iter_mut().filter_map(|rank| rank.shadow());
            let marks = self.strands.iter_mut().chain(shadows).map(|strand| &mut strand.mark);
            let marks = marks.chain(self.parcels.iter_mut().map(|parcel| &mut parcel.mark));
            self.tree.collect(marks.map(|mark| &mut mark.leg).collect(), now);
        }
        if self.timeline.is_full() {
            self.blame.settle(&mut self.places);
            self.timeline.make_room(&culprits(&self.blame.guilts, CULPRITS_IN_FOCUS), now);
        }
    }

    /// Call it once every rank has ended.
    pub fn finish(self, world: &World) -> Explanation {
        let Self { ranks, strands, tree, mut places, mut blame, mut timeline, .. } = self;
        let mut end = Mark::default();
        strands[..ranks.len()].iter().for_each(|strand| _ = end.join(&strand.mark));
        let path = tree.path_to(end.leg);
        let (mut parts, mut critical) = (Default::default(), vec![Seconds::ZERO; ranks.len()]);
        for leg in &path {
            add_to(&mut parts, &leg.parts);
            critical[leg.rank.index()] += leg.parts[Part::Compute];
            places.tally(leg.place).critical += leg.duration();
        }

        blame.settle(&mut places);
        let culprits = culprits(&blame.guilts, CULPRITS_IN_FOCUS);
        let worst = culprits.first().and_then(|&rank| blame.guilts[rank].worst);
        timeline.finish(&culprits, worst.map_or(Seconds::ZERO, |(burst, _)| burst.start), end.date);
        Explanation {
            duration: end.date,
            gains: end.gains,
            parts,
            is_thinned: tree.is_thinned(),
            splits: ranks.into_iter().map(|rank| rank.split).collect(),
            critical,
            guilts: blame.guilts,
            held_by_network: blame.network,
            places: places.locate(world.sites().map(|sites| &**sites)),
            links_used: self.links.used(),
            links: self.links.finish(end.date, &path, world.hosts(), LINKS_LISTED),
            traffic: self.traffic,
            path,
            timeline,
            world: world.clone(),
        }
    }
}
