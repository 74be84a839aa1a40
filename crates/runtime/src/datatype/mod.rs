//! Datatypes, and the copying of typed memory to and from packed bytes.
//!
//! Invariant: a datatype takes memory in proportion to the arguments that built it, never to the
//! data it describes, and a predefined one takes none in any rank. Packed bytes are the elements
//! in the order of the type map, in this machine's representation, with no padding. The property
//! test in `tests` holds packing against a type map that is written out in full.

mod arrays;
mod buffer;
mod copier;
pub mod external32;
mod layout;
mod predefined;
mod recipe;
#[cfg(test)]
mod tests;
mod type_map;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub use arrays::{DistributedAxis, Distribution, Order, SubarrayAxis};
pub use buffer::Buffer;
pub use layout::Runs;
use mpirage_live::Payload;
use mpirage_mpi::Element;
pub use predefined::{Kind, Predefined, Scalar};
pub use recipe::{Contents, Recipe, Unit, Width};
pub use type_map::{TooLarge, TypeMap};

/// Cheap to clone. A clone keeps a derived type alive after the program frees its handle.
#[derive(Clone, Debug)]
pub enum Datatype {
    Predefined(Predefined),
    Derived(Rc<Derived>),
}

#[derive(Debug)]
pub struct Derived {
    map: TypeMap,
    recipe: Recipe,
    width: Width,
    handle: Cell<i32>,
    committed: Cell<bool>,
    encoded: OnceCell<Payload>,
}

impl Datatype {
    pub const BYTE: Self = Self::Predefined(Predefined::BYTE);

    /// The type behind a handle that `mpi.h` defines.
    #[inline]
    pub fn predefined(handle: i32) -> Option<Self> {
        Predefined::from_handle(handle).map(Self::Predefined)
    }

    #[inline]
    pub fn map(&self) -> &TypeMap {
        match self {
            Self::Predefined(predefined) => predefined.map(),
            Self::Derived(derived) => &derived.map,
        }
    }

    /// The packed bytes of one item.
    #[inline]
    pub fn size(&self) -> usize {
        self.map().size()
    }

    /// The distance in memory from one item to the next.
    #[inline]
    pub fn extent(&self) -> i64 {
        self.map().extent()
    }

    /// The handle that the program knows this type by.
    pub fn handle(&self) -> i32 {
        match self {
            Self::Predefined(predefined) => predefined.handle(),
            Self::Derived(derived) => derived.handle.get(),
        }
    }

    #[inline]
    pub fn is_committed(&self) -> bool {
        match self {
            Self::Predefined(_) => true,
            Self::Derived(derived) => derived.committed.get(),
        }
    }

    pub fn commit(&self) {
        if let Self::Derived(derived) = self {
            derived.committed.set(true);
        }
    }

    /// The predefined type that this is, or that a Fortran kind was matched to.
    pub fn as_predefined(&self) -> Option<Predefined> {
        match self {
            Self::Predefined(predefined) => Some(*predefined),
            Self::Derived(derived) => match derived.recipe {
                Recipe::FortranKind { matched, .. } => Some(matched),
                _ => None,
            },
        }
    }

    /// What the choice of an algorithm and a trace depend on.
    #[inline]
    pub fn element(&self) -> Element {
        match self {
            Self::Predefined(predefined) => predefined.element(),
            Self::Derived(_) => Element::Derived(self.size().try_into().unwrap_or(u32::MAX)),
        }
    }

    /// The type map as bytes, for the target of a one-sided access.
    pub fn encoded(&self) -> Payload {
        let encode = || postcard::to_stdvec(self.map()).expect("a type map is plain data").into();
        match self {
            Self::Predefined(_) => encode(),
            Self::Derived(derived) => derived.encoded.get_or_init(encode).clone(),
        }
    }

    /// The type map in a file whose elements have other sizes, and no alignment. Counts of items
    /// scale with them, and counts of bytes do not.
    pub fn map_with(&self, size_of: &dyn Fn(Predefined) -> usize) -> Result<TypeMap, TooLarge> {
        match self {
            Self::Predefined(it) => Ok(TypeMap::with_elements(*it, &|part| (size_of(part), 1))),
            Self::Derived(derived) => derived.recipe.type_map(&mut |part| part.map_with(size_of)),
        }
    }

    /// How many whole items fill `bytes` exactly, as `MPI_Get_count` asks.
    pub fn count_in(&self, bytes: usize) -> Option<usize> {
        match self.size() {
            0 => (bytes == 0).then_some(0),
            size => bytes.is_multiple_of(size).then_some(bytes / size),
        }
    }
}

impl Derived {
    /// The arguments in `recipe` must be valid by the standard's rules.
    pub fn new(recipe: Recipe, width: Width) -> Result<Self, TooLarge> {
        let map = recipe.type_map(&mut |part| Ok(part.map().clone()))?;
        let committed = match &recipe {
            Recipe::Dup(original) => original.is_committed(),
            Recipe::FortranKind { .. } => true,
            _ => false,
        };
        Ok(Self {
            map,
            recipe,
            width,
            handle: Cell::new(0),
            committed: Cell::new(committed),
            encoded: OnceCell::new(),
        })
    }

    pub fn set_handle(&self, handle: i32) {
        self.handle.set(handle);
    }

    /// The arguments of the call that built this type.
    pub fn contents(&self) -> Contents {
        self.recipe.contents(self.width)
    }
}
