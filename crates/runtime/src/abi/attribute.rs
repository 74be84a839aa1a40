//! The values of attributes, which one language may set and another get.

use std::ffi::c_int;
use std::rc::Rc;

use super::{Out, Pointer};

const PROXY_POINTER: c_int = 0;
const PROXY_ADDRESS: c_int = 1;
const PROXY_INTEGER: c_int = 3;

/// C gets a pointer as it was set, and the address of an integer. That address stays valid for as
/// long as a clone of the value is kept. Fortran gets the integer, or the pointer as an integer.
#[derive(Clone, Debug)]
pub enum Attribute {
    Pointer(Pointer),
    /// An `MPI_Aint`.
    Address(Rc<i64>),
    Integer(Rc<c_int>),
}

impl Attribute {
    pub fn c(value: Pointer) -> Self {
        Self::Pointer(value)
    }

    pub fn address(value: i64) -> Self {
        Self::Address(Rc::new(value))
    }

    pub fn integer(value: c_int) -> Self {
        Self::Integer(Rc::new(value))
    }

    pub(super) fn for_c(&self) -> Pointer {
        match self {
            Self::Pointer(pointer) => *pointer,
            Self::Address(value) => Pointer(Rc::as_ptr(value).cast_mut().cast()),
            Self::Integer(value) => Pointer(Rc::as_ptr(value).cast_mut().cast()),
        }
    }

    pub(super) fn for_fortran(&self) -> i64 {
        match self {
            Self::Pointer(pointer) => pointer.address(),
            Self::Address(value) => **value,
            Self::Integer(value) => (**value).into(),
        }
    }

    /// MPICH's bindings pass a value as a word, with a number that says what the word is.
    pub(super) fn from_proxy(word: Pointer, kind: c_int) -> Self {
        match kind {
            PROXY_POINTER => Self::Pointer(word),
            PROXY_ADDRESS => Self::address(word.address()),
            _ => Self::integer(word.address() as c_int),
        }
    }

    pub(super) fn for_proxy(&self) -> Pointer {
        Pointer(self.for_fortran() as *mut u8)
    }

    pub(super) fn proxy_kind(&self) -> c_int {
        match self {
            Self::Pointer(_) => PROXY_POINTER,
            Self::Address(_) => PROXY_ADDRESS,
            Self::Integer(_) => PROXY_INTEGER,
        }
    }
}

/// Where an attribute's value goes.
#[derive(Clone, Copy, Debug)]
pub enum OutAttribute {
    Pointer(Out<Pointer>),
    Address(Out<i64>),
    Integer(Out<c_int>),
}

impl OutAttribute {
    pub fn c(place: Pointer) -> Self {
        Self::Pointer(place.0.cast::<Pointer>().into())
    }

    pub(super) fn for_proxy(word: Pointer, kind: c_int) -> Self {
        if kind == PROXY_POINTER {
            Self::c(word)
        } else {
            Self::Address(word.0.cast::<i64>().into())
        }
    }

    pub fn is_null(self) -> bool {
        matches!(self, Self::Pointer(place) if place.is_null())
    }

    pub fn set(self, value: &Attribute) {
        match self {
            Self::Pointer(place) => place.set(value.for_c()),
            Self::Address(place) => place.set(value.for_fortran()),
            Self::Integer(place) => place.set(value.for_fortran() as c_int),
        }
    }
}

/// What the program wants its callbacks to be given.
#[derive(Clone, Copy, Debug)]
pub struct State(pub Pointer);

impl State {
    pub fn c(value: Pointer) -> Self {
        Self(value)
    }
}
