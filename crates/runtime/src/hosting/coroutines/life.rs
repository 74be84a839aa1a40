//! A coroutine's life: what the loader and the C library do before `main` and after it.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::{ptr, slice};

use super::Guest;
use super::machine::{ThreadState, call};
use super::private::own;
use crate::hosting::context::Turnwise;
use crate::hosting::environment::environ;
use crate::hosting::image::{self, Executable};
use crate::hosting::interpose::streams;
use crate::hosting::meter;
use crate::hosting::start::{self, Program};

static LIFE: Turnwise<Cell<Option<&'static Life>>> = Turnwise(Cell::new(None));

pub struct Life {
    main: usize,
    count: usize,
    /// The arguments, each with its NUL.
    arguments: Vec<u8>,
    constructors: Vec<usize>,
    destructors: &'static [usize],
    /// What the ranks other than the first read from, and the variables that are to say so.
    no_input: *mut libc::FILE,
    input_variables: Vec<*mut *mut libc::FILE>,
}

/// A function to call at the rank's end.
pub struct Handler {
    function: usize,
    argument: usize,
    takes_status: bool,
}

impl Life {
    pub fn install(program: Program, executable: &Executable) -> &'static Self {
        // C++'s streams are made once, so that every rank starts with a copy of them.
        if let Some(make) = image::address_of(c"_ZNSt8ios_base4InitC1Ev") {
            // SAFETY: this is the constructor of an empty class.
            unsafe { std::mem::transmute::<usize, extern "C" fn(&mut u8)>(make)(&mut 0) };
        }
        // SAFETY: each argument is a string.
        let text =
            |&argument: &*mut c_char| unsafe { CStr::from_ptr(argument) }.to_bytes_with_nul();
        let cin = streams::source_of_cin().filter(|_| executable.imports("_ZSt3cin"));
        let life = Box::leak(Box::new(Self {
            main: program.main as usize,
            count: program.arguments.len(),
            arguments: program.arguments.iter().flat_map(text).copied().collect(),
            constructors: [".preinit_array", ".init_array"]
                .map(|name| array(executable, name))
                .concat(),
            destructors: array(executable, ".fini_array"),
            // SAFETY: both strings end with a NUL.
            no_input: unsafe { libc::fopen(c"/dev/null".as_ptr(), c"r".as_ptr()) },
            input_variables: cin.into_iter().chain([streams::variable(0)]).collect(),
        }));
        LIFE.0.set(Some(life));
        life
    }

    pub(super) fn live(&self, guest: &Guest) -> ! {
        let (count, arguments) = (self.count, self.copy_arguments() as usize);
        // SAFETY: this is how the C library starts a program.
        let status = unsafe {
            if guest.context.rank.0 > 0 {
                self.input_variables.iter().for_each(|&variable| *variable = self.no_input);
            }
            ThreadState::AT_START.restore();
            meter::resume();
            for &constructor in &self.constructors {
                call(count, arguments, environ as usize, constructor);
            }
            call(count, arguments, environ as usize, self.main)
        };
        exit(status)
    }

    /// A program may write to its arguments, as `getopt` and `strtok` do.
    fn copy_arguments(&self) -> *mut *mut c_char {
        let text = self.arguments.clone().leak();
        let mut pointers = Vec::with_capacity(self.count + 1);
        pointers
            .extend(text.split_inclusive_mut(|&byte| byte == 0).map(|one| one.as_mut_ptr().cast()));
        pointers.push(ptr::null_mut());
        pointers.leak().as_mut_ptr()
    }
}

/// The functions that a section lists.
fn array(executable: &Executable, section: &str) -> &'static [usize] {
    let place = executable.section(section);
    if place.is_empty() {
        return &[];
    }
    // SAFETY: the loader has relocated the section, which holds only addresses of functions.
    unsafe { slice::from_raw_parts(place.start as *const usize, place.len() / size_of::<usize>()) }
}

pub extern "C" fn exit(status: c_int) -> ! {
    // A handler may register another.
    let next = || {
        // SAFETY: the rank is running, and the borrow ends before its code does.
        let own = unsafe { &mut *Guest::running().private.get() }.as_mut()?;
        own.thread_handlers.pop().or_else(|| own.handlers.pop())
    };
    // SAFETY: the program gave these functions, to be called in this way.
    unsafe {
        while let Some(Handler { function, argument, takes_status }) = next() {
            call(if takes_status { status as usize } else { argument }, argument, 0, function);
        }
        let life = LIFE.0.get().expect("a rank is running");
        life.destructors.iter().rev().for_each(|&destructor| _ = call(0, 0, 0, destructor));
    }
    exit_at_once(status)
}

pub extern "C" fn exit_at_once(status: c_int) -> ! {
    start::finish(&Guest::running().context, status);
    super::leave(status)
}

pub extern "C" fn at_exit(function: usize, argument: usize) -> c_int {
    own().handlers.push(Handler { function, argument, takes_status: false });
    0
}

pub extern "C" fn at_thread_exit(function: usize, argument: usize) -> c_int {
    own().thread_handlers.push(Handler { function, argument, takes_status: false });
    0
}

pub extern "C" fn on_exit(function: usize, argument: usize) -> c_int {
    own().handlers.push(Handler { function, argument, takes_status: true });
    0
}
