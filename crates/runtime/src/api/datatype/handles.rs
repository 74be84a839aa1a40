//! The program's handles for datatypes.
//!
//! Invariant: a derived type has at most one handle, which the program must free as many times as
//! it was given it. Whatever still uses the type keeps it alive without one.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::abi::*;
use crate::datatype::{Buffer, Datatype, Derived, Predefined, Recipe, Width};
use crate::objects::{Errhandler, Header, Holder, ObjectKind, Table, get_name, kind, set_name};
use crate::rank::{Rank, Result, ensure, error};

#[derive(Default)]
pub struct Datatypes {
    derived: Table<Held>,
    /// Of the few types whose names or attributes the program has used.
    headers: RefCell<FxHashMap<c_int, Rc<Header>>>,
    fortran_kinds: RefCell<FxHashMap<(Predefined, Vec<c_int>), DatatypeHandle>>,
}

struct Held {
    derived: Rc<Derived>,
    references: u64,
}

kind!(Held: "datatype", DatatypeHandle, MPI_ERR_TYPE);

impl Rank {
    #[inline]
    pub fn datatype(&self, handle: DatatypeHandle) -> Result<Datatype> {
        Datatype::predefined(handle.0).map_or_else(|| self.derived_datatype(handle), Ok)
    }

    fn derived_datatype(&self, handle: DatatypeHandle) -> Result<Datatype> {
        Ok(Datatype::Derived(self.data.datatypes().derived.borrow(handle)?.derived.clone()))
    }

    /// A type to build another from. MPICH gives a freed handle to the next new type, and some
    /// programs go on using their old copy of it.
    pub(super) fn ingredient(&self, handle: DatatypeHandle) -> Result<Datatype> {
        self.datatype(handle).or_else(|error| {
            let heir = self.data.datatypes().derived.heir_of(handle).ok_or(error)?;
            self.warn("builds on a freed datatype; as in MPICH, a newer one has taken its place");
            self.datatype(heir)
        })
    }

    #[inline(always)]
    pub fn committed_datatype(&self, handle: DatatypeHandle) -> Result<Datatype> {
        Datatype::predefined(handle.0).map_or_else(|| self.committed_derived(handle), Ok)
    }

    #[inline(never)]
    fn committed_derived(&self, handle: DatatypeHandle) -> Result<Datatype> {
        let datatype = self.derived_datatype(handle)?;
        ensure!(datatype.is_committed(), MPI_ERR_TYPE, "the datatype needs MPI_Type_commit first");
        Ok(datatype)
    }

    /// A count and a datatype that describe data. No items need no datatype.
    #[inline(always)]
    pub fn items(&self, count: i64, datatype: DatatypeHandle) -> Result<(usize, Datatype)> {
        ensure!(count >= 0, MPI_ERR_COUNT, "the count is negative: {count}");
        if count == 0 && datatype == MPI_DATATYPE_NULL {
            return Ok((0, Datatype::BYTE));
        }
        Ok((count as usize, self.committed_datatype(datatype)?))
    }

    #[inline(always)]
    pub fn buffer(&self, address: Pointer, count: i64, datatype: DatatypeHandle) -> Result<Buffer> {
        let (count, datatype) = self.items(count, datatype)?;
        // SAFETY: MPI requires the program's buffer to hold these items while the call uses it.
        let buffer = unsafe { Buffer::new(address.0.cast(), count, datatype) }?;
        if buffer.size() > 0 {
            let absolute = || buffer.datatype().map().true_bounds().lower != 0;
            ensure!(address != Pointer::NULL || absolute(), MPI_ERR_BUFFER, "the buffer is null");
            ensure!(!address.is_in_place(), MPI_ERR_BUFFER, "this buffer cannot be MPI_IN_PLACE");
        }
        Ok(buffer)
    }

    /// A handle that the program must free, unless the type is predefined.
    pub fn datatype_handle(&self, datatype: &Datatype) -> Result<DatatypeHandle> {
        if let Datatype::Derived(derived) = datatype {
            let table = &self.data.datatypes().derived;
            let held = table.borrow(datatype.handle().into()).ok();
            match held.filter(|held| Rc::ptr_eq(&held.derived, derived)) {
                Some(mut held) => held.references += 1,
                None => {
                    let held = Held { derived: derived.clone(), references: 1 };
                    derived.set_handle(table.insert(held)?.0);
                }
            }
        }
        Ok(DatatypeHandle(datatype.handle()))
    }

    /// Undoes [`Self::datatype_handle`].
    pub fn release_datatype(&self, handle: DatatypeHandle) -> Result {
        if Datatype::predefined(handle.0).is_some() {
            return Ok(());
        }
        let Datatypes { derived, headers, .. } = self.data.datatypes();
        if derived.borrow(handle)?.references > 1 {
            derived.borrow(handle)?.references -= 1;
        } else {
            self.with_type_attributes(handle, |attributes| attributes.delete_all())?;
            headers.borrow_mut().remove(&handle.0);
            derived.remove(handle)?;
        }
        Ok(())
    }

    pub(super) fn build_datatype(&self, recipe: Recipe, large: bool) -> Result<DatatypeHandle> {
        let width = if large { Width::Large } else { Width::Classic };
        self.datatype_handle(&Datatype::Derived(Rc::new(Derived::new(recipe, width)?)))
    }

    /// The same arguments always give the same handle.
    pub(super) fn fortran_kind(
        &self,
        matched: Predefined,
        arguments: Vec<c_int>,
    ) -> Result<DatatypeHandle> {
        let mut known = self.data.datatypes().fortran_kinds.borrow_mut();
        let key = (matched, arguments.clone());
        if !known.contains_key(&key) {
            let handle = self.build_datatype(Recipe::FortranKind { matched, arguments }, false)?;
            known.insert(key.clone(), handle);
        }
        Ok(known[&key])
    }

    /// Holds the type's name and attributes.
    pub fn type_header(&self, handle: DatatypeHandle) -> Result<Rc<Header>> {
        let name = match self.datatype(handle)? {
            Datatype::Predefined(predefined) => predefined.name(),
            Datatype::Derived(_) => "",
        };
        let named = || {
            let header = Header::new(handle.0, Errhandler::Fatal);
            header.name.replace(Some(name.as_bytes().into()));
            header
        };
        Ok(self.data.datatypes().headers.borrow_mut().entry(handle.0).or_insert_with(named).clone())
    }

    /// Runs `work` on the type's attributes, if it may have any.
    fn with_type_attributes(
        &self,
        handle: DatatypeHandle,
        work: impl FnOnce(Holder<'_>) -> Result,
    ) -> Result {
        let header = self.data.datatypes().headers.borrow().get(&handle.0).cloned();
        header.map_or(Ok(()), |header| work(self.holder(ObjectKind::Datatype, &header)))
    }
}

pub fn type_commit(rank: &Rank, datatype: Out<DatatypeHandle>) -> Result {
    rank.datatype(datatype.get()).map(|datatype| datatype.commit())
}

pub fn type_dup(rank: &Rank, oldtype: DatatypeHandle, newtype: Out<DatatypeHandle>) -> Result {
    newtype.set(rank.build_datatype(Recipe::Dup(rank.datatype(oldtype)?), false)?);
    let copied = rank.with_type_attributes(oldtype, |original| {
        original.copy_to(&rank.type_header(newtype.get())?.attributes)
    });
    copied.or_else(|error| type_free(rank, newtype).and(Err(error)))
}

pub fn type_free(rank: &Rank, datatype: Out<DatatypeHandle>) -> Result {
    if let Some(predefined) = rank.datatype(datatype.get())?.as_predefined() {
        return Err(error!(
            MPI_ERR_TYPE,
            "{} is predefined: it cannot be freed",
            predefined.name()
        ));
    }
    rank.release_datatype(datatype.get())?;
    datatype.set(MPI_DATATYPE_NULL);
    Ok(())
}

pub fn type_set_name(rank: &Rank, datatype: DatatypeHandle, name: Text) -> Result {
    set_name(&rank.type_header(datatype)?.name, name)
}

pub fn type_get_name(
    rank: &Rank,
    datatype: DatatypeHandle,
    name: OutText,
    length: Out<c_int>,
) -> Result {
    get_name(&rank.type_header(datatype)?.name, "", name, length)
}
