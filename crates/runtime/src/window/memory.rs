//! The memory that a rank exposes in a window, and the serving of accesses to it.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;

use mpirage_live::remote::{Access, Action};

use crate::abi::{MPI_ERR_RMA_ATTACH, MPI_ERR_RMA_FLAVOR};
use crate::datatype::{Predefined, TypeMap};
use crate::operator::Builtin;
use crate::rank::{Result, ensure, error};

pub enum Memory {
    /// With its base. Origins know its size, and check their accesses themselves.
    Fixed(*mut u8),
    /// The end of each attached region, by its start.
    Dynamic(RefCell<BTreeMap<i64, i64>>),
}

impl Memory {
    /// Serves writes that waited. Those are never for a dynamic window, so none can fail.
    pub fn serve_all(&self, writes: &[Access]) {
        writes.iter().for_each(|write| drop(self.serve(write)));
    }

    /// Gives the bytes that the access fetches, or nothing if it reaches unattached memory.
    pub fn serve(&self, access: &Access) -> Option<Vec<u8>> {
        let decoded: TypeMap;
        let map = if access.layout.is_empty() {
            Predefined::BYTE.map()
        } else {
            decoded = TypeMap::decode(&access.layout);
            &decoded
        };
        let address = self.locate(access, map)?;
        let (size, mut old) = (access.size, Vec::new());
        // SAFETY: the access lies inside memory that the program gave to the window.
        unsafe {
            if access.fetches {
                map.gather(address, size, &mut old);
            }
            match access.action {
                Action::Nothing => {}
                Action::Replace => map.scatter(address, &access.data),
                Action::Swap if old == access.data[size..] => {
                    map.scatter(address, &access.data[..size]);
                }
                Action::Swap => {}
                Action::Combine { operator, element } => {
                    let known =
                        Builtin::from_handle(operator).zip(Predefined::from_handle(element));
                    let (operator, element) = known.expect("the origin checked both");
                    map.update(address, access.data.len(), |new| {
                        operator.apply(element, &access.data, new);
                    });
                }
            }
        }
        Some(old)
    }

    pub fn attach(&self, start: i64, size: i64) -> Result {
        let (mut regions, end) = (self.regions()?, start.saturating_add(size));
        if size > 0 {
            let before = regions.range(..end).next_back();
            let apart = before.is_none_or(|(_, &reached)| reached <= start);
            ensure!(apart, MPI_ERR_RMA_ATTACH, "the memory overlaps some that is already attached");
            regions.insert(start, end);
        }
        Ok(())
    }

    /// An empty region leaves no record, so an unknown start is no error.
    pub fn detach(&self, start: i64) -> Result {
        self.regions()?.remove(&start);
        Ok(())
    }

    fn regions(&self) -> Result<RefMut<'_, BTreeMap<i64, i64>>> {
        match self {
            Self::Dynamic(regions) => Ok(regions.borrow_mut()),
            Self::Fixed(_) => Err(error!(MPI_ERR_RMA_FLAVOR, "the window is not dynamic")),
        }
    }

    fn locate(&self, access: &Access, map: &TypeMap) -> Option<*mut u8> {
        let regions = match self {
            Self::Fixed(base) => return Some(base.wrapping_offset(access.offset as isize)),
            Self::Dynamic(regions) => regions.borrow(),
        };
        let mut attached = true;
        map.walk(0..access.size, |runs| {
            let mut starts = runs.offsets().map(|offset| offset.wrapping_add(access.offset));
            attached &= starts.all(|start| covers(&regions, start, runs.length));
        });
        let address = std::ptr::with_exposed_provenance_mut(access.offset as usize);
        attached.then_some(address)
    }
}

/// Regions that touch count as one.
fn covers(regions: &BTreeMap<i64, i64>, mut start: i64, length: usize) -> bool {
    let end = start.saturating_add(length as i64);
    while start < end {
        match regions.range(..=start).next_back() {
            Some((_, &reached)) if reached > start => start = reached,
            _ => return false,
        }
    }
    true
}
