//! Functions of the C library that this one replaces in every process that loads it.
//!
//! Invariant: each behaves as the original does unless a rank's own code calls it. Those in
//! which a thread may be cancelled let the C library unwind through them.

pub mod clocks;
mod loading;
pub mod output;
mod sleeps;
pub mod streams;

/// The C library's own version of a function that this library defines too.
macro_rules! next {
    ($name:ident: fn($($parameter:ty),*) -> $result:ty) => {{
        static ADDRESS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        let address = $crate::hosting::interpose::resolve(&ADDRESS, concat!(stringify!($name), "\0"));
        #[allow(unused_unsafe)]
        // SAFETY: the caller states the function's signature.
        unsafe { std::mem::transmute::<usize, unsafe extern "C-unwind" fn($($parameter),*) -> $result>(address) }
    }};
}
pub(super) use next;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// `name` ends with a NUL.
pub(super) fn resolve(cache: &AtomicUsize, name: &str) -> usize {
    if cache.load(Relaxed) == 0 {
        // SAFETY: the strings end with a NUL.
        let address = unsafe {
            // Before glibc 2.36, `dlsym` finds a version for condition variables of another layout.
            let is_versioned = cfg!(target_arch = "x86_64") && name == "pthread_cond_timedwait\0";
            if is_versioned {
                libc::dlvsym(libc::RTLD_NEXT, name.as_ptr().cast(), c"GLIBC_2.3.2".as_ptr())
            } else {
                libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast())
            }
        };
        assert!(!address.is_null(), "the C library has no {name}");
        cache.store(address as usize, Relaxed);
    }
    cache.load(Relaxed)
}

/// The rank, if its own code made the present call.
fn calling_rank() -> Option<&'static super::Context> {
    super::Context::of_this_thread().filter(|context| !super::gate::is_ours(context))
}
