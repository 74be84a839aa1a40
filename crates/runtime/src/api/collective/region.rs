//! One side of a collective call, as the program describes it. Only a side that counts is checked.

use super::super::arguments::{count_of, natural};
use crate::abi::*;
use crate::datatype::Buffer;
use crate::objects::Layout;
use crate::rank::{Rank, Result, ensure};

#[derive(Clone, Copy)]
pub enum Region {
    /// The count of each block.
    Uniform(Pointer, i64, DatatypeHandle),
    /// Counts, and displacements in items.
    Varied(Pointer, Counts, Counts, DatatypeHandle),
    /// Counts, and displacements in bytes.
    Typed(Pointer, Counts, Counts, Array<DatatypeHandle>),
}

impl Region {
    pub fn address(self) -> Pointer {
        let (Self::Uniform(address, ..) | Self::Varied(address, ..) | Self::Typed(address, ..)) =
            self;
        address
    }

    pub fn layout(self, rank: &Rank, blocks: u32) -> Result<Layout> {
        ensure!(!self.address().is_in_place(), MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed here");
        let length = blocks as usize;
        match self {
            Self::Uniform(address, count, datatype) => {
                count_of(count)?;
                let all = rank.buffer(address, count.saturating_mul(blocks.into()), datatype)?;
                Ok(Layout::Equal(all, blocks))
            }
            Self::Varied(address, counts, displacements, datatype) => {
                let counted = |(at, count)| Ok((at, natural(count, MPI_ERR_COUNT, "a count")?));
                let places = displacements.read(length)?.zip(counts.read(length)?);
                let places = places.map(counted).collect::<Result<Vec<_>>>()?;
                let total = counts.read(length)?.fold(0, i64::saturating_add);
                Ok(Layout::Varied(rank.buffer(address, total, datatype)?, places))
            }
            Self::Typed(address, counts, displacements, datatypes) => {
                let block = |((count, offset), &datatype)| match count {
                    0 => Ok(Buffer::EMPTY),
                    _ => rank.buffer(
                        Pointer(address.0.wrapping_offset(offset as isize)),
                        count,
                        datatype,
                    ),
                };
                let places = counts.read(length)?.zip(displacements.read(length)?);
                places
                    .zip(datatypes.read(length)?)
                    .map(block)
                    .collect::<Result<_>>()
                    .map(Layout::Separate)
            }
        }
    }
}
