//! Error handlers, classes and codes.

use crate::abi::*;
use crate::objects::ObjectKind;
use crate::rank::{Rank, Result, ensure};

/// Defines the four functions on the error handlers of one kind of object.
macro_rules! errhandler_functions {
    (
        $kind:ident, $header:expr, $handle:ty: $create:ident, $set:ident, $get:ident,
        $call:ident as $call_name:literal
    ) => {
        pub fn $create(rank: &Rank, function: ErrorFunction, new: Out<ErrhandlerHandle>) -> Result {
            new.set(rank.create_errhandler(ObjectKind::$kind, function)?);
            Ok(())
        }

        pub fn $set(rank: &Rank, object: $handle, errhandler: ErrhandlerHandle) -> Result {
            rank.set_errhandler(&*$header(rank, object)?, ObjectKind::$kind, errhandler)
        }

        pub fn $get(rank: &Rank, object: $handle, errhandler: Out<ErrhandlerHandle>) -> Result {
            errhandler.set($header(rank, object)?.errhandler_handle());
            Ok(())
        }

        pub fn $call(rank: &Rank, object: $handle, code: c_int) -> Result {
            rank.call_errhandler(&*$header(rank, object)?, $call_name, code)
        }
    };
}

errhandler_functions!(
    Comm, Rank::comm_header, CommHandle:
    comm_create_errhandler, comm_set_errhandler, comm_get_errhandler,
    comm_call_errhandler as "MPI_Comm_call_errhandler"
);

errhandler_functions!(
    Session, Rank::session, SessionHandle:
    session_create_errhandler, session_set_errhandler, session_get_errhandler,
    session_call_errhandler as "MPI_Session_call_errhandler"
);

errhandler_functions!(
    Window, Rank::window_header, WinHandle:
    win_create_errhandler, win_set_errhandler, win_get_errhandler,
    win_call_errhandler as "MPI_Win_call_errhandler"
);

errhandler_functions!(
    File, Rank::file_header, FileHandle:
    file_create_errhandler, file_set_errhandler, file_get_errhandler,
    file_call_errhandler as "MPI_File_call_errhandler"
);

pub fn errhandler_free(rank: &Rank, errhandler: Out<ErrhandlerHandle>) -> Result {
    rank.free_errhandler(errhandler.get())?;
    errhandler.set(MPI_ERRHANDLER_NULL);
    Ok(())
}

pub fn error_class(rank: &Rank, code: c_int, class: Out<c_int>) -> Result {
    class.set(rank.extras().error_codes.borrow().class(code)?);
    Ok(())
}

pub fn error_string(rank: &Rank, code: c_int, text: OutText, length: Out<c_int>) -> Result {
    length
        .set(text.write(rank.extras().error_codes.borrow().text(code)?, MPI_MAX_ERROR_STRING - 1)?);
    Ok(())
}

pub fn add_error_class(rank: &Rank, class: Out<c_int>) -> Result {
    class.set(rank.extras().error_codes.borrow_mut().add(None));
    Ok(())
}

pub fn add_error_code(rank: &Rank, class: c_int, code: Out<c_int>) -> Result {
    let mut codes = rank.extras().error_codes.borrow_mut();
    ensure!(codes.class(class)? == class, MPI_ERR_ARG, "{class} is an error code, not a class");
    code.set(codes.add(Some(class)));
    Ok(())
}

pub fn add_error_string(rank: &Rank, code: c_int, text: Text) -> Result {
    rank.extras().error_codes.borrow_mut().set_text(code, text.bytes()?)
}
