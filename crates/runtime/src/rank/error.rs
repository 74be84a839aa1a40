//! Why an MPI call failed.

use std::ffi::c_int;
use std::fmt;
use std::rc::Rc;

use crate::abi::MPI_ERR_COUNT;
use crate::datatype::TooLarge;
use crate::objects::Header;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Boxed, so that a `Result` stays small on the paths that never fail.
#[derive(Clone)]
pub struct Error(Box<Parts>);

#[derive(Clone)]
struct Parts {
    code: c_int,
    cause: String,
    object: Option<Rc<Header>>,
}

impl Error {
    /// `code` is what the call returns. `cause` is shown if the error is fatal.
    #[cold]
    pub fn new(code: c_int, cause: impl Into<String>) -> Self {
        Self(Box::new(Parts { code, cause: cause.into(), object: None }))
    }

    pub fn code(&self) -> c_int {
        self.0.code
    }

    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// Sends the error to this object's handler, where the call's arguments do not name it.
    pub fn on(mut self, object: &Rc<Header>) -> Self {
        self.0.object = Some(object.clone());
        self
    }

    pub fn object(&self) -> Option<Rc<Header>> {
        self.0.object.clone()
    }

    pub fn with_code(mut self, code: c_int) -> Self {
        self.0.code = code;
        self
    }

    /// What one of the program's own functions returned.
    pub fn check_callback(code: c_int, function: &str) -> Result {
        ensure!(code == 0, code, "the program's {function} function returned error {code}");
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error {}: {}", self.code(), self.cause())
    }
}

impl From<TooLarge> for Error {
    fn from(_: TooLarge) -> Self {
        Self::new(MPI_ERR_COUNT, "the data would not fit in an address space")
    }
}

/// An [`Error`] of a class, with a formatted cause.
macro_rules! error {
    ($code:expr, $($cause:tt)*) => {
        $crate::rank::Error::new($code, format!($($cause)*))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        if !$condition {
            return Err($crate::rank::error!($($error)*));
        }
    };
}

pub(crate) use {ensure, error};
