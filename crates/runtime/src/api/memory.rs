//! Memory, and arithmetic on addresses.

use super::arguments::natural;
use crate::abi::*;
use crate::rank::{Rank, Result, ensure};

pub fn alloc_mem(rank: &Rank, size: i64, info: InfoHandle, base: Out<Pointer>) -> Result {
    let (size, hints) = (natural(size, MPI_ERR_ARG, "the size")?, rank.hints(info)?);
    let asked = hints.get("mpi_minimum_memory_alignment");
    let asked = asked.and_then(|text| str::from_utf8(text).ok()?.parse::<usize>().ok());
    let alignment = asked.filter(|it| it.is_power_of_two()).unwrap_or(1);
    // SAFETY: the alignment is a power of two, and any size may be asked for.
    let start = unsafe { libc::memalign(alignment, size) };
    ensure!(!start.is_null(), MPI_ERR_NO_MEM, "there is no memory for {size} bytes");
    base.set(Pointer(start.cast()));
    Ok(())
}

pub fn free_mem(_: &Rank, base: Pointer) -> Result {
    // SAFETY: MPI requires it to come from `MPI_Alloc_mem`.
    unsafe { libc::free(base.0.cast()) };
    Ok(())
}

pub fn aint_add(_: &Rank, base: i64, displacement: i64, sum: OutCount) -> Result {
    sum.set(base.wrapping_add(displacement));
    Ok(())
}

pub fn aint_diff(_: &Rank, one: i64, other: i64, difference: OutCount) -> Result {
    difference.set(one.wrapping_sub(other));
    Ok(())
}
