//! Reduction operators, applied to packed data.
//!
//! Invariant: `apply` computes `inout = input op inout`, as the standard defines a user's function,
//! so `input` must stand for the lower ranks if the operator does not commute.

mod kernels;
mod numbers;
mod user;

use crate::datatype::{Datatype, Predefined};
pub use numbers::LongDouble;
pub use user::UserOperator;

/// The operators that `mpi.h` names, in the order of their handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Max,
    Min,
    Sum,
    Product,
    LogicalAnd,
    BitwiseAnd,
    LogicalOr,
    BitwiseOr,
    LogicalXor,
    BitwiseXor,
    MinLocation,
    MaxLocation,
    Replace,
    NoOp,
}

const FIRST_HANDLE: i32 = crate::abi::MPI_MAX.0;
const BUILTINS: [(Builtin, &str); 14] = [
    (Builtin::Max, "MPI_MAX"),
    (Builtin::Min, "MPI_MIN"),
    (Builtin::Sum, "MPI_SUM"),
    (Builtin::Product, "MPI_PROD"),
    (Builtin::LogicalAnd, "MPI_LAND"),
    (Builtin::BitwiseAnd, "MPI_BAND"),
    (Builtin::LogicalOr, "MPI_LOR"),
    (Builtin::BitwiseOr, "MPI_BOR"),
    (Builtin::LogicalXor, "MPI_LXOR"),
    (Builtin::BitwiseXor, "MPI_BXOR"),
    (Builtin::MinLocation, "MPI_MINLOC"),
    (Builtin::MaxLocation, "MPI_MAXLOC"),
    (Builtin::Replace, "MPI_REPLACE"),
    (Builtin::NoOp, "MPI_NO_OP"),
];

impl Builtin {
    #[inline]
    pub fn from_handle(handle: i32) -> Option<Self> {
        BUILTINS.get(handle.wrapping_sub(FIRST_HANDLE) as usize).map(|&(builtin, _)| builtin)
    }

    pub fn name(self) -> &'static str {
        BUILTINS[self as usize].1
    }

    pub fn is_one_sided_only(self) -> bool {
        matches!(self, Self::Replace | Self::NoOp)
    }

    pub fn is_defined_for(self, element: Predefined) -> bool {
        kernels::find(self, element.kind()).is_some()
    }

    /// The operator must be defined for `element`.
    pub fn apply(self, element: Predefined, input: &[u8], inout: &mut [u8]) {
        let kernel = kernels::find(self, element.kind());
        kernel.expect("an operator is checked against its type when the call is made")(
            input, inout,
        );
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Builtin(Builtin),
    User(UserOperator),
}

impl Operator {
    /// The operator behind a handle that `mpi.h` defines.
    #[inline]
    pub fn predefined(handle: i32) -> Option<Self> {
        Builtin::from_handle(handle).map(Self::Builtin)
    }

    pub fn is_commutative(&self) -> bool {
        match self {
            Self::Builtin(builtin) => !builtin.is_one_sided_only(),
            Self::User(user) => user.commutative,
        }
    }

    /// What the cost of a reduction depends on. The operator must be one that `reduces`.
    #[inline]
    pub fn timed(&self) -> mpirage_mpi::Operator {
        match self {
            // Both list the predefined operators in the order of their handles.
            Self::Builtin(builtin) => mpirage_mpi::Operator::ALL[*builtin as usize],
            Self::User(user) if user.commutative => mpirage_mpi::Operator::Commutative,
            Self::User(_) => mpirage_mpi::Operator::NonCommutative,
        }
    }

    /// Whether a reduction may use this operator on `datatype`. If not, that is `MPI_ERR_OP`.
    pub fn reduces(&self, datatype: &Datatype) -> bool {
        match self {
            Self::Builtin(builtin) => {
                let element = datatype.as_predefined().filter(|_| !builtin.is_one_sided_only());
                element.is_some_and(|element| builtin.is_defined_for(element))
            }
            Self::User(_) => true,
        }
    }

    /// `inout = input op inout`, on equally many packed items of a type that this `reduces`. A
    /// user's function may call MPI, so nothing of the rank may be borrowed meanwhile.
    pub fn apply(&self, datatype: &Datatype, input: &[u8], inout: &mut [u8]) {
        assert_eq!(input.len(), inout.len());
        match (self, datatype.map().uniform()) {
            _ if input.is_empty() => {}
            (Self::User(user), _) => user.apply(datatype, input, inout),
            (Self::Builtin(builtin), Some(element)) => builtin.apply(element, input, inout),
            (Self::Builtin(_), None) => unreachable!("a predefined operator has a predefined type"),
        }
    }
}
