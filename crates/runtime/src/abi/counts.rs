//! Counts, sizes and displacements, which have 32 or 64 bits according to the function's form.

use std::ffi::c_int;

use super::{Array, MPI_UNDEFINED, NullArgument, Out, OutArray};

fn narrow(value: i64) -> c_int {
    value.try_into().unwrap_or(MPI_UNDEFINED)
}

macro_rules! of_either_width {
    ($(#[$doc:meta])* $name:ident holds $wrapper:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {
            Narrow($wrapper<c_int>),
            Wide($wrapper<i64>),
        }

        impl From<*mut c_int> for $name {
            fn from(pointer: *mut c_int) -> Self {
                Self::Narrow(pointer.into())
            }
        }

        impl From<*mut i64> for $name {
            fn from(pointer: *mut i64) -> Self {
                Self::Wide(pointer.into())
            }
        }
    };
}

of_either_width!(
    /// Where a count goes.
    OutCount holds Out
);
of_either_width!(
    /// An array of counts that the function reads.
    Counts holds Array
);
of_either_width!(
    /// An array of counts that the function writes.
    OutCounts holds OutArray
);

impl OutCount {
    pub fn is_null(self) -> bool {
        match self {
            Self::Narrow(place) => place.is_null(),
            Self::Wide(place) => place.is_null(),
        }
    }

    /// Writes `MPI_UNDEFINED` if the value does not fit, as the standard asks.
    #[inline]
    pub fn set(self, value: i64) {
        match self {
            Self::Narrow(place) => place.set(narrow(value)),
            Self::Wide(place) => place.set(value),
        }
    }

    pub fn get(self) -> i64 {
        match self {
            Self::Narrow(place) => place.get().into(),
            Self::Wide(place) => place.get(),
        }
    }
}

impl Counts {
    /// Its first `length` items. An empty array may be null.
    #[inline]
    pub fn read(
        self,
        length: usize,
    ) -> Result<impl ExactSizeIterator<Item = i64> + Clone, NullArgument> {
        let (narrow, wide): (&[c_int], &[i64]) = match self {
            Self::Narrow(items) => (items.read(length)?, &[]),
            Self::Wide(items) => (&[], items.read(length)?),
        };
        Ok((0..length).map(move |at| narrow.get(at).map_or_else(|| wide[at], |&item| item.into())))
    }
}

impl OutCounts {
    /// Writes its first items.
    pub fn write(self, items: &[i64]) -> Result<(), NullArgument> {
        match self {
            Self::Narrow(array) => {
                array.write(&items.iter().copied().map(narrow).collect::<Vec<_>>())
            }
            Self::Wide(array) => array.write(items),
        }
    }
}
