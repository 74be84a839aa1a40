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
    ($($name:ident: $kind:expr $(=> $basic:ident)?;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "the standard's names")]
        enum Position { $($name),* }

        $(const $name: Predefined = Predefined(Position::$name as usize);)*

        const ALL: &[Predefined] = &[$($name),*];
        const ROWS: &[Row] = {
            use {Kind::*, Scalar::*};
            &[$(Row {
                name: stringify!($name),
                handle: crate::abi::$name.0.cast_unsigned(),
                kind: $kind,
                traced: [$(BasicType::$basic)?].first().copied(),
            }),*]
        };
    };
}

// MPICH reduces `char` and `CHARACTER` as integers, and programs rely on it.
predefined_types! {
    MPI_CHAR: Integer(I8) => Char;
    MPI_SIGNED_CHAR: Integer(I8) => SignedChar;
    MPI_UNSIGNED_CHAR: Integer(U8) => UnsignedChar;
    MPI_BYTE: Byte => Byte;
    MPI_WCHAR: Opaque(U32) => Wchar;
    MPI_SHORT: Integer(I16) => Short;
    MPI_UNSIGNED_SHORT: Integer(U16) => UnsignedShort;
    MPI_INT: Integer(I32) => Int;
    MPI_UNSIGNED: Integer(U32) => Unsigned;
    MPI_LONG: Integer(I64) => Long;
    MPI_UNSIGNED_LONG: Integer(U64) => UnsignedLong;
    MPI_LONG_LONG_INT: Integer(I64) => LongLong;
    MPI_UNSIGNED_LONG_LONG: Integer(U64) => UnsignedLongLong;
    MPI_FLOAT: Real(F32) => Float;
    MPI_DOUBLE: Real(F64) => Double;
    MPI_LONG_DOUBLE: Real(LongDouble) => LongDouble;
    MPI_PACKED: Opaque(U8) => Packed;
    MPI_LB: Marker;
    MPI_UB: Marker;
    MPI_INT8_T: Integer(I8) => Int8;
    MPI_INT16_T: Integer(I16) => Int16;
    MPI_INT32_T: Integer(I32) => Int32;
    MPI_INT64_T: Integer(I64) => Int64;
    MPI_UINT8_T: Integer(U8) => Uint8;
    MPI_UINT16_T: Integer(U16) => Uint16;
    MPI_UINT32_T: Integer(U32) => Uint32;
    MPI_UINT64_T: Integer(U64) => Uint64;
    MPI_C_BOOL: Logical(U8) => Bool;
    MPI_C_COMPLEX: Complex(F32) => FloatComplex;
    MPI_C_DOUBLE_COMPLEX: Complex(F64) => DoubleComplex;
    MPI_C_LONG_DOUBLE_COMPLEX: Complex(LongDouble) => LongDoubleComplex;
    MPIX_C_FLOAT16: Real(F16);
    MPI_AINT: Integer(I64) => Aint;
    MPI_OFFSET: Integer(I64) => Offset;
    MPI_COUNT: Integer(I64) => Count;
    MPI_CXX_BOOL: Logical(U8) => CxxBool;
    MPI_CXX_FLOAT_COMPLEX: Complex(F32) => CxxFloatComplex;
    MPI_CXX_DOUBLE_COMPLEX: Complex(F64) => CxxDoubleComplex;
    MPI_CXX_LONG_DOUBLE_COMPLEX: Complex(LongDouble) => CxxLongDoubleComplex;
    MPI_CHARACTER: Integer(I8) => Char;
    MPI_LOGICAL: Logical(I32) => Int;
    MPI_INTEGER: Integer(I32) => Int;
    MPI_REAL: Real(F32) => Real;
    MPI_DOUBLE_PRECISION: Real(F64) => Double;
    MPI_COMPLEX: Complex(F32) => FloatComplex;
    MPI_DOUBLE_COMPLEX: Complex(F64) => DoubleComplex;
    MPI_INTEGER1: Integer(I8) => Int8;
    MPI_INTEGER2: Integer(I16) => Integer2;
    MPI_INTEGER4: Integer(I32) => Integer4;
    MPI_INTEGER8: Integer(I64) => Integer8;
    MPI_REAL4: Real(F32) => Real4;
    MPI_REAL8: Real(F64) => Real8;
    MPI_REAL16: Real(F128) => Real16;
    MPI_COMPLEX8: Complex(F32) => Complex8;
    MPI_COMPLEX16: Complex(F64) => Complex16;
    MPI_COMPLEX32: Complex(F128);
    MPI_2INT: Pair(MPI_INT, MPI_INT) => TwoInt;
    MPI_2INTEGER: Pair(MPI_INTEGER, MPI_INTEGER) => TwoInt;
    MPI_2REAL: Pair(MPI_REAL, MPI_REAL) => TwoFloat;
    MPI_2DOUBLE_PRECISION: Pair(MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION) => TwoDouble;
    MPI_FLOAT_INT: Pair(MPI_FLOAT, MPI_INT) => FloatInt;
    MPI_DOUBLE_INT: Pair(MPI_DOUBLE, MPI_INT);
    MPI_LONG_INT: Pair(MPI_LONG, MPI_INT);
    MPI_SHORT_INT: Pair(MPI_SHORT, MPI_INT);
    MPI_LONG_DOUBLE_INT: Pair(MPI_LONG_DOUBLE, MPI_INT);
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
