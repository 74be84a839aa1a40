//! One range of addresses, mapped over and over onto the same few pages.
//!
//! Invariant: all the ranks of a process allocate from the same range, each as if it were alone.
//! Their content means nothing, so they need not be apart; a thousand ranks then need the mappings
//! and the page tables of one.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, iter, ptr};

use rustix::mm::{MapFlags, ProtFlags, mmap, mmap_anonymous};
use rustix::param::page_size;

use super::common::{Common, MOST_PLACES, Place};

pub const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);
const LARGEST: usize = 1 << 44;
/// The block doubles whenever the range does, after so many mappings. It then takes half as much
/// memory as the range's page tables.
const MAPPINGS_OF_ONE_SIZE: usize = 1024;
/// In the file, the memory of each place comes after the largest block.
const LARGEST_BLOCK: usize = LARGEST / MAPPINGS_OF_ONE_SIZE;

static START: AtomicUsize = AtomicUsize::new(0);
static MAPPED: AtomicUsize = AtomicUsize::new(0);

/// Whether the content at this address means nothing.
#[inline]
pub fn is_folded(address: *const u8) -> bool {
    address.addr().wrapping_sub(START.load(Relaxed)) < MAPPED.load(Relaxed)
}

pub struct Arena {
    reserved: usize,
    places: BTreeMap<Place, usize>,
}

impl Arena {
    pub fn get() -> MutexGuard<'static, Self> {
        static ARENA: Mutex<Arena> = Mutex::new(Arena { reserved: 0, places: BTreeMap::new() });
        ARENA.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The address of `offsets.start`, once all of `offsets` is folded.
    pub fn fold(&mut self, common: &Common, offsets: Range<usize>) -> io::Result<usize> {
        while MAPPED.load(Relaxed) < offsets.end {
            let doubled = (2 * MAPPED.load(Relaxed)).max(least_block(common));
            let block = (doubled / 2 / MAPPINGS_OF_ONE_SIZE).max(least_block(common));
            let added = self.room_for((doubled - MAPPED.load(Relaxed)).max(block))?;
            fold_onto_block(common, added.clone(), block)?;
            MAPPED.fetch_add(added.len(), Relaxed);
        }
        Ok(START.load(Relaxed) + offsets.start)
    }

    /// The memory that all ranks get at `place`.
    pub fn of_place(&mut self, common: &Common, place: Place, size: usize) -> io::Result<usize> {
        if let Some(&address) = self.places.get(&place) {
            return Ok(address);
        }
        let range = self.room_for(size.max(1).next_multiple_of(page_size()))?;
        let offset = common.offsets.entry(place).ok_or_else(|| {
            io::Error::other(format!(
                "over {MOST_PLACES} places and sizes have memory of their own"
            ))
        })?;
        if offset.get() == 0 {
            offset.set(LARGEST_BLOCK as u64 + common.given_out.get());
            common.given_out.update(|given| given + range.len() as u64);
        }
        map(&common.open_file(offset.get() + range.len() as u64)?, offset.get(), range.clone())?;
        MAPPED.fetch_add(range.len(), Relaxed);
        self.places.insert(place, range.start);
        Ok(range.start)
    }

    /// The next addresses that are not mapped yet.
    fn room_for(&mut self, size: usize) -> io::Result<Range<usize>> {
        if self.reserved == 0 {
            // A limit on the address space may allow only a part.
            let mut sizes =
                iter::successors(Some(LARGEST), |size| Some(size / 2).filter(|&it| it > 0));
            let found =
                sizes.find_map(|size| Some((reserve(size, ProtFlags::empty()).ok()?, size)));
            let (start, size) = found.ok_or(io::ErrorKind::OutOfMemory)?;
            START.store(start, Relaxed);
            self.reserved = size;
        }
        let used = MAPPED.load(Relaxed);
        if size > self.reserved - used {
            return Err(io::Error::other(format!(
                "a rank may fold {} bytes in all",
                self.reserved
            )));
        }
        Ok(START.load(Relaxed) + used..START.load(Relaxed) + used + size)
    }
}

pub fn least_block(common: &Common) -> usize {
    common.block.get().clamp(page_size(), LARGEST_BLOCK).next_power_of_two()
}

/// Addresses that take no memory until they are touched.
pub fn reserve(size: usize, access: ProtFlags) -> io::Result<usize> {
    let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
    // SAFETY: the kernel picks addresses that are free.
    Ok(unsafe { mmap_anonymous(ptr::null_mut(), size, access, flags) }?.expose_provenance())
}

/// `addresses` are whole pages that [`reserve`] gave, and that the program has not been given yet.
pub fn fold_onto_block(common: &Common, addresses: Range<usize>, block: usize) -> io::Result<()> {
    let block = block.min(LARGEST_BLOCK);
    let file = common.open_file(block as u64)?;
    let mut starts = addresses.clone().step_by(block);
    starts.try_for_each(|start| map(&file, 0, start..addresses.end.min(start + block)))
}

fn map(file: &File, offset: u64, addresses: Range<usize>) -> io::Result<()> {
    let (start, flags) = (addresses.start as *mut _, MapFlags::SHARED | MapFlags::FIXED);
    // SAFETY: this replaces a part of a reservation, which nothing uses.
    unsafe { mmap(start, addresses.len(), READ_WRITE, flags, file, offset) }?;
    Ok(())
}
