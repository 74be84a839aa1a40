//! The attributes of communicators, datatypes and windows.

use super::arguments::LARGEST_TAG;
use crate::abi::*;
use crate::objects::{Comm, Holder, ObjectKind};
use crate::rank::{Rank, Result};

pub(super) fn holder<'a>(rank: &'a Rank, comm: &'a Comm) -> Holder<'a> {
    rank.holder(ObjectKind::Comm, &comm.header)
}

/// Defines the five functions on the attributes of one kind of object. `$predefined` gives the
/// value that the library has for a key, if any.
macro_rules! attribute_functions {
    (
        $kind:ident, $header:expr, $predefined:expr, $handle:ty:
        $create_key:ident, $free_key:ident, $set:ident, $get:ident, $delete:ident
    ) => {
        pub fn $create_key(
            rank: &Rank,
            copy: CopyFunction,
            delete: DeleteFunction,
            keyval: Out<c_int>,
            state: State,
        ) -> Result {
            keyval.set(rank.create_keyval(ObjectKind::$kind, copy, delete, state)?);
            Ok(())
        }

        pub fn $free_key(rank: &Rank, keyval: Out<c_int>) -> Result {
            rank.free_keyval(ObjectKind::$kind, keyval)
        }

        pub fn $set(rank: &Rank, object: $handle, keyval: c_int, value: Attribute) -> Result {
            rank.holder(ObjectKind::$kind, &*$header(rank, object)?).set(keyval, value)
        }

        pub fn $delete(rank: &Rank, object: $handle, keyval: c_int) -> Result {
            rank.holder(ObjectKind::$kind, &*$header(rank, object)?).delete(keyval)
        }

        pub fn $get(
            rank: &Rank,
            object: $handle,
            keyval: c_int,
            out: OutAttribute,
            flag: OutFlag,
        ) -> Result {
            let header = $header(rank, object)?;
            let value = match $predefined(rank, object, keyval) {
                Some(value) => Some(value),
                None => rank.holder(ObjectKind::$kind, &header).get(keyval)?,
            };
            flag.set(value.is_some());
            value.inspect(|value| out.set(value));
            Ok(())
        }
    };
}

attribute_functions!(
    Comm, Rank::comm_header,
    |rank, _, keyval| predefined(rank, keyval).map(|value| kept(rank, value)), CommHandle:
    comm_create_keyval, comm_free_keyval, comm_set_attr, comm_get_attr, comm_delete_attr
);

attribute_functions!(
    Datatype, Rank::type_header, |_, _, _| None, DatatypeHandle:
    type_create_keyval, type_free_keyval, type_set_attr, type_get_attr, type_delete_attr
);

attribute_functions!(
    Window, Rank::window_header,
    |rank: &Rank, win, keyval| rank.window(win).ok()?.predefined_attribute(keyval), WinHandle:
    win_create_keyval, win_free_keyval, win_set_attr, win_get_attr, win_delete_attr
);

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
