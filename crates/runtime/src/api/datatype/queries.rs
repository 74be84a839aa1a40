//! What a datatype is, and how many of its items a status counts.

use super::super::arguments::count_of;
use crate::abi::*;
use crate::datatype::{Contents, Datatype, TooLarge};
use crate::rank::{Rank, Result, ensure};

pub fn get_address(_: &Rank, location: Pointer, address: OutCount) -> Result {
    address.set(location.address());
    Ok(())
}

pub fn type_size(rank: &Rank, datatype: DatatypeHandle, size: OutCount) -> Result {
    rank.datatype(datatype).map(|datatype| size.set(datatype.size() as i64))
}

pub fn type_extent(rank: &Rank, datatype: DatatypeHandle, extent: OutCount) -> Result {
    rank.datatype(datatype).map(|datatype| extent.set(datatype.extent()))
}

pub fn type_lb(rank: &Rank, datatype: DatatypeHandle, lower: OutCount) -> Result {
    rank.datatype(datatype).map(|datatype| lower.set(datatype.map().bounds().lower))
}

pub fn type_ub(rank: &Rank, datatype: DatatypeHandle, upper: OutCount) -> Result {
    rank.datatype(datatype).map(|datatype| upper.set(datatype.map().bounds().upper))
}

pub fn type_get_extent(
    rank: &Rank,
    datatype: DatatypeHandle,
    lower: OutCount,
    extent: OutCount,
) -> Result {
    type_lb(rank, datatype, lower).and_then(|()| type_extent(rank, datatype, extent))
}

pub fn type_get_true_extent(
    rank: &Rank,
    datatype: DatatypeHandle,
    lower: OutCount,
    extent: OutCount,
) -> Result {
    let bounds = rank.datatype(datatype)?.map().true_bounds();
    lower.set(bounds.lower);
    extent.set(bounds.extent());
    Ok(())
}

/// `large` tells whether the caller can take large counts.
fn contents_of(datatype: &Datatype, large: bool) -> Result<Contents> {
    let Datatype::Derived(derived) = datatype else { return Ok(Contents::of_predefined()) };
    let contents = derived.contents();
    ensure!(
        large || contents.large_counts.is_empty(),
        MPI_ERR_TYPE,
        "the datatype was made with large counts, so it needs the _c form of this function"
    );
    Ok(contents)
}

pub fn type_get_envelope(
    rank: &Rank,
    datatype: DatatypeHandle,
    integers: OutCount,
    addresses: OutCount,
    large_counts: Option<OutCount>,
    datatypes: OutCount,
    combiner: Out<c_int>,
) -> Result {
    let contents = contents_of(&rank.datatype(datatype)?, large_counts.is_some())?;
    integers.set(contents.integers.len() as i64);
    addresses.set(contents.addresses.len() as i64);
    large_counts.inspect(|count| count.set(contents.large_counts.len() as i64));
    datatypes.set(contents.datatypes.len() as i64);
    combiner.set(contents.combiner);
    Ok(())
}

pub fn type_get_contents(
    rank: &Rank,
    datatype: DatatypeHandle,
    most_integers: i64,
    most_addresses: i64,
    most_large_counts: Option<i64>,
    most_datatypes: i64,
    integers: OutArray<c_int>,
    addresses: OutCounts,
    large_counts: Option<OutCounts>,
    datatypes: OutArray<DatatypeHandle>,
) -> Result {
    let contents = contents_of(&rank.datatype(datatype)?, large_counts.is_some())?;
    ensure!(contents.combiner != MPI_COMBINER_NAMED, MPI_ERR_TYPE, "the datatype is predefined");
    for (needed, room, what) in [
        (contents.integers.len(), most_integers, "integers"),
        (contents.addresses.len(), most_addresses, "addresses"),
        (contents.large_counts.len(), most_large_counts.unwrap_or(0), "large counts"),
        (contents.datatypes.len(), most_datatypes, "datatypes"),
    ] {
        ensure!(needed as i64 <= room, MPI_ERR_ARG, "there is room for {room} {what} of {needed}");
    }
    integers.write(&contents.integers)?;
    addresses.write(&contents.addresses)?;
    large_counts.map_or(Ok(()), |array| array.write(&contents.large_counts))?;
    for (place, part) in datatypes.cells(contents.datatypes.len())?.iter().zip(&contents.datatypes)
    {
        place.set(rank.datatype_handle(part)?);
    }
    Ok(())
}

fn set_or_undefined(place: OutCount, count: Option<usize>) {
    place.set(count.map_or(MPI_UNDEFINED.into(), |count| count as i64));
}

#[inline]
pub fn get_count(
    rank: &Rank,
    status: InStatus,
    datatype: DatatypeHandle,
    count: OutCount,
) -> Result {
    let bytes = status.get()?.bytes() as usize;
    rank.datatype(datatype).map(|datatype| set_or_undefined(count, datatype.count_in(bytes)))
}

pub fn get_elements(
    rank: &Rank,
    status: InStatus,
    datatype: DatatypeHandle,
    count: OutCount,
) -> Result {
    let bytes = status.get()?.bytes() as usize;
    set_or_undefined(count, rank.datatype(datatype)?.map().elements_in(bytes));
    Ok(())
}

pub fn status_set_elements(
    rank: &Rank,
    status: OutStatus,
    datatype: DatatypeHandle,
    count: i64,
) -> Result {
    let count = count_of(count)?;
    let bytes = rank.datatype(datatype)?.map().bytes_of_elements(count).ok_or(TooLarge)?;
    status.set(status.get()?.with_bytes(bytes as u64));
    Ok(())
}
