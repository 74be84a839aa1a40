//! Vectors indexed by typed ids.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub(crate) trait Id: Copy + PartialEq {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares 32-bit ids. Each has a `NONE`, which keeps optional ids at four bytes.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) struct $name(u32);

        impl $name {
            pub const NONE: Self = Self(u32::MAX);

            #[inline]
            pub fn get(self) -> Option<Self> {
                (self != Self::NONE).then_some(self)
            }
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
    )*};
}
pub(crate) use ids;

/// Released rows keep their contents, so that the next user inherits their buffers.
pub(crate) struct Table<I, T> {
    rows: Vec<T>,
    released: Vec<I>,
    id: PhantomData<I>,
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self { rows: Vec::new(), released: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T> Table<I, T> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.rows.len()).map(I::new)
    }

    #[inline]
    pub fn push(&mut self, row: T) -> I {
        self.rows.push(row);
        I::new(self.rows.len() - 1)
    }

    /// A released row as it was left, or else a default one.
    #[inline]
    pub fn acquire(&mut self) -> I
    where
        T: Default,
    {
        self.released.pop().unwrap_or_else(|| self.push(T::default()))
    }

    #[inline]
    pub fn release(&mut self, id: I) {
        self.released.push(id);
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

/// Rows for the few hosts or links that a run touches, out of a platform's millions.
pub(crate) struct Sparse<T> {
    /// One more than the index of the row. Pages that stay zero are never mapped.
    places: Vec<u32>,
    rows: Vec<T>,
}

impl<T> Sparse<T> {
    pub fn new(keys: usize) -> Self {
        Self { places: vec![0; keys], rows: Vec::new() }
    }

    #[inline]
    pub fn get(&self, key: usize) -> Option<&T> {
        self.rows.get((self.places[key] as usize).wrapping_sub(1))
    }

    #[inline]
    pub fn get_or_insert_with(&mut self, key: usize, make: impl FnOnce() -> T) -> &mut T {
        if self.places[key] == 0 {
            self.rows.push(make());
            self.places[key] = self.rows.len() as u32;
        }
        &mut self.rows[self.places[key] as usize - 1]
    }
}
