//! The memory that one side of a collective call reads or writes: a block for each peer.

use mpirage_base::Bytes;
use mpirage_live::{Blocks, Payload};
use mpirage_mpi::Sizes;

use crate::abi::MPI_ERR_TRUNCATE;
use crate::datatype::{Buffer, Datatype};
use crate::rank::{Rank, Result, ensure};

#[derive(Clone)]
pub enum Layout {
    /// So many equal blocks, one after another, which make up this buffer.
    Equal(Buffer, u32),
    /// Each block's displacement from the buffer's address, and its count. The counts add up to
    /// the buffer's.
    Varied(Buffer, Vec<(i64, usize)>),
    Separate(Vec<Buffer>),
}

impl Layout {
    pub const NOTHING: Self = Self::Equal(Buffer::EMPTY, 0);

    pub fn single(buffer: Buffer) -> Self {
        Self::Equal(buffer, 1)
    }

    pub fn len(&self) -> u32 {
        match self {
            Self::Equal(_, blocks) => *blocks,
            Self::Varied(_, blocks) => blocks.len() as u32,
            Self::Separate(blocks) => blocks.len() as u32,
        }
    }

    pub fn block(&self, index: u32) -> Buffer {
        let (base, (displacement, count)) = self.place_of(index);
        // SAFETY: these are the blocks that the program gave the call.
        unsafe { base.block(displacement, count) }.expect("a block is no larger than the whole")
    }

    /// A buffer, and the block's displacement and count in it.
    #[inline(always)]
    fn place_of(&self, index: u32) -> (&Buffer, (i64, usize)) {
        match self {
            Self::Equal(all, blocks) => {
                let count = all.count() / *blocks as usize;
                (all, (count as i64 * i64::from(index), count))
            }
            Self::Varied(base, blocks) => (base, blocks[index as usize]),
            Self::Separate(all) => (&all[index as usize], (0, all[index as usize].count())),
        }
    }

    pub fn has_data(&self) -> bool {
        self.each_size().any(|size| size > 0)
    }

    /// These blocks, in this order.
    pub fn select(&self, indices: impl Iterator<Item = u32>) -> Self {
        Self::Separate(indices.map(|index| self.block(index)).collect())
    }

    /// That of the first block.
    pub fn datatype(&self) -> Option<&Datatype> {
        match self {
            _ if self.len() == 0 => None,
            Self::Equal(buffer, _) | Self::Varied(buffer, _) => Some(buffer.datatype()),
            Self::Separate(blocks) => blocks.first().map(Buffer::datatype),
        }
    }

    pub fn sizes(&self) -> Sizes {
        match self {
            Self::Equal(_, 0) => Sizes::Same(Bytes::ZERO),
            Self::Equal(..) => Sizes::Same(Bytes(self.size_of(0) as u64)),
            _ => Sizes::Each(self.each_size().map(|size| Bytes(size as u64)).collect()),
        }
    }

    pub fn pack(&self, rank: &Rank) -> Blocks {
        if let Self::Equal(all, blocks) = self {
            return Blocks::equal(rank.payload(all), *blocks);
        }
        let is_folded = match self {
            Self::Equal(base, _) | Self::Varied(base, _) => base.is_folded(),
            Self::Separate(blocks) => blocks.iter().all(Buffer::is_folded),
        };
        if is_folded {
            return Blocks::equal(Payload::new(), self.len());
        }
        let mut packed = Vec::with_capacity(self.each_size().sum());
        let filled = (0..self.len()).filter(|&index| self.size_of(index) > 0);
        filled.for_each(|index| self.block(index).append_to(&mut packed));
        Blocks::sized(packed.into(), self.each_size())
    }

    pub fn unpack(&self, packed: &Blocks) -> Result {
        if let Self::Equal(all, 1..) = self
            && packed.common_size() == Some(self.size_of(0))
        {
            all.unpack(packed.data());
            return Ok(());
        }
        self.unpack_pieces(packed.iter())
    }

    pub fn unpack_pieces<'a>(&self, pieces: impl Iterator<Item = &'a [u8]>) -> Result {
        let mut filled = (0..self.len()).zip(pieces).filter(|(_, piece)| !piece.is_empty());
        filled.try_for_each(|(index, piece)| {
            let (base, (displacement, count)) = self.place_of(index);
            let room = count * base.datatype().size();
            // SAFETY: these are the blocks that the program gave the call.
            unsafe { base.unpack_block(displacement, &piece[..piece.len().min(room)]) };
            check_room(piece.len(), room)
        })
    }

    fn size_of(&self, index: u32) -> usize {
        let (base, (_, count)) = self.place_of(index);
        count * base.datatype().size()
    }

    fn each_size(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).map(|index| self.size_of(index))
    }
}

/// Unpacks what fits, and fails if that is not all. A message of `size` bytes from folded memory
/// carries none.
#[inline(always)]
pub fn unpack_whole(buffer: &Buffer, message: &[u8], size: usize) -> Result {
    buffer.unpack(message);
    check_room(size, buffer.size())
}

#[inline(always)]
fn check_room(size: usize, room: usize) -> Result {
    ensure!(size <= room, MPI_ERR_TRUNCATE, "a message of {size} bytes is truncated to {room}");
    Ok(())
}
