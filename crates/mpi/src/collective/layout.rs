//! How a team's members are spread over hosts, for the algorithms that treat hosts apart.

use std::rc::Rc;

use indexmap::IndexMap;
use mpirage_platform::HostId;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Team;
use crate::{Group, WorldRank};

/// How many members the cached layouts may hold for each rank of the run, beyond a first million.
const CACHED_PER_RANK: usize = 8;

/// Each is worked out once and shared by all members. `None` is a team that has only one level.
#[derive(Default)]
pub(crate) struct Layouts {
    known: FxHashMap<Group, Option<Rc<Layout>>>,
    members: usize,
}

pub(super) struct Layout {
    /// The members on each host. Hosts are in the order of their first members.
    hosts: Vec<Group>,
    /// The first member of each host, the second of each, and so on while all hosts have one.
    rows: Vec<Group>,
    seats: Vec<Seat>,
    /// Every host has as many members.
    pub is_even: bool,
    /// Each host's members follow one another.
    pub is_consecutive: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub host: u32,
    pub row: u32,
}

impl Layout {
    fn of(members: &Group, host_of: &[HostId]) -> Option<Self> {
        let mut hosts = IndexMap::<HostId, Vec<WorldRank>, FxBuildHasher>::default();
        let seat = |member: WorldRank| {
            let entry = hosts.entry(host_of[member.index()]);
            let (host, neighbours) = (entry.index() as u32, entry.or_default());
            neighbours.push(member);
            Seat { host, row: neighbours.len() as u32 - 1 }
        };
        let seats: Vec<_> = members.iter().map(seat).collect();
        let fewest = hosts.values().map(Vec::len).min()?;
        (hosts.len() > 1 && hosts.len() < seats.len()).then(|| Self {
            rows: (0..fewest).map(|row| hosts.values().map(|host| host[row]).collect()).collect(),
            is_even: fewest * hosts.len() == seats.len(),
            is_consecutive: seats.is_sorted_by_key(|seat| seat.host),
            hosts: hosts.into_values().map(Group::from_iter).collect(),
            seats,
        })
    }

    pub fn seat(&self, member: u32) -> Seat {
        self.seats[member as usize]
    }
}

/// A member's view of a team that has several members on some of its several hosts.
pub(super) struct Levels<'a> {
    pub layout: Rc<Layout>,
    pub seat: Seat,
    /// The members on its host.
    pub local: Team<'a>,
}

impl<'a> Levels<'a> {
    /// One member of each host, if this one is among them.
    pub fn row(&self, row: u32) -> Option<Team<'a>> {
        let team = || self.local.level(self.layout.rows[row as usize].clone(), self.seat.host);
        (self.seat.row == row).then(team)
    }
}

impl<'a> Team<'a> {
    pub(super) fn layout(&self) -> Option<Rc<Layout>> {
        if self.is_level || self.size() < 3 || !self.second.is_empty() {
            return None;
        }
        let (layouts, hosts) = (&mut self.strand.state().layouts, self.strand.world.hosts());
        if let Some(layout) = layouts.known.get(&self.first) {
            return layout.clone();
        }
        if layouts.members > (1 << 20) + CACHED_PER_RANK * hosts.len() {
            *layouts = Layouts::default();
        }
        layouts.members += self.size() as usize;
        let layout = Layout::of(&self.first, hosts).map(Rc::new);
        layouts.known.insert(self.first.clone(), layout.clone());
        layout
    }

    /// Only for a team that has a layout.
    pub(super) fn levels(&self) -> Levels<'a> {
        let layout = self.layout().expect("a two-level algorithm applies only to such a team");
        let seat = layout.seat(self.me());
        Levels {
            local: self.level(layout.hosts[seat.host as usize].clone(), seat.row),
            layout,
            seat,
        }
    }
}
