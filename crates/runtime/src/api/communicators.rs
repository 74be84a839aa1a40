//! What a communicator tells of itself, and how it ends.

use mpirage_mpi::Group;

use super::attributes::holder;
use super::groups::compare;
use crate::abi::*;
use crate::objects::{Comm, get_name, set_name};
use crate::rank::{Rank, Result, ensure, error};

pub fn comm_size(rank: &Rank, comm: CommHandle, size: Out<c_int>) -> Result {
    size.set(rank.comm(comm)?.size() as c_int);
    Ok(())
}

pub fn comm_rank(rank: &Rank, comm: CommHandle, place: Out<c_int>) -> Result {
    place.set(rank.comm(comm)?.rank() as c_int);
    Ok(())
}

pub fn comm_group(rank: &Rank, comm: CommHandle, group: Out<GroupHandle>) -> Result {
    group.set(rank.group_handle(rank.comm(comm)?.members.local.clone())?);
    Ok(())
}

pub fn comm_test_inter(rank: &Rank, comm: CommHandle, flag: OutFlag) -> Result {
    flag.set(rank.comm(comm)?.is_inter());
    Ok(())
}

pub(super) fn remote_group(comm: &Comm) -> Result<Group> {
    let remote = comm.members.remote.clone();
    remote.ok_or_else(|| error!(MPI_ERR_COMM, "this call needs an intercommunicator"))
}

pub fn comm_remote_size(rank: &Rank, comm: CommHandle, size: Out<c_int>) -> Result {
    size.set(remote_group(&*rank.comm(comm)?)?.len() as c_int);
    Ok(())
}

pub fn comm_remote_group(rank: &Rank, comm: CommHandle, group: Out<GroupHandle>) -> Result {
    group.set(rank.group_handle(remote_group(&*rank.comm(comm)?)?)?);
    Ok(())
}

pub fn comm_compare(
    rank: &Rank,
    first: CommHandle,
    second: CommHandle,
    result: Out<c_int>,
) -> Result {
    let (one, other) = (&rank.comm(first)?.members, &rank.comm(second)?.members);
    let remote = match (&one.remote, &other.remote) {
        (Some(one), Some(other)) => compare(one, other),
        (None, None) => MPI_IDENT,
        _ => MPI_UNEQUAL,
    };
    // The results are numbered from the most alike.
    let unlike = compare(&one.local, &other.local).max(remote).max(MPI_CONGRUENT);
    result.set(if first == second { MPI_IDENT } else { unlike });
    Ok(())
}

pub fn comm_set_name(rank: &Rank, comm: CommHandle, name: Text) -> Result {
    set_name(&rank.comm(comm)?.header.name, name)
}

pub fn comm_get_name(rank: &Rank, comm: CommHandle, name: OutText, length: Out<c_int>) -> Result {
    let default = match comm {
        MPI_COMM_WORLD => "MPI_COMM_WORLD",
        MPI_COMM_SELF => "MPI_COMM_SELF",
        _ => "",
    };
    get_name(&rank.comm(comm)?.header.name, default, name, length)
}

/// The hints that the standard defines for communicators. None changes the simulated time.
const ASSERTIONS: [&str; 4] = [
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
];

pub fn comm_set_info(rank: &Rank, comm: CommHandle, info: InfoHandle) -> Result {
    rank.comm(comm)?.header.hints.borrow_mut().update(&rank.hints(info)?);
    Ok(())
}

pub fn comm_get_info(rank: &Rank, comm: CommHandle, used: Out<InfoHandle>) -> Result {
    let given = rank.comm(comm)?.header.hints.borrow().clone();
    let value = |key| given.get(key).filter(|&value| value == b"true").unwrap_or(b"false");
    used.set(rank.info_handle(ASSERTIONS.into_iter().map(|key| (key, value(key))).collect())?);
    Ok(())
}

pub fn comm_free(rank: &Rank, handle: Out<CommHandle>) -> Result {
    let predefined = matches!(handle.get(), MPI_COMM_WORLD | MPI_COMM_SELF);
    ensure!(!predefined, MPI_ERR_COMM, "a predefined communicator cannot be freed");
    release(rank, &*rank.comm(handle.get())?)?;
    handle.set(MPI_COMM_NULL);
    Ok(())
}

pub(super) fn release(rank: &Rank, comm: &Comm) -> Result {
    holder(rank, comm).delete_all()?;
    rank.discard(comm)
}

pub fn comm_disconnect(rank: &Rank, handle: Out<CommHandle>) -> Result {
    comm_free(rank, handle)
}

/// No rank is ever spawned.
pub fn comm_get_parent(_: &Rank, parent: Out<CommHandle>) -> Result {
    parent.set(MPI_COMM_NULL);
    Ok(())
}
