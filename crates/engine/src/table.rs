//! Vectors indexed by typed ids.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use mpirage_base::prefetch;

/// The room that large tables start with. It costs no memory until it is used, whereas a table
/// that grows by copying touches twice the pages.
const RESERVED_ROWS: usize = 1 << 15;
/// About what stays in the cache of a core.
const CACHED_BYTES: usize = 512 << 10;

pub(crate) trait Id: Copy + PartialEq {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares 32-bit ids. Each has a `NONE`, which keeps optional ids at four bytes.
///
/// They index slices too: a loop that borrows a table as one keeps its bounds in registers.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $name(u32);

        impl $name {
            pub const NONE: Self = Self(u32::MAX);
        }

        impl Default for $name {
            fn default() -> Self {
                Self::NONE
            }
        }

        impl $crate::table::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<T> std::ops::Index<$name> for [T] {
            type Output = T;

            #[inline]
            fn index(&self, id: $name) -> &T {
                &self[id.0 as usize]
            }
        }

        impl<T> std::ops::IndexMut<$name> for [T] {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.0 as usize]
            }
        }
    )*};
}
pub(crate) use ids;

pub(crate) struct Table<I, T> {
    rows: Vec<T>,
    id: PhantomData<I>,
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self { rows: Vec::new(), id: PhantomData }
    }
}

impl<I, T> Table<I, T> {
    pub fn large() -> Self {
        Self { rows: Vec::with_capacity(RESERVED_ROWS), id: PhantomData }
    }

    /// Whether it pays to prefetch its rows.
    #[inline]
    pub fn outgrows_cache(&self) -> bool {
        size_of_val(&self.rows[..]) > CACHED_BYTES
    }
}

impl<I: Id, T> Table<I, T> {
    pub fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.rows.len()).map(I::new)
    }

    #[inline]
    pub fn push(&mut self, row: T) -> I {
        self.rows.push(row);
        I::new(self.rows.len() - 1)
    }
}

impl<I, T> Deref for Table<I, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.rows
    }
}

impl<I, T> DerefMut for Table<I, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.rows
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.rows[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.rows[id.index()]
    }
}

/// Many short arrays in one vector. Arrays of one class have one length, and reuse each other.
#[derive(Default)]
pub(crate) struct Pool<T> {
    pub rows: Vec<T>,
    /// The starts of unused arrays, by class.
    spare: Vec<Vec<u32>>,
}

impl<T: Clone + Default> Pool<T> {
    pub fn large() -> Self {
        Self { rows: Vec::with_capacity(8 * RESERVED_ROWS), spare: Vec::new() }
    }

    /// The start of an array.
    #[inline]
    pub fn take(&mut self, class: usize, length: usize) -> u32 {
        self.spare.get_mut(class).and_then(Vec::pop).unwrap_or_else(|| self.extend(class, length))
    }

    #[inline]
    pub fn give_back(&mut self, class: usize, start: u32) {
        self.spare[class].push(start);
    }

    fn extend(&mut self, class: usize, length: usize) -> u32 {
        if self.spare.len() <= class {
            self.spare.resize_with(class + 1, Vec::new);
        }
        self.rows.resize(self.rows.len() + length, T::default());
        let end = u32::try_from(self.rows.len()).expect("memory runs out first");
        end - length as u32
    }
}

/// Rows for the few hosts or links that a run touches, out of a platform's millions.
pub(crate) struct Sparse<I, T> {
    /// One more than the index of the row. Pages that stay zero are never mapped.
    places: Vec<u32>,
    pub rows: Table<I, T>,
}

impl<I: Id, T> Sparse<I, T> {
    pub fn new(keys: usize) -> Self {
        Self { places: vec![0; keys], rows: Table::large() }
    }

    #[inline]
    pub fn get(&self, key: usize) -> Option<&T> {
        self.rows.get((self.places[key] as usize).wrapping_sub(1))
    }

    /// Rows that are loaded together cost about as much as one.
    #[inline]
    pub fn prefetch(&self, keys: impl Iterator<Item = usize>) {
        if self.rows.outgrows_cache() {
            let last = self.rows.len() - 1;
            let place = |key: usize| (self.places[key] as usize).wrapping_sub(1).min(last);
            keys.for_each(|key| prefetch(&self.rows.rows[place(key)]));
        }
    }

    #[inline]
    pub fn find_or_insert_with(&mut self, key: usize, make: impl FnOnce() -> T) -> I {
        match self.places[key] {
            0 => self.insert(key, make),
            place => I::new(place as usize - 1),
        }
    }

    #[inline(never)]
    fn insert(&mut self, key: usize, make: impl FnOnce() -> T) -> I {
        let id = self.rows.push(make());
        self.places[key] = self.rows.len() as u32;
        id
    }
}
