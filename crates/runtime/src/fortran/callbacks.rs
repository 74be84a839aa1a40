//! The predefined functions that a Fortran program passes where it needs none of its own.

use crate::abi::entry::{Caller, export};
use crate::abi::{ConversionFunction, MPI_SUCCESS, Out, OutFlag, Pointer, c_int};

extern "C" fn duplicate<T: Copy>(
    _: Caller,
    _object: &c_int,
    _keyval: &c_int,
    _state: &T,
    original: &T,
    copy: Out<T>,
    copied: OutFlag,
    ierror: Out<c_int>,
) {
    copy.set(*original);
    copied.set(true);
    ierror.set(MPI_SUCCESS);
}

extern "C" fn copy_nothing(
    _: Caller,
    _object: &c_int,
    _keyval: &c_int,
    _state: &c_int,
    _original: &c_int,
    _copy: Out<c_int>,
    copied: OutFlag,
    ierror: Out<c_int>,
) {
    copied.set(false);
    ierror.set(MPI_SUCCESS);
}

extern "C" fn delete_nothing(
    _: Caller,
    _object: &c_int,
    _keyval: &c_int,
    _value: &c_int,
    _state: &c_int,
    ierror: Out<c_int>,
) {
    ierror.set(MPI_SUCCESS);
}

extern "C" fn convert_nothing(
    _: Caller,
    _items: Pointer,
    _datatype: &c_int,
    _count: &c_int,
    _stored: Pointer,
    _position: &i64,
    _state: &i64,
    ierror: Out<c_int>,
) {
    ierror.set(ConversionFunction::ABSENT);
}

export!(duplicate::<c_int> as mpi_dup_fn_);
export!(duplicate::<i64> as mpi_comm_dup_fn_, mpi_type_dup_fn_, mpi_win_dup_fn_);
export!(copy_nothing as mpi_null_copy_fn_, mpi_comm_null_copy_fn_);
export!(copy_nothing as mpi_type_null_copy_fn_, mpi_win_null_copy_fn_);
export!(delete_nothing as mpi_null_delete_fn_, mpi_comm_null_delete_fn_);
export!(delete_nothing as mpi_type_null_delete_fn_, mpi_win_null_delete_fn_);
export!(convert_nothing as mpi_conversion_fn_null_, mpi_conversion_fn_null_c_);
