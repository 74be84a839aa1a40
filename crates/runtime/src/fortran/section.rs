//! The buffers of `mpi_f08`, which may be array sections such as `a(1:9:2, :)`.
//!
//! MPI treats a section as if its elements followed one another.

use std::{ptr, slice};

use super::markers;
use crate::abi::entry::{Caller, calls, run};
use crate::abi::{DatatypeHandle, MPI_DATATYPE_NULL, MPI_ERR_BUFFER, MPI_SUCCESS, Pointer, c_int};
use crate::rank::Error;

/// gfortran's own array descriptor, since version 8. `rank` dimensions follow it.
#[repr(C)]
pub struct Descriptor {
    first: Pointer,
    offset: isize,
    element_size: usize,
    version: c_int,
    rank: u8,
    type_code: u8,
    attributes: u16,
    /// The bytes in a stride of 1, which differ from an element's in a section such as `a%x`.
    span: isize,
    dimensions: [Dimension; 0],
}

#[repr(C)]
struct Dimension {
    stride: isize,
    lower: isize,
    upper: isize,
}

impl Dimension {
    fn extent(&self) -> usize {
        (self.upper - self.lower + 1).max(0) as usize
    }
}

impl Descriptor {
    pub fn address(&self) -> Pointer {
        markers::buffer(self.first)
    }

    fn dimensions(&self) -> &[Dimension] {
        // SAFETY: the compiler puts that many after the descriptor.
        unsafe { slice::from_raw_parts(self.dimensions.as_ptr(), self.rank.into()) }
    }

    fn stride_in_bytes(&self, dimension: &Dimension) -> isize {
        dimension.stride * self.span.max(self.element_size as isize)
    }

    /// An assumed-size array has no last extent, so it counts as empty here; it is contiguous.
    fn is_contiguous(&self) -> bool {
        let mut size = self.element_size as isize;
        self.length() == 0
            || self.dimensions().iter().all(|dimension| {
                let follows = dimension.extent() == 1 || self.stride_in_bytes(dimension) == size;
                size *= dimension.extent() as isize;
                follows
            })
    }

    fn length(&self) -> usize {
        self.dimensions().iter().map(Dimension::extent).product()
    }

    /// Of each element from the first, in array element order.
    fn offsets(&self) -> impl Iterator<Item = isize> {
        (0..self.length()).map(|mut position| {
            let steps = self.dimensions().iter().map(|dimension| {
                let index = position % dimension.extent();
                position /= dimension.extent();
                index as isize * self.stride_in_bytes(dimension)
            });
            steps.sum()
        })
    }

    /// For a call that is done with the buffer when it returns.
    #[inline]
    pub fn copied(&self, is_written: bool) -> Copied<'_> {
        let mut copied = Copied { section: self, words: Vec::new(), is_written };
        if !self.is_contiguous() {
            copied.words = vec![0; (self.length() * self.element_size).div_ceil(size_of::<u128>())];
            copied.transfer(|element, copy| (element, copy));
        }
        copied
    }

    /// For a call that can take no other. `None` after the error is raised.
    pub fn contiguous(&self, caller: Caller, function: &'static str) -> Option<&Self> {
        if !self.is_contiguous() {
            let cause = "this call cannot take an array section that is not contiguous";
            refuse(caller, function, cause);
            return None;
        }
        Some(self)
    }

    /// For a call that keeps the buffer. `None` after an error is raised.
    #[inline]
    pub fn described(
        &self,
        caller: Caller,
        function: &'static str,
        count: i64,
        datatype: DatatypeHandle,
    ) -> Option<Described> {
        let address = self.address();
        if self.is_contiguous() || count <= 0 {
            return Some(Described { address, count, datatype, made_by: None });
        }
        let (mut lower, mut extent) = (0_i64, 0_i64);
        let bounds = ((&raw mut lower).into(), (&raw mut extent).into());
        succeeds(calls::call_type_get_extent(caller, datatype, bounds.0, bounds.1))?;
        let Some(mut places) = self.places_of_items(count as usize, extent) else {
            let cause = "the items must fill the array section's elements, and not go past its end";
            refuse(caller, function, cause);
            return None;
        };
        let mut made = MPI_DATATYPE_NULL;
        let (places, handle) = (places.as_mut_ptr().into(), (&raw mut made).into());
        succeeds(calls::call_type_create_hindexed_block(
            caller, count, 1, places, datatype, handle, true,
        ))?;
        succeeds(calls::call_type_commit(caller, handle))?;
        Some(Described { address, count: 1, datatype: made, made_by: Some(caller) })
    }

    fn places_of_items(&self, count: usize, extent: i64) -> Option<Vec<i64>> {
        let extent = usize::try_from(extent).ok().filter(|&extent| extent > 0)?;
        let within = (0..self.element_size).step_by(extent);
        let places = self
            .offsets()
            .flat_map(|element| within.clone().map(move |at| element as i64 + at as i64));
        let places: Vec<_> = places.take(count).collect();
        (self.element_size.is_multiple_of(extent) && places.len() == count).then_some(places)
    }
}

fn refuse(caller: Caller, function: &'static str, cause: &str) {
    run(function, caller, |_| Err(Error::new(MPI_ERR_BUFFER, cause)));
}

fn succeeds(code: c_int) -> Option<()> {
    (code == MPI_SUCCESS).then_some(())
}

/// A section, or a contiguous copy of it that goes back when this is dropped.
pub struct Copied<'call> {
    section: &'call Descriptor,
    /// Aligned for any element.
    words: Vec<u128>,
    is_written: bool,
}

impl Copied<'_> {
    pub fn address(&mut self) -> Pointer {
        if self.words.is_empty() {
            self.section.address()
        } else {
            Pointer(self.words.as_mut_ptr().cast())
        }
    }

    /// `direct` takes an element and its copy, and gives the source and the destination.
    fn transfer(&mut self, direct: impl Fn(*mut u8, *mut u8) -> (*mut u8, *mut u8)) {
        let (size, copies) = (self.section.element_size, self.address().0);
        for (position, offset) in self.section.offsets().enumerate() {
            let element = self.section.first.0.wrapping_offset(offset);
            let (from, to) = direct(element, copies.wrapping_add(position * size));
            // SAFETY: the descriptor gives the element, and `words` has room for every one.
            unsafe { ptr::copy_nonoverlapping(from, to, size) };
        }
    }
}

impl Drop for Copied<'_> {
    fn drop(&mut self) {
        if self.is_written && !self.words.is_empty() {
            self.transfer(|element, copy| (copy, element));
        }
    }
}

/// A buffer, with a count and a datatype that cover the section's elements and nothing between.
pub struct Described {
    address: Pointer,
    pub count: i64,
    pub datatype: DatatypeHandle,
    made_by: Option<Caller>,
}

impl Described {
    pub fn address(&self) -> Pointer {
        self.address
    }
}

impl Drop for Described {
    /// The operation keeps the datatype for as long as it needs it.
    fn drop(&mut self) {
        if let Some(caller) = self.made_by {
            calls::call_type_free(caller, (&raw mut self.datatype).into());
        }
    }
}
