//! The collectives that only move data.

use std::sync::Arc;

use mpirage_live::{Need, Pick};
use mpirage_mpi::{Collective, CollectiveKind, CommRank, Neighbours, Root, Sizes};
use rustc_hash::FxHashMap;

use super::{Context, Described, Region};
use crate::abi::*;
use crate::objects::{Adjacent, Flow, Layout};
use crate::rank::{Result, error};

impl Context<'_> {
    /// Whether `region` is `MPI_IN_PLACE`, where an intracommunicator allows that.
    fn in_place(&self, region: Region) -> bool {
        region.address().is_in_place() && !self.comm.is_inter()
    }

    fn seat_of(&self, peer: CommRank) -> u32 {
        self.comm.peer_seats().start + peer.0
    }

    /// The block of the caller's own, and the blocks of all, where a rooted call has them.
    fn rooted(&self, own: Region, all: Region, root: Root) -> Result<(Collective, [Layout; 2])> {
        let in_place = self.is_root(root) && self.in_place(own);
        let every = if self.is_root(root) {
            all.layout(self.rank, self.comm.peers())?
        } else {
            Layout::NOTHING
        };
        let one = match root {
            _ if in_place => Layout::single(every.block(self.comm.rank())),
            Root::Rank(_) => own.layout(self.rank, 1)?,
            Root::Here | Root::None => Layout::NOTHING,
        };
        let mut timed = Collective { root, in_place, ..self.timed(&one, &every) };
        if let Region::Uniform(..) = all {
            let block = if self.is_root(root) { every.sizes() } else { one.sizes() };
            (timed.send, timed.receive) = (block.clone(), block);
        }
        Ok((timed, [one, every]))
    }
}

pub fn broadcast(cx: &Context<'_>, region: Region, root: c_int) -> Result<Described> {
    let root = cx.root(root)?;
    let data = if root == Root::None { Layout::NOTHING } else { region.layout(cx.rank, 1)? };
    let timed = Collective { root, ..cx.timed(&data, &data) };
    let flow = match root {
        Root::Rank(from) if !cx.is_root(root) => {
            let need = Need::One(Pick { seat: cx.seat_of(from), block: 0 });
            Flow::new(Layout::NOTHING, Some((need, data)))
        }
        _ => Flow::new(data, None),
    };
    Ok((timed, Some(flow)))
}

pub fn to_root(cx: &Context<'_>, from: Region, to: Region, root: c_int) -> Result<Described> {
    let root = cx.root(root)?;
    let (timed, [one, every]) = cx.rooted(from, to, root)?;
    let take = cx.is_root(root).then(|| (Need::All(cx.comm.peer_seats()), every));
    let give = if timed.in_place { Layout::NOTHING } else { one };
    Ok((timed, Some(Flow::new(give, take))))
}

pub fn from_root(cx: &Context<'_>, from: Region, to: Region, root: c_int) -> Result<Described> {
    let root = cx.root(root)?;
    let (mut timed, [one, every]) = cx.rooted(to, from, root)?;
    std::mem::swap(&mut timed.send, &mut timed.receive);
    let take = match root {
        Root::Rank(from) if !timed.in_place => {
            Some((Need::One(Pick { seat: cx.seat_of(from), block: cx.comm.rank() }), one))
        }
        _ => None,
    };
    Ok((timed, Some(Flow::new(every, take))))
}

pub fn one_to_all(cx: &Context<'_>, from: Region, to: Region) -> Result<Described> {
    let (all, in_place) = (to.layout(cx.rank, cx.comm.peers())?, cx.in_place(from));
    let own =
        if in_place { Layout::single(all.block(cx.comm.rank())) } else { from.layout(cx.rank, 1)? };
    let timed = Collective { in_place, ..cx.timed(&own, &all) };
    Ok((timed, Some(Flow::new(own, Some((Need::All(cx.comm.peer_seats()), all))))))
}

pub fn one_to_each(cx: &Context<'_>, from: Region, to: Region) -> Result<Described> {
    let (take, in_place) = (to.layout(cx.rank, cx.comm.peers())?, cx.in_place(from));
    let give = if in_place { take.clone() } else { from.layout(cx.rank, cx.comm.peers())? };
    let timed = Collective { in_place, ..cx.timed(&give, &take) };
    let need = Need::Column(cx.comm.peer_seats(), cx.comm.rank());
    Ok((timed, Some(Flow::new(give, Some((need, take))))))
}

pub fn among_neighbours(cx: &Context<'_>, from: Region, to: Region) -> Result<Described> {
    use CollectiveKind::{NeighborAllgather, NeighborAllgatherv};
    let topology = cx
        .comm
        .topology
        .get()
        .ok_or_else(|| error!(MPI_ERR_TOPOLOGY, "the communicator has no topology"))?;
    let [sources, targets] = topology.neighbours(cx.comm.rank());
    let present = |region: Region, side: &Adjacent| -> Result<Layout> {
        Ok(region.layout(cx.rank, side.blocks)?.select(side.ranks.iter().map(|&(block, _)| block)))
    };
    let take = present(to, &sources)?;
    let (give, addressees, need);
    if matches!(cx.kind, NeighborAllgather | NeighborAllgatherv) {
        give = from.layout(cx.rank, u32::from(targets.blocks > 0))?;
        addressees = Vec::new();
        need = Need::Several(
            sources.ranks.iter().map(|&(_, from)| Pick { seat: from.0, block: 0 }).collect(),
        );
    } else {
        give = present(from, &targets)?;
        addressees = targets.ranks.iter().map(|(_, to)| to.0).collect();
        need = Need::MailFrom(cx.comm.rank(), nth_from_each(&sources));
    }
    let [sources, targets] =
        [sources, targets].map(|side| side.ranks.iter().map(|it| it.1).collect());
    let neighbours = Some(Arc::new(Neighbours { sources, targets }));
    let mut timed = Collective { neighbours, ..cx.timed(&give, &take) };
    for (region, sizes) in [(from, &mut timed.send), (to, &mut timed.receive)] {
        if let (Region::Uniform(..), Sizes::Each(each)) = (region, &sizes) {
            *sizes = Sizes::Same(each.first().copied().unwrap_or_default());
        }
    }
    Ok((timed, Some(Flow { addressees, ..Flow::new(give, Some((need, take))) })))
}

/// A rank that is a source several times gives its blocks for the caller in turn.
fn nth_from_each(sources: &Adjacent) -> Vec<Pick> {
    let mut taken = FxHashMap::default();
    let next = |&(_, from): &(u32, CommRank)| {
        let block = *taken.entry(from).and_modify(|block| *block += 1).or_insert(0);
        Pick { seat: from.0, block }
    };
    sources.ranks.iter().map(next).collect()
}
