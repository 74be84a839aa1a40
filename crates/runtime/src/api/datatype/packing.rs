//! Packing into the program's own buffers.

use crate::abi::*;
use crate::datatype::{Buffer, TooLarge, external32};
use crate::rank::{Rank, Result, ensure};

/// The program's array of packed bytes, and how far it has got in it.
struct Packed {
    start: Pointer,
    size: i64,
    position: OutCount,
}

impl Packed {
    /// The next `length` bytes, which the position then moves past.
    fn take(&self, rank: &Rank, length: usize) -> Result<Buffer> {
        let (size, position, length) = (self.size, self.position.get(), length as i64);
        ensure!(size >= 0, MPI_ERR_COUNT, "the size of the packed buffer is negative: {size}");
        ensure!(position >= 0, MPI_ERR_ARG, "the position is negative: {position}");
        ensure!(
            length <= (size - position).max(0),
            MPI_ERR_TRUNCATE,
            "{length} bytes from position {position} on do not fit in a packed buffer of {size}"
        );
        ensure!(length == 0 || self.start != Pointer::NULL, MPI_ERR_BUFFER, "the buffer is null");
        self.position.set(position + length);
        rank.buffer(Pointer(self.start.0.wrapping_add(position as usize)), length, MPI_BYTE)
    }
}

pub fn pack(
    rank: &Rank,
    items: Pointer,
    count: i64,
    datatype: DatatypeHandle,
    start: Pointer,
    size: i64,
    position: OutCount,
    comm: CommHandle,
) -> Result {
    rank.comm(comm)?;
    let items = rank.buffer(items, count, datatype)?;
    items.copy_to(&Packed { start, size, position }.take(rank, items.size())?);
    Ok(())
}

pub fn unpack(
    rank: &Rank,
    start: Pointer,
    size: i64,
    position: OutCount,
    items: Pointer,
    count: i64,
    datatype: DatatypeHandle,
    comm: CommHandle,
) -> Result {
    rank.comm(comm)?;
    let items = rank.buffer(items, count, datatype)?;
    Packed { start, size, position }.take(rank, items.size())?.copy_to(&items);
    Ok(())
}

fn bytes_of(count: usize, item_size: usize) -> Result<i64> {
    Ok(count.checked_mul(item_size).and_then(|size| size.try_into().ok()).ok_or(TooLarge)?)
}

pub fn pack_size(
    rank: &Rank,
    count: i64,
    datatype: DatatypeHandle,
    comm: CommHandle,
    size: OutCount,
) -> Result {
    rank.comm(comm)?;
    let (count, datatype) = rank.items(count, datatype)?;
    bytes_of(count, datatype.size()).map(|bytes| size.set(bytes))
}

fn require_external32(representation: Text) -> Result {
    let name = representation.read()?;
    let known = name.eq_ignore_ascii_case("external32");
    ensure!(known, MPI_ERR_UNSUPPORTED_DATAREP, "the representation is `{name}`, not `external32`");
    Ok(())
}

pub fn pack_external(
    rank: &Rank,
    representation: Text,
    items: Pointer,
    count: i64,
    datatype: DatatypeHandle,
    start: Pointer,
    size: i64,
    position: OutCount,
) -> Result {
    require_external32(representation)?;
    let items = rank.buffer(items, count, datatype)?;
    let external = items.read(|packed| external32::encode(items.datatype(), packed));
    Packed { start, size, position }.take(rank, external.len())?.unpack(&external);
    Ok(())
}

pub fn unpack_external(
    rank: &Rank,
    representation: Text,
    start: Pointer,
    size: i64,
    position: OutCount,
    items: Pointer,
    count: i64,
    datatype: DatatypeHandle,
) -> Result {
    require_external32(representation)?;
    let items = rank.buffer(items, count, datatype)?;
    let length = items.count() * external32::size(items.datatype());
    let external = Packed { start, size, position }.take(rank, length)?;
    items.unpack(&external.read(|external| external32::decode(items.datatype(), external)));
    Ok(())
}

pub fn pack_external_size(
    rank: &Rank,
    representation: Text,
    count: i64,
    datatype: DatatypeHandle,
    size: OutCount,
) -> Result {
    require_external32(representation)?;
    let (count, datatype) = rank.items(count, datatype)?;
    bytes_of(count, external32::size(&datatype)).map(|bytes| size.set(bytes))
}
