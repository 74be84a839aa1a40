//! The exported MPI functions, generated from the table.

use mpirage_mpi::Site;

use super::{Entry, MPI_ERR_ARG, MPI_ERR_UNSUPPORTED_OPERATION, NullArgument, Object, c_int};
use crate::rank::{Error, Rank, Result, enter, error};

/// The address that a call returns to. It arrives in the first floating-point register, so the
/// program's arguments stay where they are. Only an extension has such an argument, and only one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Caller(f64);

impl Caller {
    fn site(self) -> Site {
        Site(self.0.to_bits())
    }
}

/// Exports a function that takes a [`Caller`] first, under names that do not.
macro_rules! export {
    ($function:path as $($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!("movaps xmm1, xmm0", "movq xmm0, qword ptr [rsp]", "jmp {}", sym $function);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("fmov d1, d0", "fmov d0, x30", "b {}", sym $function);
        }
    )*};
}

pub(crate) use export;

impl From<NullArgument> for Error {
    fn from(NullArgument(what): NullArgument) -> Self {
        error!(MPI_ERR_ARG, "{what} is a null pointer")
    }
}

#[cold]
fn null(name: &'static str) -> Result {
    Err(error!(MPI_ERR_ARG, "`{name}` is a null pointer"))
}

/// Passes the gate for a function that is not in the table.
pub fn run(function: &'static str, caller: Caller, mut body: impl FnMut(&Rank) -> Result) -> c_int {
    enter(&Entry { function, site: caller.site(), object: Object::None, anytime: true }, &mut body)
}

pub(super) fn refuse(_: &Rank) -> Result {
    Err(error!(MPI_ERR_UNSUPPORTED_OPERATION, "mpirage does not support this function"))
}

#[allow(warnings, clippy::all, reason = "generated")]
pub mod calls {
    use super::{Caller, null, refuse};
    use crate::abi::*;
    use crate::api;
    use crate::rank::{clock, enter, query};

    include!(concat!(env!("OUT_DIR"), "/calls.rs"));
}

#[allow(warnings, clippy::all, reason = "generated")]
mod c {
    use super::Caller;
    use super::calls::*;
    use crate::abi::*;

    include!(concat!(env!("OUT_DIR"), "/c.rs"));
}
