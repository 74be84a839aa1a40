//! SimGrid's lines for collectives, which all run on the world.

use mpirage_base::Bytes;
use mpirage_mpi::{Caller, Collective, CollectiveKind, Element, Group, Root, Sizes};

use super::{Lacks, SimgridWriter, unit};
use crate::syntax::{Field, Side, layout};
use crate::write::Words;

impl SimgridWriter {
    pub(super) fn collective(
        &mut self,
        caller: &Caller<'_>,
        call: &Collective,
    ) -> Result<(), Lacks> {
        use CollectiveKind::*;
        let (rank, ranks) = (caller.rank, self.world.size());
        match caller.communicator {
            _ if call.kind.is_among_neighbours() => return Err(Lacks("such action")),
            Some(alone) if alone.population() == 1 => return Ok(()),
            Some(all) if all.local == Group::world(ranks) => {}
            _ => return Err(Lacks("communicator but the world")),
        }
        let is_derived = matches!(call.element, Element::Derived(_));
        if call.operator.is_some_and(|operator| is_derived || !operator.commutes()) {
            self.approximated.insert(caller.call.name());
        }
        let (kind, action) = match call.kind {
            ReduceScatter | ReduceScatterBlock => (ReduceScatter, "reducescatter"),
            Alltoallw => (Alltoallv, Alltoallv.name()),
            kind => (kind, kind.name()),
        };
        let of = |side| if side == Side::Receive { &call.receive } else { &call.send };
        let unit_of = |sizes: &Sizes| match sizes {
            Sizes::Same(size) => unit(call.element, [*size].into_iter()),
            Sizes::Each(all) => unit(call.element, all.iter().copied().chain([sizes.total(ranks)])),
        };
        let units = [unit_of(&call.send)?, unit_of(&call.receive)?];
        let unit = |side| units[usize::from(side == Side::Receive)];
        let count = |size: Bytes, side| size.0 / unit(side).size().0;
        let line = self.begin(rank, action);
        for &field in layout(kind) {
            match field {
                Field::Count(side) => line.field(count(of(side).of(rank.0), side)),
                Field::Counts(side) => (0..ranks)
                    .fold(&mut *line, |line, peer| line.field(count(of(side).of(peer), side))),
                Field::Total(side) => line.field(count(of(side).total(ranks), side)),
                Field::Flops => line.text(" ").amount(call.flops.0),
                Field::Root => {
                    line.field(if let Root::Rank(root) = call.root { root.0 } else { 0 })
                }
                Field::Type(side) => line.field(unit(side) as u8),
            };
        }
        self.end(rank);
        Ok(())
    }
}
