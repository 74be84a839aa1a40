//! Typed memory of the running rank.
//!
//! Invariant: a buffer is read or written only while the rank that made it runs, so an address
//! among that rank's globals means the same under every hosting.

use std::borrow::Cow;
use std::ffi::c_void;
use std::{ptr, slice};

use super::copier::Copier;
use super::{Datatype, TooLarge, TypeMap};

/// An address, a count and a datatype. The address may be `MPI_BOTTOM`.
#[derive(Clone, Debug)]
pub struct Buffer {
    address: *mut u8,
    count: usize,
    size: usize,
    datatype: Datatype,
}

impl Buffer {
    pub const EMPTY: Self =
        Self { address: ptr::null_mut(), count: 0, size: 0, datatype: Datatype::BYTE };

    /// # Safety
    /// Whenever this buffer or one made from it is packed or unpacked, the memory that it
    /// describes must be valid to read or to write.
    #[inline(always)]
    pub unsafe fn new(
        address: *const c_void,
        count: usize,
        datatype: Datatype,
    ) -> Result<Self, TooLarge> {
        let size = count.checked_mul(datatype.size()).filter(|&size| isize::try_from(size).is_ok());
        Ok(Self {
            address: address.cast_mut().cast(),
            count,
            size: size.ok_or(TooLarge)?,
            datatype,
        })
    }

    /// `count` items of the same type, from `displacement` items further on.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    #[inline]
    pub unsafe fn block(&self, displacement: i64, count: usize) -> Result<Self, TooLarge> {
        let offset = displacement.wrapping_mul(self.datatype.extent()) as isize;
        // SAFETY: the caller makes the same promise.
        unsafe {
            Self::new(self.address.wrapping_offset(offset).cast(), count, self.datatype.clone())
        }
    }

    /// Unpacks into [`Buffer::block`], which `packed` must fit.
    ///
    /// # Safety
    /// As for that.
    #[inline]
    pub unsafe fn unpack_block(&self, displacement: i64, packed: &[u8]) {
        let offset = displacement.wrapping_mul(self.datatype.extent()) as isize;
        let address = self.address.wrapping_offset(offset);
        if !crate::extensions::is_folded(address) {
            // SAFETY: the caller's promise.
            unsafe { self.datatype.map().scatter(address, packed) };
        }
    }

    pub fn address(&self) -> *mut u8 {
        self.address
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn datatype(&self) -> &Datatype {
        &self.datatype
    }

    /// The packed bytes of all items.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether its content means nothing, so that messages neither read nor write it.
    #[inline]
    pub fn is_folded(&self) -> bool {
        crate::extensions::is_folded(self.address)
    }

    #[inline]
    pub fn pack_into(&self, room: &mut [u8]) {
        assert_eq!(room.len(), self.size);
        // SAFETY: the maker of this buffer promised that its memory can be read.
        unsafe { self.datatype.map().gather_into(self.address, self.size, room.as_mut_ptr()) }
    }

    #[inline]
    pub fn pack(&self) -> Vec<u8> {
        let mut packed = Vec::with_capacity(self.size);
        self.append_to(&mut packed);
        packed
    }

    #[inline]
    pub fn append_to(&self, packed: &mut Vec<u8>) {
        // SAFETY: the maker of this buffer promised that its memory can be read.
        unsafe { self.datatype.map().gather(self.address, self.size, packed) }
    }

    /// Lends the packed bytes, which are copied only if they lie scattered.
    pub fn read<T>(&self, work: impl FnOnce(&[u8]) -> T) -> T {
        let packed = match self.dense_start() {
            // SAFETY: the maker of this buffer promised that its memory can be read.
            Some(start) => Cow::Borrowed(unsafe { slice::from_raw_parts(start, self.size) }),
            None => Cow::Owned(self.pack()),
        };
        work(&packed)
    }

    /// Lends room for the packed bytes. `work` fills it from the start, and says how far.
    pub fn fill<E>(&self, work: impl FnOnce(&mut [u8]) -> Result<usize, E>) -> Result<usize, E> {
        if let Some(start) = self.dense_start() {
            // SAFETY: the maker of this buffer promised that its memory can be written.
            return work(unsafe { slice::from_raw_parts_mut(start, self.size) });
        }
        let mut packed = vec![0; self.size];
        work(&mut packed).map(|filled| self.unpack(&packed[..filled]))
    }

    /// Copies as much as fits. One of the two should lie in one piece, or this copies twice.
    pub fn copy_to(&self, other: &Self) {
        match other.dense_start() {
            Some(start) if self.size <= other.size => {
                // SAFETY: the makers promised that the one can be read, and the other written.
                unsafe { self.datatype.map().gather_into(self.address, self.size, start) }
            }
            _ => _ = self.read(|packed| other.unpack(packed)),
        }
    }

    fn dense_start(&self) -> Option<*mut u8> {
        let offset = self.datatype.map().dense_from(self.count).filter(|_| self.size > 0)?;
        Some(self.address.wrapping_offset(offset as isize))
    }

    /// Fills the buffer from its start, until it or `packed` ends. Gives the bytes taken.
    #[inline]
    pub fn unpack(&self, packed: &[u8]) -> usize {
        let packed = &packed[..packed.len().min(self.size)];
        if !self.is_folded() {
            // SAFETY: the maker of this buffer promised that its memory can be written.
            unsafe { self.datatype.map().scatter(self.address, packed) };
        }
        packed.len()
    }
}

impl TypeMap {
    /// Appends the first `size` packed bytes of the items at `address`.
    ///
    /// # Safety
    /// Those bytes must be readable.
    #[inline]
    pub unsafe fn gather(&self, address: *const u8, size: usize, packed: &mut Vec<u8>) {
        packed.reserve(size);
        // SAFETY: there is room for `size` bytes, all of which get written.
        unsafe {
            self.gather_into(address, size, packed.spare_capacity_mut().as_mut_ptr().cast());
            packed.set_len(packed.len() + size);
        }
    }

    /// # Safety
    /// As for [`TypeMap::gather`], with room for `size` bytes at `packed`.
    #[inline]
    unsafe fn gather_into(&self, address: *const u8, size: usize, packed: *mut u8) {
        // SAFETY: the caller's promise.
        let mut copier = unsafe { Copier::<true>::new(address, packed) };
        self.layout.walk(0, self.extent(), 0..size, &mut copier);
    }

    /// Lets `change` work on the first `size` packed bytes of the items at `address`.
    ///
    /// # Safety
    /// Those bytes must be readable and writable.
    pub unsafe fn update(&self, address: *mut u8, size: usize, change: impl FnOnce(&mut [u8])) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(start) =
                self.dense_from(size.div_ceil(self.size().max(1))).filter(|_| size > 0)
            {
                return change(slice::from_raw_parts_mut(
                    address.wrapping_offset(start as isize),
                    size,
                ));
            }
            let mut packed = Vec::new();
            self.gather(address, size, &mut packed);
            change(&mut packed);
            self.scatter(address, &packed);
        }
    }

    /// Writes `packed` over the first items at `address`.
    ///
    /// # Safety
    /// The memory of that many bytes of items must be writable.
    #[inline]
    pub unsafe fn scatter(&self, address: *mut u8, packed: &[u8]) {
        // SAFETY: the caller's promise.
        let mut copier = unsafe { Copier::<false>::new(address, packed.as_ptr()) };
        self.layout.walk(0, self.extent(), 0..packed.len(), &mut copier);
    }
}
