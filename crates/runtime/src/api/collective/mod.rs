//! Collective operations. Each is described once, for its blocking, immediate and persistent forms.

mod movement;
mod reduction;
mod region;

use std::cell::Cell;
use std::rc::Rc;

use mpirage_base::Bytes;
use mpirage_mpi::{
    Call, Collective, CollectiveKind, CollectiveKind::*, Element, Launch, Operation, Root,
};

use self::movement::*;
use self::reduction::*;
use self::region::{Region, Region::*};
use crate::abi::*;
use crate::objects::{Comm, Flow, Layout, Plan, Request, Work};
use crate::rank::{Rank, Result};

/// What the descriptions of the operations start from.
struct Context<'a> {
    rank: &'a Rank,
    comm: &'a Comm,
    kind: CollectiveKind,
}

/// An operation as the engine times it, and the data that it moves, if any.
type Described = (Collective, Option<Flow>);

impl Context<'_> {
    fn plan(&self, describe: Describe<'_>) -> Result<(Operation, Option<Rc<Plan>>)> {
        let (timed, flow) = describe(self)?;
        let plan = flow.map(|flow| {
            let meeting = Cell::new(self.comm.next_meeting());
            Rc::new(Plan { meeting, seat: self.comm.seat(), flow })
        });
        Ok((Operation::Collective(Box::new(timed)), plan))
    }

    /// With the sizes of these layouts.
    fn timed(&self, send: &Layout, receive: &Layout) -> Collective {
        let element =
            send.datatype().or(receive.datatype()).map_or(Element::BYTE, |it| it.element());
        let empty = Collective::new(self.kind, self.comm.id, Bytes::ZERO);
        Collective { send: send.sizes(), receive: receive.sizes(), element, ..empty }
    }

    fn root(&self, root: c_int) -> Result<Root> {
        match root {
            MPI_ROOT if self.comm.is_inter() => Ok(Root::Here),
            MPI_PROC_NULL if self.comm.is_inter() => Ok(Root::None),
            _ => self.comm.member(root, MPI_ERR_ROOT).map(Root::Rank),
        }
    }

    fn is_root(&self, root: Root) -> bool {
        root == if self.comm.is_inter() { Root::Here } else { Root::Rank(self.comm.members.rank) }
    }
}

type Describe<'a> = &'a dyn Fn(&Context<'_>) -> Result<Described>;

/// Only a barrier tells a rank anything by ending. From the others, it waits for its data if any.
fn block(rank: &Rank, kind: CollectiveKind, comm: CommHandle, describe: Describe<'_>) -> Result {
    match enter(rank, kind, comm, describe)? {
        Some(plan) => return plan.take(rank),
        None => rank.catch_up(),
    }
    Ok(())
}

/// Apart, as a waiting rank's frames get copied.
#[inline(never)]
fn enter(
    rank: &Rank,
    kind: CollectiveKind,
    comm: CommHandle,
    describe: Describe<'_>,
) -> Result<Option<Rc<Plan>>> {
    let (operation, plan) = Context { rank, comm: &*rank.comm(comm)?, kind }.plan(describe)?;
    plan.iter().for_each(|plan| plan.give(rank));
    rank.submit(Call::Operate(operation, Launch::Blocking));
    Ok(plan)
}

/// A persistent one has hints.
fn launch(
    rank: &Rank,
    kind: CollectiveKind,
    comm: CommHandle,
    hints: Option<InfoHandle>,
    describe: Describe<'_>,
) -> Result<RequestHandle> {
    let comm = rank.comm(comm)?;
    hints.map(|info| rank.hints(info)).transpose()?;
    let (operation, plan) = Context { rank, comm: &comm, kind }.plan(describe)?;
    if hints.is_some() {
        return rank.launch(operation, Request::persistent(Work::Collective(plan), &comm.header));
    }
    plan.iter().for_each(|plan| plan.give(rank));
    rank.launch(operation, Request::active(Work::Collective(plan), &comm.header))
}

macro_rules! collectives {
    ($(
        $kind:ident: $blocking:ident, $immediate:ident, $persistent:ident
        ($($name:ident: $type:ty),*) $describe:expr;
    )*) => {$(
        pub fn $blocking(rank: &Rank, $($name: $type,)* comm: CommHandle) -> Result {
            block(rank, $kind, comm, &$describe)
        }

        pub fn $immediate(
            rank: &Rank, $($name: $type,)* comm: CommHandle, request: Out<RequestHandle>,
        ) -> Result {
            launch(rank, $kind, comm, None, &$describe).map(|handle| request.set(handle))
        }

        pub fn $persistent(
            rank: &Rank, $($name: $type,)* comm: CommHandle, info: InfoHandle,
            request: Out<RequestHandle>,
        ) -> Result {
            launch(rank, $kind, comm, Some(info), &$describe).map(|handle| request.set(handle))
        }
    )*};
}

type Type = DatatypeHandle;
type Types = Array<DatatypeHandle>;

// Each side is an address, its counts, any displacements, and its types.
collectives! {
    Barrier: barrier, ibarrier, barrier_init()
        |cx| Ok((cx.timed(&Layout::NOTHING, &Layout::NOTHING), None));
    Bcast: bcast, ibcast, bcast_init(at: Pointer, n: i64, ty: Type, root: c_int)
        |cx| broadcast(cx, Uniform(at, n, ty), root);
    Gather: gather, igather, gather_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: i64, t: Type, root: c_int)
        |cx| to_root(cx, Uniform(from, m, s), Uniform(to, n, t), root);
    Gatherv: gatherv, igatherv, gatherv_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: Counts, e: Counts, t: Type, root: c_int)
        |cx| to_root(cx, Uniform(from, m, s), Varied(to, n, e, t), root);
    Scatter: scatter, iscatter, scatter_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: i64, t: Type, root: c_int)
        |cx| from_root(cx, Uniform(from, m, s), Uniform(to, n, t), root);
    Scatterv: scatterv, iscatterv, scatterv_init
        (from: Pointer, m: Counts, d: Counts, s: Type, to: Pointer, n: i64, t: Type, root: c_int)
        |cx| from_root(cx, Varied(from, m, d, s), Uniform(to, n, t), root);
    Allgather: allgather, iallgather, allgather_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: i64, t: Type)
        |cx| one_to_all(cx, Uniform(from, m, s), Uniform(to, n, t));
    Allgatherv: allgatherv, iallgatherv, allgatherv_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: Counts, e: Counts, t: Type)
        |cx| one_to_all(cx, Uniform(from, m, s), Varied(to, n, e, t));
    Alltoall: alltoall, ialltoall, alltoall_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: i64, t: Type)
        |cx| one_to_each(cx, Uniform(from, m, s), Uniform(to, n, t));
    Alltoallv: alltoallv, ialltoallv, alltoallv_init
        (from: Pointer, m: Counts, d: Counts, s: Type, to: Pointer, n: Counts, e: Counts, t: Type)
        |cx| one_to_each(cx, Varied(from, m, d, s), Varied(to, n, e, t));
    Alltoallw: alltoallw, ialltoallw, alltoallw_init
        (from: Pointer, m: Counts, d: Counts, s: Types, to: Pointer, n: Counts, e: Counts, t: Types)
        |cx| one_to_each(cx, Typed(from, m, d, s), Typed(to, n, e, t));
    NeighborAllgather: neighbor_allgather, ineighbor_allgather, neighbor_allgather_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: i64, t: Type)
        |cx| among_neighbours(cx, Uniform(from, m, s), Uniform(to, n, t));
    NeighborAllgatherv: neighbor_allgatherv, ineighbor_allgatherv, neighbor_allgatherv_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: Counts, e: Counts, t: Type)
        |cx| among_neighbours(cx, Uniform(from, m, s), Varied(to, n, e, t));
    NeighborAlltoall: neighbor_alltoall, ineighbor_alltoall, neighbor_alltoall_init
        (from: Pointer, m: i64, s: Type, to: Pointer, n: i64, t: Type)
        |cx| among_neighbours(cx, Uniform(from, m, s), Uniform(to, n, t));
    NeighborAlltoallv: neighbor_alltoallv, ineighbor_alltoallv, neighbor_alltoallv_init
        (from: Pointer, m: Counts, d: Counts, s: Type, to: Pointer, n: Counts, e: Counts, t: Type)
        |cx| among_neighbours(cx, Varied(from, m, d, s), Varied(to, n, e, t));
    NeighborAlltoallw: neighbor_alltoallw, ineighbor_alltoallw, neighbor_alltoallw_init
        (from: Pointer, m: Counts, d: Counts, s: Types, to: Pointer, n: Counts, e: Counts, t: Types)
        |cx| among_neighbours(cx, Typed(from, m, d, s), Typed(to, n, e, t));
    Reduce: reduce, ireduce, reduce_init
        (from: Pointer, to: Pointer, n: i64, ty: Type, op: OpHandle, root: c_int)
        |cx| Operands { from, to, ty, op }.at_root(cx, n, root);
    Allreduce: allreduce, iallreduce, allreduce_init
        (from: Pointer, to: Pointer, n: i64, ty: Type, op: OpHandle)
        |cx| Operands { from, to, ty, op }.everywhere(cx, n);
    Scan: scan, iscan, scan_init(from: Pointer, to: Pointer, n: i64, ty: Type, op: OpHandle)
        |cx| Operands { from, to, ty, op }.prefix(cx, n, cx.comm.rank() + 1);
    Exscan: exscan, iexscan, exscan_init(from: Pointer, to: Pointer, n: i64, ty: Type, op: OpHandle)
        |cx| Operands { from, to, ty, op }.prefix(cx, n, cx.comm.rank());
    ReduceScatter: reduce_scatter, ireduce_scatter, reduce_scatter_init
        (from: Pointer, to: Pointer, n: Counts, ty: Type, op: OpHandle)
        |cx| Operands { from, to, ty, op }.in_varied_blocks(cx, n);
    ReduceScatterBlock: reduce_scatter_block, ireduce_scatter_block, reduce_scatter_block_init
        (from: Pointer, to: Pointer, n: i64, ty: Type, op: OpHandle)
        |cx| Operands { from, to, ty, op }.in_equal_blocks(cx, n);
}
