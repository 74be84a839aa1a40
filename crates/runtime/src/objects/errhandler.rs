//! Error handlers.

use std::cell::{Cell, RefMut};
use std::rc::Rc;

use super::{Extras, Header, ObjectKind, Table, kind};
use crate::abi::*;
use crate::rank::{Error, Rank, Result, ensure};

#[derive(Clone)]
pub enum Errhandler {
    Fatal,
    Abort,
    Return,
    /// MPICH's C++ bindings throw once the call has returned.
    Throw,
    User(Rc<UserHandler>),
}

pub struct UserHandler {
    handle: ErrhandlerHandle,
    kind: ObjectKind,
    pub function: Cell<ErrorFunction>,
    /// How many times the program may still free the handle.
    references: Cell<u32>,
}

pub type Errhandlers = Table<Rc<UserHandler>, UserHandler>;
kind!(UserHandler: "error handler", ErrhandlerHandle, MPI_ERR_ARG);

impl Rank {
    pub fn create_errhandler(
        &self,
        kind: ObjectKind,
        function: ErrorFunction,
    ) -> Result<ErrhandlerHandle> {
        self.forget_unused_errhandlers()?;
        let (function, references) = (Cell::new(function.check()?), Cell::new(1));
        let make = |handle| Rc::new(UserHandler { handle, kind, function, references });
        self.extras().errhandlers.insert_with(make)
    }

    /// A handler that suits objects of `kind`.
    pub fn errhandler(&self, handle: ErrhandlerHandle, kind: ObjectKind) -> Result<Errhandler> {
        let handler = self.any_errhandler(handle)?;
        let suits = !matches!(&handler, Errhandler::User(user) if user.kind != kind);
        ensure!(suits, MPI_ERR_ARG, "the error handler was made for another kind of object");
        Ok(handler)
    }

    pub fn set_errhandler(
        &self,
        object: &Header,
        kind: ObjectKind,
        handle: ErrhandlerHandle,
    ) -> Result {
        object.errhandler.replace(self.errhandler(handle, kind)?);
        Ok(())
    }

    pub fn call_errhandler(&self, object: &Header, function: &str, code: c_int) -> Result {
        self.invoke_handler(object, function, &Error::new(code, "the program raised it"));
        Ok(())
    }

    /// One that an object still has keeps its handle, since the program may get it back.
    pub fn free_errhandler(&self, handle: ErrhandlerHandle) -> Result {
        let Errhandler::User(user) = self.any_errhandler(handle)? else { return Ok(()) };
        user.references.update(|references| references.saturating_sub(1));
        if user.references.get() == 0 {
            drop(user);
            self.extras().freed_errhandlers.borrow_mut().push_front(handle);
        }
        self.forget_unused_errhandlers()
    }

    /// Looks at two freed ones in turn, which keeps pace with the calls that add one.
    fn forget_unused_errhandlers(&self) -> Result {
        let Extras { errhandlers, freed_errhandlers, .. } = self.extras();
        let freed = &mut *freed_errhandlers.borrow_mut();
        for _ in 0..2 {
            let Some(handle) = freed.pop_front() else { break };
            let holders = |user: RefMut<'_, Rc<UserHandler>>| {
                (user.references.get(), Rc::strong_count(&user))
            };
            match errhandlers.borrow(handle).map(holders) {
                Ok((0, 1)) => drop(errhandlers.remove(handle)?),
                Ok((0, _)) => freed.push_back(handle),
                _ => {}
            }
        }
        Ok(())
    }

    fn any_errhandler(&self, handle: ErrhandlerHandle) -> Result<Errhandler> {
        match handle {
            MPI_ERRORS_ARE_FATAL => Ok(Errhandler::Fatal),
            MPI_ERRORS_ABORT => Ok(Errhandler::Abort),
            MPI_ERRORS_RETURN => Ok(Errhandler::Return),
            THROW_EXCEPTIONS => Ok(Errhandler::Throw),
            _ => self.extras().errhandlers.get(handle).map(Errhandler::User),
        }
    }
}

const THROW_EXCEPTIONS: ErrhandlerHandle = ErrhandlerHandle(0x5400_0002);

impl Header {
    /// A handle for the program to free.
    pub fn errhandler_handle(&self) -> ErrhandlerHandle {
        match &*self.errhandler.borrow() {
            Errhandler::Fatal => MPI_ERRORS_ARE_FATAL,
            Errhandler::Abort => MPI_ERRORS_ABORT,
            Errhandler::Return => MPI_ERRORS_RETURN,
            Errhandler::Throw => THROW_EXCEPTIONS,
            Errhandler::User(user) => {
                user.references.update(|references| references + 1);
                user.handle
            }
        }
    }
}
