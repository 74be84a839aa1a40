//! Requests whose work the program does itself.

use std::cell::Cell;

use crate::abi::*;
use crate::rank::{Error, Result};

pub struct Generalised {
    pub functions: Cell<(QueryFunction, FreeFunction, CancelFunction)>,
    state: State,
    complete: Cell<bool>,
}

impl Generalised {
    pub fn new(functions: (QueryFunction, FreeFunction, CancelFunction), state: State) -> Self {
        Self { functions: Cell::new(functions), state, complete: Cell::new(false) }
    }

    pub fn is_complete(&self) -> bool {
        self.complete.get()
    }

    pub fn declare_complete(&self) {
        self.complete.set(true);
    }

    pub fn query(&self) -> (Status, Result) {
        let mut status = Status::EMPTY;
        let code = self.functions.get().0.call(self.state, &mut status);
        (status, Error::check_callback(code, "query"))
    }

    pub fn free(&self) -> Result {
        Error::check_callback(self.functions.get().1.call(self.state), "free")
    }

    pub fn cancel(&self) -> Result {
        let code = self.functions.get().2.call(self.state, self.is_complete());
        Error::check_callback(code, "cancel")
    }
}
