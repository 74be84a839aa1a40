//! Values that a program caches on communicators, datatypes and windows.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{Header, ObjectKind, Table, kind};
use crate::abi::*;
use crate::rank::{Error, Rank, Result, ensure};

/// The `int` that names a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyvalHandle(pub c_int);

impl Handle for KeyvalHandle {
    const NULL: Self = Self(MPI_KEYVAL_INVALID);
}

impl From<c_int> for KeyvalHandle {
    fn from(value: c_int) -> Self {
        Self(value)
    }
}

impl From<KeyvalHandle> for c_int {
    fn from(handle: KeyvalHandle) -> Self {
        handle.0
    }
}

pub struct Keyval {
    handle: c_int,
    kind: ObjectKind,
    pub copy: Cell<CopyFunction>,
    pub delete: Cell<DeleteFunction>,
    state: State,
    freed: Cell<bool>,
}

pub type Keyvals = Table<Rc<Keyval>, Keyval>;
kind!(Keyval: "attribute key", KeyvalHandle, MPI_ERR_KEYVAL);

/// In the order in which they were set.
#[derive(Default)]
pub struct Attributes(RefCell<Vec<(Rc<Keyval>, Attribute)>>);

impl Rank {
    pub fn create_keyval(
        &self,
        kind: ObjectKind,
        copy: CopyFunction,
        delete: DeleteFunction,
        state: State,
    ) -> Result<c_int> {
        let (copy, delete, freed) = (Cell::new(copy), Cell::new(delete), Cell::new(false));
        let make =
            |KeyvalHandle(handle)| Rc::new(Keyval { handle, kind, copy, delete, state, freed });
        Ok(self.extras().keyvals.insert_with(make)?.0)
    }

    /// The attributes of the object that has this header.
    pub fn holder<'a>(&'a self, kind: ObjectKind, header: &'a Header) -> Holder<'a> {
        Holder { rank: self, kind, handle: header.handle.get(), attributes: &header.attributes }
    }

    /// The key stays valid while an attribute has it.
    pub fn free_keyval(&self, kind: ObjectKind, handle: Out<c_int>) -> Result {
        let key = self.keyval(kind, handle.get())?;
        key.freed.set(true);
        handle.set(MPI_KEYVAL_INVALID);
        self.release_keyval(key)
    }

    fn keyval(&self, kind: ObjectKind, handle: c_int) -> Result<Rc<Keyval>> {
        let key = self.extras().keyvals.get(handle.into())?;
        ensure!(key.kind == kind, MPI_ERR_KEYVAL, "the key was made for another kind of object");
        Ok(key)
    }

    fn release_keyval(&self, key: Rc<Keyval>) -> Result {
        if key.freed.get() && Rc::strong_count(&key) == 2 {
            self.extras().keyvals.remove(key.handle.into())?;
        }
        Ok(())
    }
}

/// An object, as the functions on its attributes need it.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    rank: &'a Rank,
    kind: ObjectKind,
    handle: c_int,
    attributes: &'a Attributes,
}

impl Holder<'_> {
    pub fn set(self, keyval: c_int, value: Attribute) -> Result {
        let key = self.rank.keyval(self.kind, keyval)?;
        self.delete(keyval)?;
        self.attributes.0.borrow_mut().push((key, value));
        Ok(())
    }

    pub fn get(self, keyval: c_int) -> Result<Option<Attribute>> {
        self.rank.keyval(self.kind, keyval)?;
        let attributes = self.attributes.0.borrow();
        Ok(attributes.iter().find(|(key, _)| key.handle == keyval).map(|(_, value)| value.clone()))
    }

    /// The attribute stays if its delete function fails.
    pub fn delete(self, keyval: c_int) -> Result {
        let Some(value) = self.get(keyval)? else { return Ok(()) };
        let key = self.rank.keyval(self.kind, keyval)?;
        let code = key.delete.get().call(self.handle, keyval, key.state, &value);
        Error::check_callback(code, "attribute delete")?;
        self.attributes.0.borrow_mut().retain(|(other, _)| other.handle != keyval);
        self.rank.release_keyval(key)
    }

    /// From the last that was set.
    pub fn delete_all(self) -> Result {
        let last = || self.attributes.0.borrow().last().map(|(key, _)| key.handle);
        std::iter::from_fn(last).try_for_each(|keyval| self.delete(keyval))
    }

    /// Gives a duplicate of the object the attributes whose copy functions agree.
    pub fn copy_to(self, duplicate: &Attributes) -> Result {
        let originals = self.attributes.0.borrow().clone();
        for (key, value) in originals {
            match key.copy.get().call(self.handle, key.handle, key.state, &value) {
                Ok(copy) => duplicate.0.borrow_mut().extend(copy.map(|copy| (key, copy))),
                Err(code) => Error::check_callback(code, "attribute copy")?,
            }
        }
        Ok(())
    }
}
