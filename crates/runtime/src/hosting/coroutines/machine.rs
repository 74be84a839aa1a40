//! The state of the processor and of the thread that a coroutine takes with it.

use std::arch::{asm, naked_asm};
use std::cell::Cell;
use std::ffi::c_int;
use std::{mem, ptr};

use crate::hosting::context::Turnwise;
use crate::hosting::image;

/// Covers the red zone, and the frames of the switch, which only an optimised build inlines.
const BELOW_THE_STACK_POINTER: usize = if cfg!(debug_assertions) { 2048 } else { 256 };

/// The exceptions that C++ is handling, and the count of those that it has yet to catch.
type Exceptions = [usize; 2];

static ERRNO: Turnwise<Cell<*mut c_int>> = Turnwise(Cell::new(ptr::null_mut()));
static EXCEPTIONS: Turnwise<Cell<*mut Exceptions>> = Turnwise(Cell::new(ptr::null_mut()));

/// For the thread that is to run the coroutines.
pub fn prepare() {
    // SAFETY: these are the functions' signatures in the C and C++ ABIs.
    unsafe {
        ERRNO.0.set(libc::__errno_location());
        EXCEPTIONS.0.set(match image::address_of(c"__cxa_get_globals") {
            Some(get) => mem::transmute::<usize, extern "C" fn() -> *mut Exceptions>(get)(),
            None => Box::leak(Box::default()),
        });
    }
}

pub struct ThreadState {
    errno: c_int,
    exceptions: Exceptions,
    floats: Floats,
}

impl ThreadState {
    pub const AT_START: Self = Self { errno: 0, exceptions: [0; 2], floats: Floats::DEFAULT };

    /// Leaves the rounding and the traps that the engine expects.
    #[inline]
    pub fn take() -> Self {
        let floats = Floats::read();
        if floats.controls() != Floats::DEFAULT {
            Floats::DEFAULT.write();
        }
        // SAFETY: `prepare` found both for this thread.
        unsafe { Self { errno: *ERRNO.0.get(), exceptions: *EXCEPTIONS.0.get(), floats } }
    }

    #[inline]
    pub fn restore(self) {
        if Floats::read() != self.floats {
            self.floats.write();
        }
        // SAFETY: as in `take`.
        unsafe { (*ERRNO.0.get(), *EXCEPTIONS.0.get()) = (self.errno, self.exceptions) };
    }
}

/// The floating-point environment: MXCSR and the x87 control word, or FPCR and FPSR.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Floats(u32, u32);

#[cfg(target_arch = "x86_64")]
impl Floats {
    const DEFAULT: Self = Self(0x1f80, 0x37f);

    /// Without the flags of the exceptions that were raised.
    #[inline]
    fn controls(self) -> Self {
        Self(self.0 & !0x3f, self.1)
    }

    #[inline]
    fn read() -> Self {
        let (mut sse, mut x87) = (0_u32, 0_u16);
        // SAFETY: each instruction writes one variable of its size.
        unsafe { asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &mut sse, in(reg) &mut x87) };
        Self(sse, x87.into())
    }

    #[inline]
    fn write(self) {
        // SAFETY: the values are the default ones, or were read from these registers.
        unsafe { asm!("ldmxcsr [{}]", "fldcw [{}]", in(reg) &self.0, in(reg) &self.1) };
    }
}

#[cfg(target_arch = "aarch64")]
impl Floats {
    const DEFAULT: Self = Self(0, 0);

    #[inline]
    fn controls(self) -> Self {
        Self(self.0, 0)
    }

    #[inline]
    fn read() -> Self {
        let (control, status): (u64, u64);
        // SAFETY: this only reads registers.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status) };
        Self(control as u32, status as u32)
    }

    #[inline]
    fn write(self) {
        let (control, status) = (u64::from(self.0), u64::from(self.1));
        // SAFETY: the values are the default ones, or were read from these registers.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status) };
    }
}

/// The lowest address that the caller uses if it suspends itself next.
#[inline(always)]
pub fn end_of_stack() -> usize {
    let pointer: usize;
    // SAFETY: this only reads a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, rsp", out(reg) pointer, options(nomem, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mov {}, sp", out(reg) pointer, options(nomem, preserves_flags));
    }
    pointer - BELOW_THE_STACK_POINTER
}

/// Calls one of the program's functions as if from the start of its stack. So an exception that it
/// does not catch ends it as in a process, and a debugger shows only its frames.
#[unsafe(naked)]
pub unsafe extern "C" fn call(first: usize, second: usize, third: usize, function: usize) -> c_int {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "push rax",
        "call rcx",
        "pop rcx",
        "ret",
        ".cfi_endproc"
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined x30",
        "stp x29, x30, [sp, #-16]!",
        "blr x3",
        "ldp x29, x30, [sp], #16",
        "ret",
        ".cfi_endproc"
    );
}

/// Runs `work`, which may suspend the rank, from inside `printf`. glibc chains clean-up records
/// through such frames, and another rank's `longjmp` must not follow them.
pub fn outside_stdio(work: impl FnOnce()) {
    #[repr(C)]
    struct Record {
        routine_argument_and_type: [usize; 3],
        previous: usize,
    }
    unsafe extern "C" {
        fn _pthread_cleanup_push(record: *mut Record, routine: usize, argument: usize);
        fn _pthread_cleanup_pop(record: *mut Record, execute: c_int);
    }
    let replace_chain = |chain| {
        let mut record = Record { routine_argument_and_type: [0; 3], previous: 0 };
        // SAFETY: the record is popped at once, without running it.
        unsafe {
            _pthread_cleanup_push(&mut record, 0, 0);
            let old = mem::replace(&mut record.previous, chain);
            _pthread_cleanup_pop(&mut record, 0);
            old
        }
    };
    let own = replace_chain(0);
    work();
    replace_chain(own);
}
