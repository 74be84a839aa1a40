//! The origin's side of an access.

use mpirage_live::Payload;
use mpirage_live::remote::{Access, Action, Order, WindowId};
use mpirage_mpi::CommRank;

use super::creation::Part;
use super::{Flavour, Memory, Window, unattached};
use crate::abi::{MPI_ERR_DISP, MPI_ERR_RMA_RANGE};
use crate::datatype::{Buffer, Datatype};
use crate::rank::{Rank, Result, ensure};

/// Items in another rank's part of a window.
pub struct Target {
    pub member: CommRank,
    /// In that part's units.
    pub displacement: i64,
    pub count: usize,
    pub datatype: Datatype,
}

/// What is done to the first `size` packed bytes of a target.
pub struct Transfer {
    pub size: usize,
    pub action: Action,
    pub data: Vec<u8>,
    /// Takes them as they were before.
    pub result: Option<Buffer>,
}

impl Window {
    /// Starts to move the data. The next call of [`Window::settle`] completes that.
    pub fn access(&self, rank: &Rank, target: &Target, transfer: Transfer) -> Result {
        self.epochs.borrow_mut().access(target.member)?;
        let Transfer { size, action, data, result } = transfer;
        if size == 0 {
            return Ok(());
        }
        let part = self.part(target.member);
        let (offset, layout) = self.locate(target, part)?;
        let fetches = result.is_some();
        let access = Access { offset, size, layout, fetches, action, data: data.into() };
        let fetched = match self.storage.shared_base(target.member) {
            Some(base) => Memory::Fixed(base).serve(&access),
            None if target.member == self.comm.members.rank => self.memory.serve(&access),
            None => {
                let owner = self.comm.members.local.member(target.member);
                let to = WindowId { owner, handle: part.exposed_as };
                // A passive target makes no call in which it would look at its mail.
                let may_wait = part.private && !self.epochs.borrow().is_passive();
                rank.count_queued(size);
                rank.order(Order::Access { from: self.id, to, access, may_wait });
                self.awaited.borrow_mut().extend(result);
                return Ok(());
            }
        };
        let fetched = fetched.ok_or_else(|| unattached(target.member))?;
        result.inspect(|result| _ = result.unpack(&fetched));
        Ok(())
    }

    /// The offset and the layout of an access that stays within the target's part.
    fn locate(&self, target: &Target, Part { size, unit, .. }: Part) -> Result<(i64, Payload)> {
        let Target { member, displacement, count, datatype } = target;
        let offset = displacement.saturating_mul(unit);
        if self.flavour != Flavour::Dynamic {
            ensure!(offset >= 0, MPI_ERR_DISP, "the displacement is negative: {displacement}");
            let span = datatype.map().span(*count)?;
            let [start, end] = [span.lower, span.upper].map(|bound| bound.saturating_add(offset));
            ensure!(
                start >= 0 && end <= size,
                MPI_ERR_RMA_RANGE,
                "the access covers bytes {start} to {end} of rank {member}'s window, which has {size}"
            );
        }
        Ok(match datatype.map().dense_from(*count) {
            Some(start) => (offset.wrapping_add(start), Payload::new()),
            None => (offset, datatype.encoded()),
        })
    }
}
