//! A program that opens MPICH's library by `dlopen` gets this one, wherever it looks for it.

use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicUsize;

use crate::hosting::image::{self, Loaded};

#[repr(C)]
struct Onward {
    path: *const c_char,
    dlopen: usize,
}

extern "C" fn redirect(path: *const c_char) -> Onward {
    static DLOPEN: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: `dlopen` takes a string or null.
    let name = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
    let is_mpich = name.is_some_and(|name| {
        let is_same_abi = name.ends_with(b".so") || name.windows(6).any(|part| part == b".so.12");
        matches!(image::short_name(name), "libmpi" | "libmpich") && is_same_abi
    });
    // The loader's own copy of our path ends with a NUL.
    let path = if is_mpich { Loaded::ours().path.as_ptr().cast() } else { path };
    Onward { path, dlopen: super::resolve(&DLOPEN, "dlopen\0") }
}

/// It must end in a jump: the loader searches the run path of the object that it returns to.
#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn dlopen() {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!("push rsi", "call {}", "pop rsi", "mov rdi, rax", "jmp rdx", sym redirect);
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        "stp x1, x30, [sp, #-16]!", "bl {}", "mov x16, x1", "ldp x1, x30, [sp], #16", "br x16",
        sym redirect
    );
}
