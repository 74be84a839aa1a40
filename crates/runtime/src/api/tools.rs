//! The tool information interface, which has no variables, categories or events to tell of.

use std::ptr;

use super::environment::thread_level_for;
use crate::abi::*;
use crate::rank::{Rank, Result, ensure, error};

/// Sessions hold nothing, so they are all one.
const SESSION: Pointer = Pointer(ptr::dangling_mut());
const ALL_HANDLES: *const u8 = ptr::dangling();

#[unsafe(no_mangle)]
static MPI_T_PVAR_ALL_HANDLES: Marker<u8> = Marker(ALL_HANDLES);

fn require_open(rank: &Rank) -> Result {
    let open = rank.extras().tool_users.get() > 0;
    ensure!(open, MPI_T_ERR_NOT_INITIALIZED, "it needs MPI_T_init_thread first");
    Ok(())
}

fn require_session(rank: &Rank, session: Pointer) -> Result {
    require_open(rank)?;
    ensure!(session == SESSION, MPI_T_ERR_INVALID_SESSION, "there is no such session");
    Ok(())
}

pub fn t_init_thread(rank: &Rank, required: c_int, provided: Out<c_int>) -> Result {
    rank.extras().tool_users.update(|users| users + 1);
    provided.set(thread_level_for(required));
    Ok(())
}

pub fn t_finalize(rank: &Rank) -> Result {
    require_open(rank).map(|()| rank.extras().tool_users.update(|users| users - 1))
}

pub fn t_count_none(rank: &Rank, count: Out<c_int>) -> Result {
    require_open(rank).map(|()| count.set(0))
}

pub fn t_unknown_index(rank: &Rank) -> Result {
    require_open(rank).and(Err(error!(MPI_T_ERR_INVALID_INDEX, "nothing has this index")))
}

pub fn t_unknown_name(rank: &Rank) -> Result {
    require_open(rank).and(Err(error!(MPI_T_ERR_INVALID_NAME, "nothing has this name")))
}

pub fn t_unknown_handle(rank: &Rank) -> Result {
    require_open(rank).and(Err(error!(MPI_T_ERR_INVALID_HANDLE, "nothing has this handle")))
}

pub fn t_pvar_session_create(rank: &Rank, session: Out<Pointer>) -> Result {
    require_open(rank).map(|()| session.set(SESSION))
}

pub fn t_pvar_session_free(rank: &Rank, session: Out<Pointer>) -> Result {
    let given = if session.is_null() { Pointer::NULL } else { session.get() };
    require_session(rank, given).map(|()| session.set(Pointer::NULL))
}

/// Starts, stops or resets variables. The only handle is the one for all, of which there are none.
pub fn t_pvar_control(rank: &Rank, session: Pointer, handle: Pointer) -> Result {
    require_session(rank, session)?;
    if handle.0.cast_const() == ALL_HANDLES { Ok(()) } else { t_unknown_handle(rank) }
}
