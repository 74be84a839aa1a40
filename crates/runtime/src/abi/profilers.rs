//! Profiling wrappers in a library that the program is linked to.
//!
//! Under a real MPI they come first in the loader's search. We are preloaded, and so come before
//! them. Each `MPI_` name therefore has a slot, and jumps to the wrapper that it would have hidden.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectSymbol};

use crate::hosting::{Loaded, Mapping, is_runtime};

/// The functions of one language.
pub struct Wrappers {
    /// Joined by blanks, as a list would take a relocation for each.
    pub names: &'static str,
    /// Zero where there is no wrapper.
    pub slots: &'static [AtomicUsize],
}

/// Like `export!`, for one name that a wrapper may replace.
macro_rules! export_unless_wrapped {
    ($function:path as $name:ident, $slots:ident[$slot:literal]) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(
                "mov r11, qword ptr [rip + {} + {}]",
                "movq xmm0, qword ptr [rsp]",
                "test r11, r11",
                "jz {}",
                "jmp r11",
                sym $slots, const 8 * $slot, sym $function,
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(
                "adrp x16, {0} + {1}",
                "ldr x16, [x16, :lo12:{0} + {1}]",
                "cbnz x16, 2f",
                "fmov d0, x30",
                "b {2}",
                "2: br x16",
                sym $slots, const 8 * $slot, sym $function,
            );
        }
    };
}

pub(crate) use export_unless_wrapped;

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = find_wrappers;

extern "C" fn find_wrappers() {
    let (ours, mut is_hidden) = (Loaded::ours().bias, false);
    Loaded::find_map(|library| {
        if is_hidden && !is_runtime(library.short_name()) {
            adopt_wrappers_of(library);
        }
        is_hidden |= library.bias == ours;
        None::<()>
    });
}

fn adopt_wrappers_of(library: Loaded) -> Option<()> {
    let mapping = Mapping::read_only(&File::open(OsStr::from_bytes(library.path)).ok()?).ok()?;
    // SAFETY: the mapping outlives the slice, and a loaded library's file does not change.
    let bytes = unsafe { std::slice::from_raw_parts(mapping.as_ptr(), mapping.len()) };
    let file = ElfFile64::<NativeEndian>::parse(bytes).ok()?;
    let (mut calls_us, mut functions) = (false, Vec::new());
    for symbol in file.dynamic_symbols() {
        let name = symbol.name_bytes().unwrap_or_default();
        match name.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"pmpi_")) {
            // It is a part of another MPI.
            true if symbol.is_definition() => return None,
            true => calls_us = true,
            false
                if symbol.is_definition()
                    && (name.starts_with(b"MPI_") || name.starts_with(b"mpi_")) =>
            {
                functions.push((name, library.bias + symbol.address() as usize));
            }
            false => {}
        }
    }
    let tables = [super::entry::C_WRAPPERS, crate::fortran::WRAPPERS];
    let slots = tables.iter().flat_map(|table| table.names.split(' ').zip(table.slots));
    for (name, slot) in slots.filter(|(_, slot)| calls_us && slot.load(Relaxed) == 0) {
        let wrapper = functions.iter().find(|(defined, _)| *defined == name.as_bytes());
        slot.store(wrapper.map_or(0, |&(_, address)| address), Relaxed);
    }
    Some(())
}
