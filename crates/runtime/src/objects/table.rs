//! The objects behind one kind of handle.
//!
//! Invariant: a handle holds its kind, its slot and how often the slot was reused, so a handle of
//! another kind is always refused, and a freed one is unless its slot was reused 16 times over.

use std::cell::{RefCell, RefMut};
use std::ffi::c_int;
use std::marker::PhantomData;

use mpirage_base::prefetch;

use crate::abi::{Handle, MPI_ERR_OTHER};
use crate::rank::{Error, Result, ensure, error};

const SLOT_BITS: u32 = 22;
const REUSE_BITS: u32 = 4;
const SLOTS: u32 = 1 << SLOT_BITS;
/// MPICH's mark for an object that the program made. No predefined handle has it.
const MADE: u32 = 0xc000_0000;

/// What a table holds.
pub trait Kind {
    /// The bits of its null value tell the kind.
    type Handle: Handle;
    /// The class of error for an invalid handle.
    const INVALID: c_int;
    /// As in "communicator".
    const NOUN: &'static str;
}

/// `K` names the kind, where `T` is not this crate's to implement it for.
pub struct Table<T, K = T> {
    slots: RefCell<Slots<T>>,
    kind: PhantomData<K>,
}

struct Slots<T> {
    all: Vec<Slot<T>>,
    /// Heads the list of vacant slots, which ends past the last slot.
    vacant: u32,
}

struct Slot<T> {
    handle: c_int,
    next_vacant: u32,
    object: Option<T>,
}

impl<T, K> Default for Table<T, K> {
    fn default() -> Self {
        Self { slots: RefCell::new(Slots { all: Vec::new(), vacant: 0 }), kind: PhantomData }
    }
}

/// Small and reused, so it serves as the engine's name for the object.
#[inline]
pub fn slot_of(handle: impl Into<c_int>) -> u32 {
    handle.into() as u32 % SLOTS
}

impl<T, K: Kind> Table<T, K> {
    /// The handle that the next insertion will give.
    #[inline]
    pub fn next_handle(&self) -> Result<K::Handle> {
        let slots = self.slots.borrow();
        ensure!(
            slots.vacant < SLOTS,
            MPI_ERR_OTHER,
            "a rank may hold {SLOTS} {}s at most",
            K::NOUN
        );
        let last = slots.all.get(slots.vacant as usize);
        let reuses =
            last.map_or(0, |slot| (slot.handle as u32 >> SLOT_BITS) + 1) % (1 << REUSE_BITS);
        Ok(((Self::mark() | reuses << SLOT_BITS | slots.vacant) as c_int).into())
    }

    #[inline(always)]
    pub fn insert(&self, object: T) -> Result<K::Handle> {
        let handle = self.next_handle()?;
        let Slots { all, vacant } = &mut *self.slots.borrow_mut();
        let slot = Slot { handle: handle.into(), next_vacant: 0, object: Some(object) };
        match all.get_mut(*vacant as usize) {
            Some(old) => *vacant = std::mem::replace(old, slot).next_vacant,
            None => {
                all.push(slot);
                *vacant += 1;
            }
        }
        Ok(handle)
    }

    /// For an object that knows its own handle.
    pub fn insert_with(&self, make: impl FnOnce(K::Handle) -> T) -> Result<K::Handle> {
        self.insert(make(self.next_handle()?))
    }

    /// The table is locked until the result is dropped: call none of the program's code meanwhile.
    #[inline]
    pub fn borrow(&self, handle: K::Handle) -> Result<RefMut<'_, T>> {
        RefMut::filter_map(self.slots.borrow_mut(), |slots| slots.find(handle.into())?.as_mut())
            .map_err(|_| Self::invalid(handle))
    }

    #[inline]
    pub fn get(&self, handle: K::Handle) -> Result<T>
    where
        T: Clone,
    {
        self.borrow(handle).map(|object| object.clone())
    }

    #[inline]
    pub fn remove(&self, handle: K::Handle) -> Result<T> {
        let mut slots = self.slots.borrow_mut();
        let object = slots.find(handle.into()).and_then(Option::take);
        let object = object.ok_or_else(|| Self::invalid(handle))?;
        slots.all[slot_of(handle) as usize].next_vacant = slots.vacant;
        slots.vacant = slot_of(handle);
        Ok(object)
    }

    #[inline]
    pub fn prefetch(&self) {
        // A rank may wait, or crash, with a table locked.
        if let Ok(slots) = self.slots.try_borrow() {
            prefetch(&slots.all[..]);
        }
    }

    pub fn any(&self, test: impl FnMut(&T) -> bool) -> bool {
        self.slots.borrow().all.iter().filter_map(|slot| slot.object.as_ref()).any(test)
    }

    /// The handle of the last object in a slot.
    pub fn handle_in(&self, slot: u32) -> Option<K::Handle> {
        self.slots.borrow().all.get(slot as usize).map(|slot| slot.handle.into())
    }

    /// The handle of the object that now has the slot of a freed one.
    pub fn heir_of(&self, freed: K::Handle) -> Option<K::Handle> {
        let heir = self.handle_in(slot_of(freed)).filter(|_| Self::is_of_this_kind(freed))?;
        self.borrow(heir).ok().map(|_| heir)
    }

    fn is_of_this_kind(handle: K::Handle) -> bool {
        (handle.into() as u32 ^ Self::mark()) >> (SLOT_BITS + REUSE_BITS) == 0
    }

    fn mark() -> u32 {
        MADE | K::Handle::NULL.into() as u32
    }

    #[cold]
    pub fn invalid(handle: K::Handle) -> Error {
        let (noun, bits) = (K::NOUN, handle.into() as u32);
        if handle == K::Handle::NULL {
            error!(K::INVALID, "the {noun} is the null handle")
        } else if Self::is_of_this_kind(handle) {
            error!(K::INVALID, "the {noun} has been freed")
        } else {
            error!(K::INVALID, "{bits:#x} is not the handle of any {noun}")
        }
    }
}

impl<T> Slots<T> {
    #[inline]
    fn find(&mut self, handle: c_int) -> Option<&mut Option<T>> {
        let slot = self.all.get_mut(slot_of(handle) as usize)?;
        (slot.handle == handle).then_some(&mut slot.object)
    }
}

/// Implements [`Kind`].
macro_rules! kind {
    ($type:ty: $noun:literal, $handle:ty, $invalid:expr) => {
        impl $crate::objects::Kind for $type {
            type Handle = $handle;
            const INVALID: std::ffi::c_int = $invalid;
            const NOUN: &'static str = $noun;
        }
    };
}

pub(crate) use kind;
