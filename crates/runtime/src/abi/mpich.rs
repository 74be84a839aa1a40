//! What MPICH's library exports besides the table's functions. Programs and MPICH's own Fortran and
//! C++ libraries import these, and may not load without them.

use super::entry::calls::*;
use super::entry::{Caller, export, refuse, run};
use super::*;
use crate::fortran::keyval_for_c;
use crate::objects::{Errhandler, ObjectKind};

/// Only MPICH's own `mpi.h` names it.
pub const MPIX_C_FLOAT16: DatatypeHandle = DatatypeHandle(0x4c00_0246);

/// `MPI_COMM_DUP_FN` and its like.
extern "C" fn duplicate(
    _: Caller,
    _object: c_int,
    _keyval: c_int,
    _state: Pointer,
    original: Pointer,
    copy: Out<Pointer>,
    copied: OutFlag,
) -> c_int {
    copy.set(original);
    copied.set(true);
    MPI_SUCCESS
}

export!(duplicate as MPIR_Dup_fn);

/// In MPICH these are functions, where the other conversions of handles are macros.
extern "C" fn convert_file(_: Caller, file: FileHandle) -> usize {
    file.0.cast_unsigned() as usize
}

export!(convert_file as MPI_File_c2f, PMPI_File_c2f, MPI_File_f2c, PMPI_File_f2c);

#[unsafe(no_mangle)]
static MPIR_C_MPI_UNWEIGHTED: Marker<c_int> = Marker(UNWEIGHTED);
#[unsafe(no_mangle)]
static MPIR_C_MPI_WEIGHTS_EMPTY: Marker<c_int> = Marker(WEIGHTS_EMPTY);

/// The functions that take an attribute's value as a word, and say what the word is.
macro_rules! attributes {
    ($($handle:ty: $set:ident as $setter:ident, $get:ident as $getter:ident;)*) => {$(
        const _: () = {
            extern "C" fn set(caller: Caller, object: $handle, key: c_int, word: Pointer, kind: c_int) -> c_int {
                $set(caller, object, key, Attribute::from_proxy(word, kind))
            }
            extern "C" fn get(caller: Caller, object: $handle, key: c_int, word: Pointer, found: OutFlag, kind: c_int) -> c_int {
                $get(caller, object, keyval_for_c(key), OutAttribute::for_proxy(word, kind), found)
            }
            export!(set as $setter);
            export!(get as $getter);
        };
    )*};
}

attributes! {
    CommHandle: call_comm_set_attr as MPII_Comm_set_attr, call_comm_get_attr as MPII_Comm_get_attr;
    DatatypeHandle: call_type_set_attr as MPII_Type_set_attr, call_type_get_attr as MPII_Type_get_attr;
    WinHandle: call_win_set_attr as MPII_Win_set_attr, call_win_get_attr as MPII_Win_get_attr;
}

extern "C" fn set_key_proxies(caller: Caller, key: c_int, copy: Pointer, delete: Pointer) {
    run("MPII_Keyval_set_proxy", caller, |rank| {
        let key = rank.extras().keyvals.get(key.into())?;
        key.copy.update(|it| CopyFunction { convention: Convention::Proxy(copy), ..it });
        key.delete.update(|it| DeleteFunction { convention: Convention::Proxy(delete), ..it });
        Ok(())
    });
}

extern "C" fn set_operator_proxy(caller: Caller, operator: OpHandle, proxy: Pointer) {
    run("MPII_Op_set_cxx", caller, |rank| {
        rank.data.operators().borrow(operator)?.function.convention = Convention::Proxy(proxy);
        Ok(())
    });
}

extern "C" fn set_handler_proxy(caller: Caller, handler: ErrhandlerHandle, proxy: Pointer) {
    run("MPII_Errhandler_set_cxx", caller, |rank| {
        let kinds = [ObjectKind::Comm, ObjectKind::File, ObjectKind::Window];
        for (number, kind) in (0..).zip(kinds) {
            if let Ok(Errhandler::User(user)) = rank.errhandler(handler, kind) {
                user.function.update(|it| ErrorFunction { proxy: Some((proxy, number)), ..it });
            }
        }
        Ok(())
    });
}

extern "C" fn set_request_to_fortran(caller: Caller, request: RequestHandle) {
    run("MPII_Grequest_set_lang_f77", caller, |rank| {
        if let Some(work) = rank.requests.borrow(request)?.generalised() {
            let (mut query, mut free, mut cancel) = work.functions.get();
            [query.convention, free.convention, cancel.convention] = [Convention::Fortran; 3];
            work.functions.set((query, free, cancel));
        }
        Ok(())
    });
}

export!(set_key_proxies as MPII_Keyval_set_proxy);
export!(set_operator_proxy as MPII_Op_set_cxx);
export!(set_handler_proxy as MPII_Errhandler_set_cxx);
export!(set_request_to_fortran as MPII_Grequest_set_lang_f77);

/// Buffers may not be in a GPU's memory.
extern "C" fn supports_gpu(_: Caller) -> c_int {
    0
}

extern "C" fn query_gpu(_: Caller, _kind: c_int, supported: OutFlag) -> c_int {
    supported.set(false);
    MPI_SUCCESS
}

export!(supports_gpu as MPIX_Query_cuda_support, MPIX_Query_hip_support, MPIX_Query_ze_support);
export!(supports_gpu as PMPIX_Query_cuda_support, PMPIX_Query_hip_support, PMPIX_Query_ze_support);
export!(query_gpu as MPIX_GPU_query_support, PMPIX_GPU_query_support);

macro_rules! refused {
    ($($name:ident, $profiling:ident;)*) => {$(
        const _: () = {
            extern "C" fn function(caller: Caller) -> c_int {
                run(stringify!($name), caller, refuse)
            }
            export!(function as $name, $profiling);
        };
    )*};
}

refused! {
    MPIX_Comm_agree, PMPIX_Comm_agree;
    MPIX_Comm_failure_ack, PMPIX_Comm_failure_ack;
    MPIX_Comm_failure_get_acked, PMPIX_Comm_failure_get_acked;
    MPIX_Comm_revoke, PMPIX_Comm_revoke;
    MPIX_Comm_shrink, PMPIX_Comm_shrink;
    MPIX_Delete_error_class, PMPIX_Delete_error_class;
    MPIX_Delete_error_code, PMPIX_Delete_error_code;
    MPIX_Delete_error_string, PMPIX_Delete_error_string;
    MPIX_Grequest_class_allocate, PMPIX_Grequest_class_allocate;
    MPIX_Grequest_class_create, PMPIX_Grequest_class_create;
    MPIX_Grequest_start, PMPIX_Grequest_start;
}
