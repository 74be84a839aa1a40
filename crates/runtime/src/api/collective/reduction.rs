//! The collectives that reduce.

use mpirage_base::Bytes;
use mpirage_live::Need;
use mpirage_mpi::{Collective, Root, Sizes};

use super::super::arguments::{count_of, natural};
use super::{Context, Described, Region};
use crate::abi::*;
use crate::objects::{Flow, Layout};
use crate::rank::{Result, ensure};

#[derive(Clone, Copy)]
pub struct Operands {
    pub from: Pointer,
    pub to: Pointer,
    pub ty: DatatypeHandle,
    pub op: OpHandle,
}

impl Operands {
    pub fn at_root(self, cx: &Context<'_>, count: i64, root: c_int) -> Result<Described> {
        let root = cx.root(root)?;
        if root == Root::None {
            let nothing = Layout::NOTHING;
            return Ok((cx.timed(&nothing, &nothing), Some(Flow::new(nothing, None))));
        }
        let (is_root, gives) = (cx.is_root(root), root != Root::Here);
        let in_place = gives && self.from.is_in_place();
        ensure!(is_root || !in_place, MPI_ERR_BUFFER, "only the root may use MPI_IN_PLACE");
        let take = is_root.then(|| (whole(cx), count));
        let (timed, flow) = self.describe(cx, gives.then_some(count), take)?;
        Ok((Collective { root, ..timed }, flow))
    }

    pub fn everywhere(self, cx: &Context<'_>, count: i64) -> Result<Described> {
        self.describe(cx, Some(count), Some((whole(cx), count)))
    }

    /// The caller gets the reduction of the first `length` ranks.
    pub fn prefix(self, cx: &Context<'_>, count: i64, length: u32) -> Result<Described> {
        cx.comm.require_intra()?;
        self.describe(cx, Some(count), (length > 0).then_some((Need::Prefix(length), count)))
    }

    pub fn in_equal_blocks(self, cx: &Context<'_>, count: i64) -> Result<Described> {
        count_of(count)?;
        let [before, total] =
            [cx.comm.rank(), cx.comm.size()].map(|n| count.saturating_mul(n.into()));
        self.scattered(cx, [before, count, total], |item| Sizes::Same(item * count as u64))
    }

    pub fn in_varied_blocks(self, cx: &Context<'_>, counts: Counts) -> Result<Described> {
        let counts = counts.read(cx.comm.size() as usize)?;
        natural(counts.clone().min().unwrap_or(0), MPI_ERR_COUNT, "a count")?;
        let sum = |ranks: u32| counts.clone().take(ranks as usize).fold(0, i64::saturating_add);
        let (before, total) = (sum(cx.comm.rank()), sum(cx.comm.size()));
        let sizes = |item| Sizes::Each(counts.clone().map(|count| item * count as u64).collect());
        self.scattered(cx, [before, sum(cx.comm.rank() + 1) - before, total], sizes)
    }

    /// The caller gets `own` items of `total`, after `before`.
    fn scattered(
        self,
        cx: &Context<'_>,
        [before, own, total]: [i64; 3],
        sizes: impl FnOnce(Bytes) -> Sizes,
    ) -> Result<Described> {
        let item = cx.rank.datatype(self.ty)?.size();
        let [start, end] =
            [before, before.saturating_add(own)].map(|n| item.saturating_mul(n as usize));
        let take = (own > 0).then(|| (Need::Reduction(cx.comm.peer_seats(), start..end), own));
        let (timed, flow) = self.describe(cx, Some(total), take)?;
        let sizes = sizes(Bytes(item as u64));
        Ok((Collective { send: sizes.clone(), receive: sizes, ..timed }, flow))
    }

    /// With the counts that the caller gives and takes, if it does.
    fn describe(
        self,
        cx: &Context<'_>,
        give: Option<i64>,
        take: Option<(Need, i64)>,
    ) -> Result<Described> {
        let Self { from, to, ty, op } = self;
        let layout = |address, count| Region::Uniform(address, count, ty).layout(cx.rank, 1);
        let in_place = give.is_some() && from.is_in_place() && !cx.comm.is_inter();
        let give = give
            .map_or(Ok(Layout::NOTHING), |count| layout(if in_place { to } else { from }, count))?;
        let result = take.as_ref().map_or(Ok(Layout::NOTHING), |(_, count)| layout(to, *count))?;
        let overlaps = from == to && to != Pointer::NULL && give.has_data() && result.has_data();
        ensure!(!overlaps, MPI_ERR_BUFFER, "both buffers are the same; that needs MPI_IN_PLACE");
        let operator = cx.rank.reducer(op, &cx.rank.datatype(ty)?)?;
        let vector = if give.len() > 0 { &give } else { &result };
        let timed =
            Collective { operator: Some(operator.timed()), in_place, ..cx.timed(vector, vector) };
        let flow = Flow::new(give, take.map(|(need, _)| (need, result)));
        Ok((timed, Some(Flow { operator: Some(operator), ..flow })))
    }
}

fn whole(cx: &Context<'_>) -> Need {
    Need::Reduction(cx.comm.peer_seats(), 0..usize::MAX)
}
