//! The attributes of communicators.

use super::arguments::LARGEST_TAG;
use crate::abi::*;
use crate::objects::{Comm, Holder, ObjectKind};
use crate::rank::{Rank, Result};

pub(super) fn holder<'a>(rank: &'a Rank, comm: &'a Comm) -> Holder<'a> {
    Holder {
        rank,
        kind: ObjectKind::Comm,
        handle: comm.handle().0,
        attributes: &comm.header.attributes,
    }
}

pub fn comm_create_keyval(
    rank: &Rank,
    copy: CopyFunction,
    delete: DeleteFunction,
    keyval: Out<c_int>,
    state: State,
) -> Result {
    keyval.set(rank.create_keyval(ObjectKind::Comm, copy, delete, state)?);
    Ok(())
}

pub fn comm_free_keyval(rank: &Rank, keyval: Out<c_int>) -> Result {
    rank.free_keyval(ObjectKind::Comm, keyval)
}

pub fn comm_set_attr(rank: &Rank, comm: CommHandle, keyval: c_int, value: Attribute) -> Result {
    holder(rank, &*rank.comm(comm)?).set(keyval, value)
}

pub fn comm_delete_attr(rank: &Rank, comm: CommHandle, keyval: c_int) -> Result {
    holder(rank, &*rank.comm(comm)?).delete(keyval)
}

pub fn comm_get_attr(
    rank: &Rank,
    comm: CommHandle,
    keyval: c_int,
    out: OutAttribute,
    flag: OutFlag,
) -> Result {
    let comm = rank.comm(comm)?;
    let value = match predefined(rank, keyval) {
        Some(value) => Some(kept(rank, value)),
        None => holder(rank, &comm).get(keyval)?,
    };
    flag.set(value.is_some());
    value.inspect(|value| out.set(value));
    Ok(())
}

/// Every communicator has them. Fortran's keys are one more than C's.
fn predefined(rank: &Rank, keyval: c_int) -> Option<c_int> {
    match keyval.wrapping_sub(1) | 1 {
        MPI_TAG_UB => Some(LARGEST_TAG),
        MPI_HOST => Some(MPI_PROC_NULL),
        MPI_IO => Some(MPI_ANY_SOURCE),
        MPI_WTIME_IS_GLOBAL => Some(1),
        MPI_UNIVERSE_SIZE => Some(rank.world.size() as c_int),
        MPI_LASTUSEDCODE => Some(rank.extras().error_codes.borrow().last()),
        MPI_APPNUM => Some(0),
        _ => None,
    }
}

/// C is given the value's address, which must last.
fn kept(rank: &Rank, value: c_int) -> Attribute {
    let mut kept = rank.extras().predefined_attributes.borrow_mut();
    kept.entry(value).or_insert_with(|| Attribute::integer(value)).clone()
}
