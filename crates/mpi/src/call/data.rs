//! What a call's sizes count in, and what a reduction applies to them.

use mpirage_base::Bytes;
use serde::{Deserialize, Serialize};

macro_rules! basic_types {
    ($($variant:ident = $id:literal: $size:literal,)*) => {
        /// The predefined datatypes that traces name, under SimGrid's numbers for them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[repr(u32)]
        pub enum BasicType {
            $($variant = $id,)*
        }

        impl BasicType {
            pub fn from_id(id: u8) -> Option<Self> {
                match id {
                    $($id => Some(Self::$variant),)*
                    _ => None,
                }
            }

            #[inline]
            pub fn size(self) -> Bytes {
                Bytes(match self {
                    $(Self::$variant => $size,)*
                })
            }
        }
    };
}

basic_types! {
    Double = 0: 8, Int = 1: 4, Char = 2: 1, Short = 3: 2, Long = 4: 8, Float = 5: 4, Byte = 6: 1,
    LongLong = 7: 8, SignedChar = 8: 1, UnsignedChar = 9: 1, UnsignedShort = 10: 2,
    Unsigned = 11: 4, UnsignedLong = 12: 8, UnsignedLongLong = 13: 8, LongDouble = 14: 16,
    Wchar = 15: 4, Bool = 16: 1, Int8 = 17: 1, Int16 = 18: 2, Int32 = 19: 4, Int64 = 20: 8,
    Uint8 = 21: 1, Uint16 = 22: 2, Uint32 = 23: 4, Uint64 = 24: 8, FloatComplex = 25: 8,
    DoubleComplex = 26: 16, LongDoubleComplex = 27: 32, Aint = 28: 8, Offset = 29: 8,
    FloatInt = 30: 8, TwoInt = 34: 8, TwoFloat = 35: 8, TwoDouble = 36: 16, Real = 38: 4,
    Real4 = 39: 4, Real8 = 40: 8, Real16 = 41: 16, Complex8 = 42: 8, Complex16 = 43: 16,
    Integer2 = 46: 2, Integer4 = 47: 4, Integer8 = 48: 8, Integer16 = 49: 16, CxxBool = 51: 1,
    CxxFloatComplex = 52: 8, CxxDoubleComplex = 53: 16, CxxLongDoubleComplex = 54: 32,
    Packed = 57: 1, Count = 59: 8,
}

/// A datatype, as far as the choice of an algorithm and a trace depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Element {
    Basic(BasicType),
    /// Any other predefined type, with its size.
    Predefined(u32),
    /// With its size, which saturates.
    Derived(u32),
}

impl Element {
    pub const BYTE: Self = Self::Basic(BasicType::Byte);

    #[inline]
    pub fn size(self) -> Bytes {
        match self {
            Self::Basic(basic) => basic.size(),
            Self::Predefined(size) | Self::Derived(size) => Bytes(size.into()),
        }
    }

    /// How many whole elements `size` holds.
    pub fn count_in(self, size: Bytes) -> u64 {
        size.0.checked_div(self.size().0).unwrap_or(0)
    }
}

named! {
    Operator {
        Max = "MPI_MAX",
        Min = "MPI_MIN",
        Sum = "MPI_SUM",
        Prod = "MPI_PROD",
        Land = "MPI_LAND",
        Band = "MPI_BAND",
        Lor = "MPI_LOR",
        Bor = "MPI_BOR",
        Lxor = "MPI_LXOR",
        Bxor = "MPI_BXOR",
        Minloc = "MPI_MINLOC",
        Maxloc = "MPI_MAXLOC",
        /// A user's.
        Commutative = "commutative",
        /// A user's.
        NonCommutative = "noncommutative",
    }
}

impl Operator {
    pub fn commutes(self) -> bool {
        self != Self::NonCommutative
    }

    pub fn is_predefined(self) -> bool {
        !matches!(self, Self::Commutative | Self::NonCommutative)
    }
}
