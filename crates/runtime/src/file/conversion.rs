//! A representation that the program defines, by functions of its own.

use std::cell::Cell;

use crate::abi::{ConversionFunction, ExtentFunction, MPI_ERR_CONVERSION, Pointer, State};
use crate::datatype::{Buffer, Datatype, Predefined, TypeMap};
use crate::rank::{Result, ensure, error};

pub struct Conversion {
    pub read: ConversionFunction,
    pub write: ConversionFunction,
    pub extent: ExtentFunction,
    pub state: State,
}

impl Conversion {
    pub(super) fn map(&self, datatype: &Datatype) -> Result<TypeMap> {
        let sizeless = Cell::new(None);
        let map = datatype.map_with(&|element: Predefined| {
            let extent = self.extent.call(element.handle(), self.state).ok();
            let size = extent.and_then(|extent| extent.try_into().ok()).filter(|&size| size > 0);
            size.unwrap_or_else(|| {
                sizeless.set(Some(element.name()));
                1
            })
        })?;
        sizeless.get().map_or(Ok(map), |name| {
            Err(error!(MPI_ERR_CONVERSION, "the program's extent function gives {name} no size"))
        })
    }

    pub(super) fn encode(&self, items: &Buffer, size: usize) -> Result<Vec<u8>> {
        let mut stored = vec![0; size];
        let elements = items.datatype().map().elements_within(items.size());
        let converted = self.convert(self.write, items, elements, &mut stored)?;
        Ok(if converted { stored } else { items.pack() })
    }

    /// Converts the whole elements in `stored`. Gives the bytes of memory that they fill.
    pub(super) fn decode(&self, items: &Buffer, stored: &mut [u8]) -> Result<usize> {
        let elements = self.map(items.datatype())?.elements_within(stored.len());
        if !self.convert(self.read, items, elements, stored)? {
            return Ok(items.unpack(stored));
        }
        Ok(items.datatype().map().bytes_of_elements(elements).expect("the items have that many"))
    }

    /// Tells whether there was a function. Without one, the file holds native data.
    fn convert(
        &self,
        function: ConversionFunction,
        items: &Buffer,
        elements: usize,
        stored: &mut [u8],
    ) -> Result<bool> {
        let (datatype, stored) = (items.datatype(), Pointer(stored.as_mut_ptr()));
        let (address, handle) = (Pointer(items.address()), datatype.handle());
        let failed = |code| error!(MPI_ERR_CONVERSION, "the program's function returned {code}");
        let converted = function.call(address, handle, elements, stored, self.state);
        let converted = converted.map_err(failed)?;
        ensure!(
            converted || self.map(datatype)?.size() == datatype.size(),
            MPI_ERR_CONVERSION,
            "the type has another size in the file, and no function converts it"
        );
        Ok(converted)
    }
}
