//! What one rank gives to a collective call, and what it takes from it.

use std::cell::Cell;
use std::mem;

use mpirage_live::{Blocks, Collected, Command, Contribution, MeetingId, Need, Payload};

use super::Layout;
use crate::abi::MPI_ERR_TRUNCATE;
use crate::datatype::Datatype;
use crate::operator::Operator;
use crate::rank::{Rank, Result, ensure};

pub struct Plan {
    pub meeting: Cell<MeetingId>,
    pub seat: u32,
    pub flow: Flow,
}

pub struct Flow {
    pub give: Layout,
    /// See [`Contribution::addressees`].
    pub addressees: Vec<u32>,
    pub take: Option<(Need, Layout)>,
    pub operator: Option<Operator>,
}

impl Flow {
    pub fn new(give: Layout, take: Option<(Need, Layout)>) -> Self {
        Self { give, addressees: Vec::new(), take, operator: None }
    }
}

impl Plan {
    /// Comes before the call that starts the operation.
    pub fn give(&self, rank: &Rank) {
        let Flow { give, addressees, take, .. } = &self.flow;
        if give.len() > 0 || take.is_none() {
            rank.contribute(Contribution {
                meeting: self.meeting.get(),
                seat: self.seat,
                data: give.pack(rank),
                addressees: addressees[..].into(),
                leaves: take.is_none(),
            });
        }
    }

    /// Comes after the call that completes it. A user's operator may run.
    pub fn take(&self, rank: &Rank) -> Result {
        let meeting = self.meeting.get();
        self.meeting.set(MeetingId { round: meeting.round.wrapping_add(1), ..meeting });
        let Some((need, layout)) = &self.flow.take else { return Ok(()) };
        self.unpack(rank, meeting, (need, layout), rank.collect(meeting, need.clone()))
    }

    /// Apart, as a waiting rank's frames get copied.
    #[inline(never)]
    fn unpack(
        &self,
        rank: &Rank,
        meeting: MeetingId,
        (need, layout): (&Need, &Layout),
        collected: Collected,
    ) -> Result {
        let operands = match collected {
            Collected::Blocks(blocks) => return layout.unpack(&blocks),
            Collected::Pieces(pieces) => {
                return layout.unpack_pieces(pieces.iter().map(|it| &**it));
            }
            Collected::Operands(operands) => operands,
        };
        let (operator, datatype) = self.flow.operator.zip(layout.datatype()).expect("it reduces");
        // A user's operator is given a handle, and the program may have freed its own by now.
        let handle = rank.datatype_handle(datatype)?;
        let results = fold(operator, datatype, operands, matches!(need, Need::Prefix(_)));
        rank.release_datatype(handle)?;
        let results = results?;
        let own = need.part_of(results.last().expect("a communicator has a rank"));
        rank.queue(Command::Folded(meeting, Box::new((need.clone(), results))));
        layout.unpack(&Blocks::single(own))
    }
}

/// Reduces from the left. Gives the result, after all the running ones if they are wanted.
fn fold(
    operator: Operator,
    datatype: &Datatype,
    operands: Vec<Payload>,
    running: bool,
) -> Result<Vec<Payload>> {
    let mut operands = operands.into_iter();
    let mut result = Vec::from(operands.next().unwrap_or_default());
    let (mut results, mut next) = (Vec::new(), Vec::new());
    for operand in operands {
        let (size, other) = (result.len(), operand.len());
        next.clear();
        // Folded memory gives no operand, and so no result.
        if size > 0 && other > 0 {
            ensure!(
                size == other,
                MPI_ERR_TRUNCATE,
                "one rank reduces {size} bytes, another {other}"
            );
            next.extend_from_slice(&operand);
            operator.apply(datatype, &result, &mut next);
        }
        mem::swap(&mut result, &mut next);
        if running {
            results.push(mem::take(&mut next).into());
        }
    }
    results.push(result.into());
    Ok(results)
}
