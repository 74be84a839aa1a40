//! The executable and the libraries of this process, as the loader laid them out.

use std::cell::OnceCell;
use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io;
use std::ops::Range;

use libc::dl_phdr_info;
use object::read::elf::ElfFile64;
use object::{
    NativeEndian, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags,
    RelocationTarget, elf,
};
use rustix::mm::{MprotectFlags, mprotect};

use super::context::Turnwise;
use super::memory::Mapping;

pub const EXECUTABLE: &str = "/proc/self/exe";

/// The executable or a library.
#[derive(Clone, Copy)]
pub struct Loaded {
    /// Empty for the executable.
    pub path: &'static [u8],
    /// What was added to the addresses in its file.
    pub bias: usize,
    headers: &'static [libc::Elf64_Phdr],
    thread_locals: usize,
}

impl Loaded {
    /// Visits the executable, then each library, until `visit` gives something. Does not allocate.
    pub fn find_map<T>(mut visit: impl FnMut(Self) -> Option<T>) -> Option<T> {
        type Visit<'a> = &'a mut dyn FnMut(Loaded) -> bool;
        unsafe extern "C" fn each(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
            // SAFETY: the loader describes an object that stays while the program runs its code,
            // and `visit` is what `find_map` passed.
            unsafe {
                let info = &*info;
                c_int::from((*visit.cast::<Visit>())(Loaded {
                    path: CStr::from_ptr(info.dlpi_name).to_bytes(),
                    bias: info.dlpi_addr as usize,
                    headers: std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                    thread_locals: info.dlpi_tls_data as usize,
                }))
            }
        }
        let mut found = None;
        let mut visit: Visit = &mut |loaded| {
            found = visit(loaded);
            found.is_some()
        };
        // SAFETY: `each` expects this very argument.
        unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
        found
    }

    pub fn executable() -> Self {
        Self::find_map(Some).expect("the loader lists the executable")
    }

    pub fn containing(address: usize) -> Option<Self> {
        Self::find_map(|loaded| loaded.extent().contains(&address).then_some(loaded))
    }

    /// This library.
    pub fn ours() -> Self {
        Self::containing(Self::ours as *const () as usize).expect("the loader lists this library")
    }

    /// `libm` for `/lib/libm.so.6`.
    pub fn short_name(&self) -> &'static str {
        short_name(self.path)
    }

    pub fn extent(&self) -> Range<usize> {
        let segments = self.segments(libc::PT_LOAD, 0);
        segments.reduce(|first, last| first.start..last.end).unwrap_or(0..0)
    }

    pub fn segments(&self, kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> {
        let wanted =
            self.headers.iter().filter(move |h| h.p_type == kind && h.p_flags & flags == flags);
        wanted.map(|header| self.place(header.p_vaddr, header.p_memsz))
    }

    /// This thread's block.
    pub fn thread_locals(&self) -> Option<Range<usize>> {
        let size = self.segments(libc::PT_TLS, 0).next()?.len();
        Some(self.thread_locals..self.thread_locals + size)
    }

    fn place(&self, address: u64, size: u64) -> Range<usize> {
        let start = self.bias.wrapping_add(address as usize);
        start..start + size as usize
    }
}

pub fn short_name(path: &[u8]) -> &str {
    let file = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
    let file = str::from_utf8(file).unwrap_or_default();
    file.split_once(".so").map_or(file, |(name, _)| name)
}

/// A place in the executable that the loader filled from a library.
pub struct Import {
    pub name: &'static str,
    pub place: Range<usize>,
    /// The place holds a copy of the library's variable, and not an address.
    pub is_copy: bool,
}

pub struct Executable {
    pub loaded: Loaded,
    pub imports: Vec<Import>,
    pub calls_mpi: bool,
    file: ElfFile64<'static, NativeEndian>,
}

impl Executable {
    /// `None` if its file cannot be read: nothing is then known about it.
    pub fn get() -> Option<&'static Self> {
        static EXECUTABLE: Turnwise<OnceCell<Option<Executable>>> = Turnwise(OnceCell::new());
        EXECUTABLE.0.get_or_init(Self::inspect).as_ref()
    }

    fn inspect() -> Option<Self> {
        let bytes = Mapping::read_only(&File::open(EXECUTABLE).ok()?).ok()?.leak();
        // SAFETY: it is never unmapped, and the kernel lets nobody write to a running executable.
        let (file, loaded) = (ElfFile64::parse(unsafe { &*bytes }).ok()?, Loaded::executable());
        let symbols = file.dynamic_symbol_table()?;
        let imports = file.dynamic_relocations()?.filter_map(|(address, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { return None };
            let RelocationFlags::Elf { r_type } = relocation.flags() else { return None };
            let symbol = symbols.symbol_by_index(index).ok()?;
            let is_copy = matches!(r_type, elf::R_X86_64_COPY | elf::R_AARCH64_COPY);
            let size = if is_copy { symbol.size() } else { size_of::<usize>() as u64 };
            let import =
                Import { name: symbol.name().ok()?, place: loaded.place(address, size), is_copy };
            (is_copy || symbol.is_undefined()).then_some(import)
        });
        let imports: Vec<_> = imports.collect();
        let calls_mpi = imports.iter().any(|import| {
            let name = import.name.trim_start_matches(['P', 'p', 's']);
            name.get(..4).is_some_and(|prefix| prefix.eq_ignore_ascii_case("mpi_"))
        });
        Some(Self { imports, calls_mpi, loaded, file })
    }

    pub fn imports(&self, name: &str) -> bool {
        self.imports.iter().any(|import| import.name == name)
    }

    /// Points each function that it imports at the version of it that `version_of` gives, if any.
    pub fn redirect(&self, version_of: impl Fn(&str) -> Option<*const ()>) -> io::Result<()> {
        let protect = |flags| {
            self.loaded.segments(libc::PT_GNU_RELRO, 0).try_for_each(|part| {
                // The loader rounds both ends down.
                let [start, end] =
                    [part.start, part.end].map(|at| at - at % rustix::param::page_size());
                // SAFETY: the pages stay readable.
                unsafe { mprotect(start as *mut c_void, end - start, flags) }
            })
        };
        protect(MprotectFlags::READ | MprotectFlags::WRITE)?;
        for import in self.imports.iter().filter(|import| !import.is_copy) {
            if let Some(version) = version_of(import.name) {
                // SAFETY: the place holds the function's address, and is writable now.
                unsafe { (import.place.start as *mut *const ()).write_unaligned(version) };
            }
        }
        Ok(protect(MprotectFlags::READ)?)
    }

    /// The names in its own symbol table, which a stripped file lacks.
    pub fn definitions(&self) -> impl Iterator<Item = &'static str> {
        self.file.symbols().filter(|symbol| !symbol.is_undefined()).filter_map(|s| s.name().ok())
    }

    /// The functions that it offers to libraries.
    pub fn exports(&self) -> impl Iterator<Item = &'static str> {
        self.file.dynamic_symbols().filter(|s| !s.is_undefined()).filter_map(|s| s.name().ok())
    }

    pub fn section(&self, name: &str) -> Range<usize> {
        let section = self.file.section_by_name(name);
        section.map_or(0..0, |section| self.loaded.place(section.address(), section.size()))
    }
}

/// Where the program sees the symbol `name`.
pub fn address_of(name: &CStr) -> Option<usize> {
    // SAFETY: `name` ends with a NUL.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then_some(address as usize)
}
