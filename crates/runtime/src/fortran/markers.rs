//! The variables that Fortran passes for `MPI_IN_PLACE` and its like, known by their addresses.
//!
//! A program has its own common block or variable under each name. The loader then points the
//! library's references at that one, so the definitions here serve only where it has none.

#![allow(non_upper_case_globals, reason = "gfortran and MPICH chose the names")]

use crate::abi::{OutStatus, Pointer, Status, UNWEIGHTED, WEIGHTS_EMPTY, c_int};

macro_rules! variables {
    ($($(#[$doc:meta])* $name:ident: $type:ty;)*) => {$(
        // The linker warns if a variable is less aligned than the common block of its name.
        std::arch::global_asm!(
            concat!(".pushsection .bss.", stringify!($name), ",\"aw\",@nobits"),
            ".balign 64",
            ".popsection",
        );
        $(#[$doc])*
        #[unsafe(no_mangle)]
        #[unsafe(link_section = concat!(".bss.", stringify!($name)))]
        static mut $name: $type = [0; _];
    )*};
}

variables! {
    /// `MPI_BOTTOM`, `MPI_IN_PLACE` and `MPI_STATUS_IGNORE`.
    mpipriv1_: [c_int; 7];
    /// `MPI_STATUSES_IGNORE` and `MPI_ERRCODES_IGNORE`.
    mpipriv2_: [c_int; 6];
    /// `MPI_UNWEIGHTED`.
    mpifcmb5_: [c_int; 1];
    /// `MPI_WEIGHTS_EMPTY`.
    mpifcmb9_: [c_int; 1];
    MPIR_F08_MPI_BOTTOM: [c_int; 1];
    MPIR_F08_MPI_IN_PLACE: [c_int; 1];
    MPIR_F08_MPI_STATUS_IGNORE_OBJ: [c_int; 5];
    MPIR_F08_MPI_STATUSES_IGNORE_OBJ: [c_int; 5];
    __mpi_f08_link_constants_MOD_mpi_unweighted: [c_int; 1];
    __mpi_f08_link_constants_MOD_mpi_weights_empty: [c_int; 1];
}

const BOTTOM: *mut c_int = (&raw mut mpipriv1_).cast();
const IN_PLACE: *mut c_int = BOTTOM.wrapping_add(1);
const STATUS_IGNORE: *mut c_int = BOTTOM.wrapping_add(2);
const STATUSES_IGNORE: *mut c_int = (&raw mut mpipriv2_).cast();
const F08_STATUS_IGNORE: *mut c_int = (&raw mut MPIR_F08_MPI_STATUS_IGNORE_OBJ).cast();
const F08_STATUSES_IGNORE: *mut c_int = (&raw mut MPIR_F08_MPI_STATUSES_IGNORE_OBJ).cast();

// How C recognises them. MPICH's Fortran library writes to these.
#[unsafe(no_mangle)]
static mut MPI_F_STATUS_IGNORE: *mut c_int = STATUS_IGNORE;
#[unsafe(no_mangle)]
static mut MPI_F_STATUSES_IGNORE: *mut c_int = STATUSES_IGNORE;
#[unsafe(no_mangle)]
static mut MPI_F08_STATUS_IGNORE: *mut c_int = F08_STATUS_IGNORE;
#[unsafe(no_mangle)]
static mut MPI_F08_STATUSES_IGNORE: *mut c_int = F08_STATUSES_IGNORE;

#[inline]
pub fn buffer(address: Pointer) -> Pointer {
    let is = |classic: *mut c_int, f08: *mut [c_int; 1]| {
        address.0 == classic.cast() || address.0 == f08.cast()
    };
    if is(IN_PLACE, &raw mut MPIR_F08_MPI_IN_PLACE) {
        Pointer::IN_PLACE
    } else if is(BOTTOM, &raw mut MPIR_F08_MPI_BOTTOM) {
        Pointer::NULL
    } else {
        address
    }
}

#[inline]
pub fn status(address: *mut Status) -> OutStatus {
    let ignored = [STATUS_IGNORE, STATUSES_IGNORE, F08_STATUS_IGNORE, F08_STATUSES_IGNORE];
    if ignored.contains(&address.cast()) { OutStatus::IGNORE } else { address.into() }
}

pub fn weights(address: *mut c_int) -> *mut c_int {
    let unweighted = [&raw mut mpifcmb5_, &raw mut __mpi_f08_link_constants_MOD_mpi_unweighted];
    let empty = [&raw mut mpifcmb9_, &raw mut __mpi_f08_link_constants_MOD_mpi_weights_empty];
    if unweighted.contains(&address.cast()) {
        UNWEIGHTED.cast_mut()
    } else if empty.contains(&address.cast()) {
        WEIGHTS_EMPTY.cast_mut()
    } else {
        address
    }
}
