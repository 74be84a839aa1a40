//! The Fortran entry points. They only decode, and reach the same functions as C's.
//!
//! They follow gfortran's conventions and MPICH's symbols, so they also serve a program that was
//! built against MPICH's Fortran library.

mod callbacks;
mod markers;
mod section;

use crate::abi::{MPI_TAG_UB, MPI_UNDEFINED, MPI_WIN_BASE, Out, OutArray, c_int};

/// `mpi_f08` may leave the place out.
fn report(ierror: Out<c_int>, code: c_int) {
    ierror.set(code);
}

fn count_from_one(indices: *mut c_int, count: c_int) {
    let indices = OutArray::from(indices).cells(count.try_into().unwrap_or(0)).unwrap_or_default();
    for index in indices.iter().filter(|index| index.get() != MPI_UNDEFINED) {
        index.update(|index| index.wrapping_add(1));
    }
}

/// Fortran's key for a predefined attribute is the even number after C's.
pub fn keyval_for_c(keyval: c_int) -> c_int {
    let is_predefined = [MPI_TAG_UB, MPI_WIN_BASE].iter().any(|first| first >> 8 == keyval >> 8);
    if is_predefined && keyval % 2 == 0 { keyval - 1 } else { keyval }
}

/// The compiler has to assume that it reads and writes the buffer, which is all that it is for.
#[unsafe(no_mangle)]
extern "C" fn mpi_f_sync_reg_() {}

#[unsafe(no_mangle)]
extern "C" fn mpi_f_sync_reg_f08ts_() {}

#[allow(warnings, clippy::all, reason = "generated")]
mod entry {
    use super::section::Descriptor;
    use super::{count_from_one, keyval_for_c, markers, report};
    use crate::abi::entry::calls::*;
    use crate::abi::entry::{Caller, export};
    use crate::abi::*;

    include!(concat!(env!("OUT_DIR"), "/fortran.rs"));
}
