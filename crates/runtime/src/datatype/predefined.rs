//! The datatypes that `mpi.h` names, under MPICH's handles. All ranks share them.

use std::sync::LazyLock;

use mpirage_mpi::{BasicType, Element};
use serde::{Deserialize, Serialize};

use super::TypeMap;

/// How a number is held in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    /// C's `long double`, with its padding.
    LongDouble,
    F128,
}

impl Scalar {
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::LongDouble | Self::F128 => 16,
        }
    }
}

/// The standard's groups of types, which decide the operators that apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer(Scalar),
    Real(Scalar),
    Complex(Scalar),
    Logical(Scalar),
    Byte,
    /// Moved but never reduced.
    Opaque(Scalar),
    /// A value and its location, for `MPI_MINLOC` and `MPI_MAXLOC`.
    Pair(Predefined, Predefined),
    /// `MPI_LB` and `MPI_UB`, which hold no data.
    Marker,
}

/// A row of the table below. It fills a word, so that a datatype travels in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Predefined(usize);

struct Row {
    name: &'static str,
    handle: u32,
    kind: Kind,
    /// What a trace calls it.
    traced: Option<BasicType>,
}

macro_rules! predefined_types {
    ($($name:ident = $handle:literal, $kind:expr $(=> $basic:ident)?;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "the standard's names")]
        enum Position { $($name),* }

        $(const $name: Predefined = Predefined(Position::$name as usize);)*

        const ALL: &[Predefined] = &[$($name),*];
        const ROWS: &[Row] = {
            use {Kind::*, Scalar::*};
            &[$(Row {
                name: stringify!($name),
                handle: $handle,
                kind: $kind,
                traced: [$(BasicType::$basic)?].first().copied(),
            }),*]
        };
    };
}

// MPICH reduces `char` and `CHARACTER` as integers, and programs rely on it.
predefined_types! {
    MPI_CHAR = 0x4c00_0101, Integer(I8) => Char;
    MPI_SIGNED_CHAR = 0x4c00_0118, Integer(I8) => SignedChar;
    MPI_UNSIGNED_CHAR = 0x4c00_0102, Integer(U8) => UnsignedChar;
    MPI_BYTE = 0x4c00_010d, Byte => Byte;
    MPI_WCHAR = 0x4c00_040e, Opaque(U32) => Wchar;
    MPI_SHORT = 0x4c00_0203, Integer(I16) => Short;
    MPI_UNSIGNED_SHORT = 0x4c00_0204, Integer(U16) => UnsignedShort;
    MPI_INT = 0x4c00_0405, Integer(I32) => Int;
    MPI_UNSIGNED = 0x4c00_0406, Integer(U32) => Unsigned;
    MPI_LONG = 0x4c00_0807, Integer(I64) => Long;
    MPI_UNSIGNED_LONG = 0x4c00_0808, Integer(U64) => UnsignedLong;
    MPI_LONG_LONG_INT = 0x4c00_0809, Integer(I64) => LongLong;
    MPI_UNSIGNED_LONG_LONG = 0x4c00_0819, Integer(U64) => UnsignedLongLong;
    MPI_FLOAT = 0x4c00_040a, Real(F32) => Float;
    MPI_DOUBLE = 0x4c00_080b, Real(F64) => Double;
    MPI_LONG_DOUBLE = 0x4c00_100c, Real(LongDouble) => LongDouble;
    MPI_PACKED = 0x4c00_010f, Opaque(U8) => Packed;
    MPI_LB = 0x4c00_0010, Marker;
    MPI_UB = 0x4c00_0011, Marker;
    MPI_INT8_T = 0x4c00_0137, Integer(I8) => Int8;
    MPI_INT16_T = 0x4c00_0238, Integer(I16) => Int16;
    MPI_INT32_T = 0x4c00_0439, Integer(I32) => Int32;
    MPI_INT64_T = 0x4c00_083a, Integer(I64) => Int64;
    MPI_UINT8_T = 0x4c00_013b, Integer(U8) => Uint8;
    MPI_UINT16_T = 0x4c00_023c, Integer(U16) => Uint16;
    MPI_UINT32_T = 0x4c00_043d, Integer(U32) => Uint32;
    MPI_UINT64_T = 0x4c00_083e, Integer(U64) => Uint64;
    MPI_C_BOOL = 0x4c00_013f, Logical(U8) => Bool;
    MPI_C_COMPLEX = 0x4c00_0840, Complex(F32) => FloatComplex;
    MPI_C_DOUBLE_COMPLEX = 0x4c00_1041, Complex(F64) => DoubleComplex;
    MPI_C_LONG_DOUBLE_COMPLEX = 0x4c00_2042, Complex(LongDouble) => LongDoubleComplex;
    MPIX_C_FLOAT16 = 0x4c00_0246, Real(F16);
    MPI_AINT = 0x4c00_0843, Integer(I64) => Aint;
    MPI_OFFSET = 0x4c00_0844, Integer(I64) => Offset;
    MPI_COUNT = 0x4c00_0845, Integer(I64) => Count;
    MPI_CXX_BOOL = 0x4c00_0133, Logical(U8) => CxxBool;
    MPI_CXX_FLOAT_COMPLEX = 0x4c00_0834, Complex(F32) => CxxFloatComplex;
    MPI_CXX_DOUBLE_COMPLEX = 0x4c00_1035, Complex(F64) => CxxDoubleComplex;
    MPI_CXX_LONG_DOUBLE_COMPLEX = 0x4c00_2036, Complex(LongDouble) => CxxLongDoubleComplex;
    MPI_CHARACTER = 0x4c00_011a, Integer(I8) => Char;
    MPI_LOGICAL = 0x4c00_041d, Logical(I32) => Int;
    MPI_INTEGER = 0x4c00_041b, Integer(I32) => Int;
    MPI_REAL = 0x4c00_041c, Real(F32) => Real;
    MPI_DOUBLE_PRECISION = 0x4c00_081f, Real(F64) => Double;
    MPI_COMPLEX = 0x4c00_081e, Complex(F32) => FloatComplex;
    MPI_DOUBLE_COMPLEX = 0x4c00_1022, Complex(F64) => DoubleComplex;
    MPI_INTEGER1 = 0x4c00_012d, Integer(I8) => Int8;
    MPI_INTEGER2 = 0x4c00_022f, Integer(I16) => Integer2;
    MPI_INTEGER4 = 0x4c00_0430, Integer(I32) => Integer4;
    MPI_INTEGER8 = 0x4c00_0831, Integer(I64) => Integer8;
    MPI_REAL4 = 0x4c00_0427, Real(F32) => Real4;
    MPI_REAL8 = 0x4c00_0829, Real(F64) => Real8;
    MPI_REAL16 = 0x4c00_102b, Real(F128) => Real16;
    MPI_COMPLEX8 = 0x4c00_0828, Complex(F32) => Complex8;
    MPI_COMPLEX16 = 0x4c00_102a, Complex(F64) => Complex16;
    MPI_COMPLEX32 = 0x4c00_202c, Complex(F128);
    MPI_2INT = 0x4c00_0816, Pair(MPI_INT, MPI_INT) => TwoInt;
    MPI_2INTEGER = 0x4c00_0820, Pair(MPI_INTEGER, MPI_INTEGER) => TwoInt;
    MPI_2REAL = 0x4c00_0821, Pair(MPI_REAL, MPI_REAL) => TwoFloat;
    MPI_2DOUBLE_PRECISION = 0x4c00_1023, Pair(MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION) => TwoDouble;
    MPI_FLOAT_INT = 0x8c00_0000, Pair(MPI_FLOAT, MPI_INT) => FloatInt;
    MPI_DOUBLE_INT = 0x8c00_0001, Pair(MPI_DOUBLE, MPI_INT);
    MPI_LONG_INT = 0x8c00_0002, Pair(MPI_LONG, MPI_INT);
    MPI_SHORT_INT = 0x8c00_0003, Pair(MPI_SHORT, MPI_INT);
    MPI_LONG_DOUBLE_INT = 0x8c00_0004, Pair(MPI_LONG_DOUBLE, MPI_INT);
}

/// Handles differ in their lowest seven bits and their highest one.
const fn slot(handle: u32) -> usize {
    (handle & 0x7f | handle >> 31 << 7) as usize
}

static BY_SLOT: [Option<Predefined>; 256] = {
    let mut slots = [None; 256];
    let mut i = 0;
    while i < ROWS.len() {
        assert!(slots[slot(ROWS[i].handle)].is_none());
        slots[slot(ROWS[i].handle)] = Some(ALL[i]);
        i += 1;
    }
    slots
};

static MAPS: LazyLock<Vec<TypeMap>> =
    LazyLock::new(|| ALL.iter().map(|&predefined| TypeMap::of(predefined)).collect());

impl Predefined {
    pub const BYTE: Self = MPI_BYTE;
    pub const LOWER_BOUND: Self = MPI_LB;
    pub const UPPER_BOUND: Self = MPI_UB;
    /// Fortran's types of a stated size, smallest first.
    pub const SIZED_INTEGERS: &[Self] = &[MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8];
    pub const SIZED_REALS: &[Self] = &[MPI_REAL4, MPI_REAL8, MPI_REAL16];
    pub const SIZED_COMPLEXES: &[Self] = &[MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32];
    /// The types of gfortran's real and complex kinds 4, 8, 10 and 16.
    pub const REAL_KINDS: [Self; 4] = [MPI_REAL4, MPI_REAL8, MPI_LONG_DOUBLE, MPI_REAL16];
    pub const COMPLEX_KINDS: [Self; 4] =
        [MPI_COMPLEX8, MPI_COMPLEX16, MPI_C_LONG_DOUBLE_COMPLEX, MPI_COMPLEX32];

    #[inline]
    pub fn from_handle(handle: i32) -> Option<Self> {
        BY_SLOT[slot(handle.cast_unsigned())].filter(|found| found.handle() == handle)
    }

    #[inline]
    fn row(self) -> &'static Row {
        &ROWS[self.0]
    }

    #[inline]
    pub fn handle(self) -> i32 {
        self.row().handle.cast_signed()
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.row().kind
    }

    #[inline]
    pub fn map(self) -> &'static TypeMap {
        &MAPS[self.0]
    }

    #[inline]
    pub(super) fn element(self) -> Element {
        let unnamed = || Element::Predefined(self.map().size() as u32);
        self.row().traced.map_or_else(unnamed, Element::Basic)
    }

    /// The numbers that make one element: their form, and how many. A pair is two elements.
    pub(super) fn scalars(self) -> (Scalar, usize) {
        match self.kind() {
            Kind::Integer(scalar)
            | Kind::Real(scalar)
            | Kind::Logical(scalar)
            | Kind::Opaque(scalar) => (scalar, 1),
            Kind::Complex(scalar) => (scalar, 2),
            Kind::Byte => (Scalar::U8, 1),
            Kind::Pair(..) | Kind::Marker => (Scalar::U8, 0),
        }
    }

    /// The bytes of each of those numbers in external32.
    pub(super) fn external_scalar_size(self) -> usize {
        match self {
            MPI_LONG | MPI_UNSIGNED_LONG => 4,
            MPI_WCHAR => 2,
            _ => self.scalars().0.size(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn handles_and_traces_agree_with_the_size_of_each_type() {
        for predefined in ALL {
            let size = predefined.map().size();
            assert_eq!(predefined.element().size().0, size as u64, "{}", predefined.name());
            if let [0x4c, _, size_in_handle, _] = predefined.handle().to_be_bytes() {
                assert_eq!(usize::from(size_in_handle), size, "{}", predefined.name());
            }
        }
    }
}
