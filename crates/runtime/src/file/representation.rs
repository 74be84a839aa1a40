//! How numbers are written in a file.

use std::cell::RefCell;
use std::rc::Rc;

use super::conversion::Conversion;
use crate::abi::{
    MPI_ERR_ARG, MPI_ERR_DUP_DATAREP, MPI_ERR_UNSUPPORTED_DATAREP, MPI_MAX_DATAREP_STRING,
};
use crate::datatype::{Buffer, Datatype, TypeMap, external32};
use crate::rank::{Result, ensure, error};

#[derive(Clone)]
pub enum Representation {
    Native,
    /// The same as native.
    Internal,
    External32,
    Registered(Rc<(String, Conversion)>),
}

/// Those that a rank knows.
pub struct Representations(RefCell<Vec<Representation>>);

impl Default for Representations {
    fn default() -> Self {
        use Representation::*;
        Self(RefCell::new(vec![Native, Internal, External32]))
    }
}

impl Representations {
    pub fn named(&self, name: &str) -> Result<Representation> {
        let all = self.0.borrow();
        all.iter().find(|known| known.is_named(name)).cloned().ok_or_else(|| {
            let names = all.iter().map(Representation::name).collect::<Vec<_>>().join(", ");
            error!(MPI_ERR_UNSUPPORTED_DATAREP, "the representation `{name}` is none of {names}")
        })
    }

    pub fn register(&self, name: String, conversion: Conversion) -> Result {
        let most = MPI_MAX_DATAREP_STRING - 1;
        ensure!((1..=most).contains(&name.len()), MPI_ERR_ARG, "a name has 1 to {most} bytes");
        ensure!(self.named(&name).is_err(), MPI_ERR_DUP_DATAREP, "`{name}` is already defined");
        self.0.borrow_mut().push(Representation::Registered(Rc::new((name, conversion))));
        Ok(())
    }
}

impl Representation {
    pub fn name(&self) -> &str {
        match self {
            Self::Native => "native",
            Self::Internal => "internal",
            Self::External32 => "external32",
            Self::Registered(registered) => &registered.0,
        }
    }

    /// ROMIO takes the standard's names in capitals too.
    fn is_named(&self, name: &str) -> bool {
        match self {
            Self::Registered(_) => self.name() == name,
            _ => self.name().eq_ignore_ascii_case(name),
        }
    }

    /// Where the type's elements lie in a file.
    pub fn map(&self, datatype: &Datatype) -> Result<TypeMap> {
        match self {
            Self::Native | Self::Internal => Ok(datatype.map().clone()),
            Self::External32 => Ok(datatype.map_with(&external32::element_size)?),
            Self::Registered(registered) => registered.1.map(datatype),
        }
    }

    /// The bytes that one item takes in a file.
    pub fn size(&self, datatype: &Datatype) -> Result<usize> {
        match self {
            Self::Native | Self::Internal => Ok(datatype.size()),
            Self::External32 => Ok(external32::size(datatype)),
            Self::Registered(_) => Ok(self.map(datatype)?.size()),
        }
    }

    /// Has `write` take the items as the `size` bytes that they are in a file.
    pub fn store(
        &self,
        items: &Buffer,
        size: usize,
        write: impl FnOnce(&[u8]) -> Result,
    ) -> Result {
        match self {
            Self::External32 => write(&items.read(|it| external32::encode(items.datatype(), it))),
            Self::Registered(registered) => write(&registered.1.encode(items, size)?),
            Self::Native | Self::Internal => items.read(write),
        }
    }

    /// Fills the items from the `size` bytes that they are in a file, or as many as `read` finds.
    /// Gives the bytes of memory that were filled.
    pub fn load(
        &self,
        items: &Buffer,
        size: usize,
        read: impl FnOnce(&mut [u8]) -> Result<usize>,
    ) -> Result<usize> {
        if let Self::Native | Self::Internal = self {
            return items.fill(read);
        }
        let mut stored = vec![0; size];
        let found = read(&mut stored)?;
        match self {
            Self::Registered(registered) => registered.1.decode(items, &mut stored[..found]),
            _ => Ok(items.unpack(&external32::decode(items.datatype(), &stored[..found]))),
        }
    }
}
