//! Checks that functions of several chapters make.

use mpirage_mpi::Tag;

use crate::abi::*;
use crate::rank::{Result, ensure};

/// The value of the attribute `MPI_TAG_UB`.
pub const LARGEST_TAG: c_int = c_int::MAX;

#[inline]
pub fn tag_of(tag: c_int) -> Result<Tag> {
    ensure!(tag >= 0, MPI_ERR_TAG, "the tag is {tag}");
    Ok(Tag(tag as u32))
}

/// `value`, unless it is negative: then an error of `class` that calls it `name`.
#[inline]
pub fn natural(value: impl Into<i64>, class: c_int, name: &str) -> Result<usize> {
    let value = value.into();
    ensure!(value >= 0, class, "{name} is {value}");
    Ok(value as usize)
}

#[inline]
pub fn count_of(count: impl Into<i64>) -> Result<usize> {
    natural(count, MPI_ERR_COUNT, "the count")
}
