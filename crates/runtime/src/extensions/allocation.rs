//! `SMPI_SHARED_MALLOC`, with its partial and automatic forms.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr};

use mpirage_simulation::SharedMalloc;
use rustc_hash::FxHashMap;
use rustix::param::page_size;

use super::arena::{self, Arena, READ_WRITE, is_folded};
use super::common::{Common, Place};
use super::{enter, text};
use crate::abi::entry::{Caller, export};
use crate::abi::{Array, Pointer, c_int};
use crate::hosting;
use crate::rank::Rank;

/// For all the partial allocations of a process: half of what Linux allows by default. Past it, a
/// shared part stays private, which takes memory and changes nothing else.
const MOST_MAPPINGS: usize = 32_000;
static MAPPINGS: AtomicUsize = AtomicUsize::new(0);

/// One rank's.
#[derive(Default)]
pub struct Allocations {
    /// The first offset in the arena that the rank has never had.
    top: usize,
    /// Freed addresses by their room, which is a power of two.
    free: FxHashMap<usize, Vec<usize>>,
    /// The size at each address in the arena.
    sizes: FxHashMap<usize, usize>,
    partial: FxHashMap<usize, Partial>,
}

/// It has addresses of its own, since its private parts must be the rank's alone.
struct Partial {
    addresses: Range<usize>,
    mappings: usize,
}

fn room_of(size: usize) -> Option<usize> {
    size.max(page_size()).checked_next_power_of_two()
}

impl Allocations {
    fn allocate(&mut self, common: &Common, size: usize, place: Place) -> io::Result<usize> {
        let room = room_of(size).filter(|room| room.checked_add(self.top).is_some());
        let room = room.ok_or(io::ErrorKind::OutOfMemory)?;
        let address = match (common.folding(), self.free.get_mut(&room).and_then(Vec::pop)) {
            // SAFETY: `malloc` has no precondition.
            (SharedMalloc::Off, _) => return Ok(unsafe { libc::malloc(size) }.expose_provenance()),
            (SharedMalloc::Local, _) => Arena::get().of_place(common, place, size)?,
            (SharedMalloc::Global, Some(freed)) => freed,
            (SharedMalloc::Global, None) => {
                let address = Arena::get().fold(common, self.top..self.top + room)?;
                self.top += room;
                address
            }
        };
        self.sizes.insert(address, size);
        Ok(address)
    }

    fn allocate_partly(
        &mut self,
        common: &Common,
        size: usize,
        shared: &[[usize; 2]],
    ) -> io::Result<usize> {
        if let Some([start, end]) = shared.iter().find(|&&[start, end]| start > end || end > size) {
            return Err(io::Error::other(format!(
                "the part from {start} to {end} is not inside it"
            )));
        }
        let start = arena::reserve(size.max(1), READ_WRITE)?;
        let mut partial = Partial { addresses: start..start + size.max(1), mappings: 0 };
        // Each rank leaves as many mappings to the others, and half of its own for later.
        let allowance = (MOST_MAPPINGS / 2 / hosting::world_size() as usize).max(1);
        let block = (size / allowance).next_power_of_two().max(arena::least_block(common));
        for &[from, to] in shared.iter().filter(|_| common.folding() != SharedMalloc::Off) {
            let pages = start + from.next_multiple_of(page_size())..start + to - to % page_size();
            // A part also splits the mapping that it lies in.
            let mappings = pages.len().div_ceil(block) + 1;
            if !pages.is_empty() && MAPPINGS.load(Relaxed) + mappings <= MOST_MAPPINGS {
                arena::fold_onto_block(common, pages, block)?;
                MAPPINGS.fetch_add(mappings, Relaxed);
                partial.mappings += mappings;
            }
        }
        self.partial.insert(start, partial);
        Ok(start)
    }

    fn release(&mut self, common: &Common, memory: Pointer) {
        let address = memory.0.addr();
        if let Some(Partial { addresses, mappings }) = self.partial.remove(&address) {
            MAPPINGS.fetch_sub(mappings, Relaxed);
            // SAFETY: this is the range that was reserved, and the program is done with it.
            let _ = unsafe { rustix::mm::munmap(memory.0.cast(), addresses.len()) };
        } else if !is_folded(memory.0) {
            // SAFETY: with folding off, it came from `malloc`.
            unsafe { libc::free(memory.0.cast()) };
        } else if common.folding() == SharedMalloc::Global
            && let Some(room) = self.sizes.remove(&address).and_then(room_of)
        {
            self.free.entry(room).or_default().push(address);
        }
    }
}

fn or_stop(rank: &Rank, size: usize, allocated: io::Result<usize>) -> Pointer {
    match allocated {
        Ok(address) => Pointer(ptr::with_exposed_provenance_mut(address)),
        Err(error) => rank.stop(format!("cannot fold {size} bytes of memory: {error}"), 1),
    }
}

fn allocate(caller: Caller, size: usize, place: Place) -> Pointer {
    enter("smpi_shared_malloc", caller, |rank, own| {
        let allocated = own.allocations.borrow_mut().allocate(hosting::extensions(), size, place);
        or_stop(rank, size, allocated)
    })
}

extern "C" fn shared_malloc(caller: Caller, size: usize, file: Pointer, line: c_int) -> Pointer {
    allocate(caller, size, Place::of((text(file), line, size)))
}

extern "C" fn partial_malloc(
    caller: Caller,
    size: usize,
    parts: Array<[usize; 2]>,
    count: c_int,
) -> Pointer {
    enter("smpi_shared_malloc_partial", caller, |rank, own| {
        let parts = parts.read(count.try_into().unwrap_or(0)).unwrap_or_default();
        let allocated =
            own.allocations.borrow_mut().allocate_partly(hosting::extensions(), size, parts);
        or_stop(rank, size, allocated)
    })
}

extern "C" fn shared_free(caller: Caller, memory: Pointer) {
    enter("smpi_shared_free", caller, |_, own| {
        own.allocations.borrow_mut().release(hosting::extensions(), memory);
    });
}

export!(shared_malloc as smpi_shared_malloc);
export!(partial_malloc as smpi_shared_malloc_partial);
export!(shared_free as smpi_shared_free);

// SimGrid's compiler wrappers have the linker send the program's allocations here.

fn folds(size: usize) -> bool {
    hosting::is_rank() && (1..=size).contains(&hosting::extensions().folds_from.get())
}

extern "C" fn malloc(caller: Caller, size: usize) -> Pointer {
    if folds(size) {
        return allocate(caller, size, Place::of(size));
    }
    // SAFETY: `malloc` has no precondition.
    Pointer(unsafe { libc::malloc(size) }.cast())
}

extern "C" fn calloc(caller: Caller, count: usize, size: usize) -> Pointer {
    match count.checked_mul(size) {
        Some(size) if folds(size) => malloc(caller, size),
        // SAFETY: `calloc` has no precondition.
        _ => Pointer(unsafe { libc::calloc(count, size) }.cast()),
    }
}

/// Folded memory has no content to keep, and other memory keeps its own.
extern "C" fn realloc(caller: Caller, memory: Pointer, size: usize) -> Pointer {
    if memory == Pointer::NULL || is_folded(memory.0) {
        free(caller, memory);
        return malloc(caller, size);
    }
    // SAFETY: the program's own call.
    Pointer(unsafe { libc::realloc(memory.0.cast(), size) }.cast())
}

extern "C" fn free(caller: Caller, memory: Pointer) {
    if !is_folded(memory.0) {
        // SAFETY: the program's own call.
        unsafe { libc::free(memory.0.cast()) };
    } else if hosting::is_rank() {
        shared_free(caller, memory);
    }
}

export!(malloc as __wrap_malloc);
export!(calloc as __wrap_calloc);
export!(realloc as __wrap_realloc);
export!(free as __wrap_free);
