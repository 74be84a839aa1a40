//! How numbers are written in a file.

use crate::abi::MPI_ERR_UNSUPPORTED_DATAREP;
use crate::datatype::{Datatype, TypeMap, external32};
use crate::rank::{Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Representation {
    Native,
    /// The same as native.
    Internal,
    External32,
}

impl Representation {
    pub fn named(name: &str) -> Result<Self> {
        let mut all = [Self::Native, Self::Internal, Self::External32].into_iter();
        all.find(|known| known.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            error!(MPI_ERR_UNSUPPORTED_DATAREP, "`{name}` is not native, internal or external32")
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Internal => "internal",
            Self::External32 => "external32",
        }
    }

    /// Where the type's elements lie in a file.
    pub fn map(self, datatype: &Datatype) -> Result<TypeMap> {
        match self {
            Self::External32 => Ok(datatype.map_with(&external32::element_size)?),
            Self::Native | Self::Internal => Ok(datatype.map().clone()),
        }
    }

    /// The bytes that one item takes in a file.
    pub fn size(self, datatype: &Datatype) -> usize {
        if self == Self::External32 { external32::size(datatype) } else { datatype.size() }
    }
}
