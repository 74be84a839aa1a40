//! The classes of error: their names and texts, and those that a program adds.
//!
//! Invariant: the code that a call returns is its class.

use crate::abi::*;
use crate::rank::{Rank, Result, error};

macro_rules! classes {
    ($($class:ident $text:literal,)*) => {
        const CLASSES: &[(c_int, &str, &str)] = &[$(($class, stringify!($class), $text),)*];
    };
}

classes! {
    MPI_SUCCESS "no error",
    MPI_ERR_BUFFER "invalid buffer",
    MPI_ERR_COUNT "invalid count",
    MPI_ERR_TYPE "invalid datatype",
    MPI_ERR_TAG "invalid tag",
    MPI_ERR_COMM "invalid communicator",
    MPI_ERR_RANK "invalid rank",
    MPI_ERR_ROOT "invalid root",
    MPI_ERR_GROUP "invalid group",
    MPI_ERR_OP "invalid operator",
    MPI_ERR_TOPOLOGY "invalid topology",
    MPI_ERR_DIMS "invalid dimensions",
    MPI_ERR_ARG "invalid argument",
    MPI_ERR_UNKNOWN "unknown error",
    MPI_ERR_TRUNCATE "the message is longer than its buffer",
    MPI_ERR_OTHER "an error of no other class",
    MPI_ERR_INTERN "internal error",
    MPI_ERR_IN_STATUS "the statuses hold the errors",
    MPI_ERR_PENDING "the request is not complete",
    MPI_ERR_REQUEST "invalid request",
    MPI_ERR_ACCESS "permission denied",
    MPI_ERR_AMODE "invalid access mode",
    MPI_ERR_BAD_FILE "invalid file name",
    MPI_ERR_CONVERSION "a data conversion function failed",
    MPI_ERR_DUP_DATAREP "the data representation exists already",
    MPI_ERR_FILE_EXISTS "the file exists",
    MPI_ERR_FILE_IN_USE "the file is in use",
    MPI_ERR_FILE "invalid file handle",
    MPI_ERR_INFO "invalid info object",
    MPI_ERR_INFO_KEY "invalid info key",
    MPI_ERR_INFO_VALUE "invalid info value",
    MPI_ERR_INFO_NOKEY "no such info key",
    MPI_ERR_IO "input or output failed",
    MPI_ERR_NAME "no such service name",
    MPI_ERR_NO_MEM "out of memory",
    MPI_ERR_NOT_SAME "the ranks disagree on an argument",
    MPI_ERR_NO_SPACE "no space left",
    MPI_ERR_NO_SUCH_FILE "no such file",
    MPI_ERR_PORT "invalid port",
    MPI_ERR_QUOTA "quota exceeded",
    MPI_ERR_READ_ONLY "the file is read-only",
    MPI_ERR_SERVICE "invalid service name",
    MPI_ERR_SPAWN "processes cannot be spawned",
    MPI_ERR_UNSUPPORTED_DATAREP "unsupported data representation",
    MPI_ERR_UNSUPPORTED_OPERATION "unsupported operation",
    MPI_ERR_WIN "invalid window",
    MPI_ERR_BASE "invalid base address",
    MPI_ERR_LOCKTYPE "invalid type of lock",
    MPI_ERR_KEYVAL "invalid attribute key",
    MPI_ERR_RMA_CONFLICT "conflicting accesses to a window",
    MPI_ERR_RMA_SYNC "wrong synchronisation of a window",
    MPI_ERR_SIZE "invalid size",
    MPI_ERR_DISP "invalid displacement",
    MPI_ERR_ASSERT "invalid assertion",
    MPI_ERR_RMA_RANGE "the access is outside the window",
    MPI_ERR_RMA_ATTACH "the memory cannot be attached",
    MPI_ERR_RMA_SHARED "the memory cannot be shared",
    MPI_ERR_RMA_FLAVOR "wrong flavour of window",
    MPI_ERR_SESSION "invalid session",
    MPI_ERR_PROC_ABORTED "a peer has aborted",
    MPI_ERR_VALUE_TOO_LARGE "a value is too large for its argument",
}

/// The class and the text of each code that the program added. They follow `MPI_ERR_LASTCODE`.
#[derive(Default)]
pub struct ErrorCodes(Vec<(c_int, Vec<u8>)>);

impl ErrorCodes {
    /// A new code of `class`, or else a new class.
    pub fn add(&mut self, class: Option<c_int>) -> c_int {
        let code = self.last() + 1;
        self.0.push((class.unwrap_or(code), Vec::new()));
        code
    }

    pub fn last(&self) -> c_int {
        MPI_ERR_LASTCODE + self.0.len() as c_int
    }

    pub fn set_text(&mut self, code: c_int, text: &[u8]) -> Result {
        let added = position(code).and_then(|at| self.0.get_mut(at));
        added.ok_or_else(|| error!(MPI_ERR_ARG, "the program did not add code {code}"))?.1 =
            text.to_vec();
        Ok(())
    }

    pub fn class(&self, code: c_int) -> Result<c_int> {
        match position(code) {
            Some(at) => self.0.get(at).map(|added| added.0),
            None => (code >= 0).then_some(code),
        }
        .ok_or_else(|| error!(MPI_ERR_ARG, "{code} is no error code"))
    }

    pub fn text(&self, code: c_int) -> Result<Vec<u8>> {
        self.class(code)?;
        Ok(match (position(code), predefined(code)) {
            (Some(at), _) => self.0[at].1.clone(),
            (None, Some((name, text))) => format!("{name}: {text}").into(),
            (None, None) => format!("error {code}").into(),
        })
    }
}

fn position(code: c_int) -> Option<usize> {
    usize::try_from(code.checked_sub(MPI_ERR_LASTCODE + 1)?).ok()
}

fn predefined(code: c_int) -> Option<(&'static str, &'static str)> {
    CLASSES.iter().find(|class| class.0 == code).map(|&(_, name, text)| (name, text))
}

/// For the message of a fatal error.
pub fn describe_class(rank: &Rank, code: c_int) -> String {
    let added =
        || rank.extras().error_codes.borrow().text(code).ok().filter(|text| !text.is_empty());
    match (predefined(code), position(code).and_then(|_| added())) {
        (Some((name, _)), _) => name.to_owned(),
        (None, Some(text)) => format!("error {code} ({})", String::from_utf8_lossy(&text)),
        (None, None) => format!("error {code}"),
    }
}
