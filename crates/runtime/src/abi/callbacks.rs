//! The program's own functions, each called as its language expects.
//!
//! Those that can fail return the program's error code. Handles pass as plain integers, since the
//! functions for communicators, windows and datatypes differ in nothing else.

use std::ffi::c_int;
use std::mem::transmute_copy;

use super::{Attribute, MPI_ERR_COUNT, MPI_SUCCESS, NullArgument, Pointer, State, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    C,
    /// C, with 64-bit counts.
    Large,
    /// Everything by reference, with an error code last.
    Fortran,
    /// Likewise, with attributes as default integers.
    OldFortran,
    /// Through a function of MPICH's Fortran or C++ bindings, which is given the program's.
    Proxy(Pointer),
}

macro_rules! callbacks {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            pub address: Pointer,
            pub convention: Convention,
        }

        impl $name {
            pub fn c(address: Pointer) -> Self {
                Self { address, convention: Convention::C }
            }
        }
    )*};
}

callbacks! {
    /// Copies an attribute. A null one copies nothing.
    CopyFunction;
    /// Hears that an attribute is deleted. It may be null.
    DeleteFunction;
    /// Reduces items.
    OperatorFunction;
    /// Gives a generalised request's status.
    QueryFunction;
    FreeFunction;
    CancelFunction;
    /// Converts between items and their representation in a file. It may be null.
    ConversionFunction;
    /// Gives the size of a predefined type in a file.
    ExtentFunction;
}

/// Calls the function at an address, with arguments of the types given.
macro_rules! call {
    ($address:expr, ($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {{
        let address: Pointer = $address;
        // SAFETY: MPI gives the function this signature, and the program passed it as such.
        let function: extern "C" fn($($type),*) $(-> $result)? = unsafe { transmute_copy(&address) };
        function($($argument),*)
    }};
}

impl CopyFunction {
    /// The copy, if the function makes one.
    pub fn call(
        self,
        object: c_int,
        keyval: c_int,
        state: State,
        value: &Attribute,
    ) -> Result<Option<Attribute>, c_int> {
        let (mut pointer, mut number, mut copied, mut code) = (Pointer::NULL, 0, 0, MPI_SUCCESS);
        match self.convention {
            _ if self.address == Pointer::NULL => {}
            Convention::C | Convention::Large => {
                code = call!(self.address, (object => c_int, keyval => c_int, state.0 => Pointer,
                    value.for_c() => Pointer, &mut pointer => &mut Pointer,
                    &mut copied => &mut c_int) -> c_int);
            }
            // A default integer is the lower half of a wider one.
            Convention::Fortran | Convention::OldFortran => {
                call!(self.address, (&object => &c_int, &keyval => &c_int, &state.0 => &Pointer,
                    &value.for_fortran() => &i64, &mut number => &mut i64,
                    &mut copied => &mut c_int, &mut code => &mut c_int));
            }
            Convention::Proxy(proxy) => {
                code = call!(proxy, (self.address => Pointer, object => c_int, keyval => c_int,
                    state.0 => Pointer, value.proxy_kind() => c_int, value.for_proxy() => Pointer,
                    &mut pointer => &mut Pointer, &mut copied => &mut c_int) -> c_int);
            }
        }
        let copy = || match (self.convention, value) {
            (Convention::Fortran, _) | (Convention::Proxy(_), Attribute::Address(_)) => {
                Attribute::address(number | pointer.address())
            }
            (Convention::OldFortran, _) | (Convention::Proxy(_), Attribute::Integer(_)) => {
                Attribute::integer((number | pointer.address()) as c_int)
            }
            // The original's integer would not outlive the original.
            _ if pointer == value.for_c() => value.clone(),
            _ => Attribute::Pointer(pointer),
        };
        if code == MPI_SUCCESS { Ok((copied != 0).then(copy)) } else { Err(code) }
    }
}

impl DeleteFunction {
    pub fn call(self, object: c_int, keyval: c_int, state: State, value: &Attribute) -> c_int {
        match self.convention {
            _ if self.address == Pointer::NULL => MPI_SUCCESS,
            Convention::C | Convention::Large => {
                call!(self.address, (object => c_int, keyval => c_int, value.for_c() => Pointer,
                    state.0 => Pointer) -> c_int)
            }
            Convention::Fortran | Convention::OldFortran => with_code(|code| {
                call!(self.address, (&object => &c_int, &keyval => &c_int,
                    &value.for_fortran() => &i64, &state.0 => &Pointer, code => &mut c_int));
            }),
            Convention::Proxy(proxy) => {
                call!(proxy, (self.address => Pointer, object => c_int, keyval => c_int,
                    value.proxy_kind() => c_int, value.for_proxy() => Pointer,
                    state.0 => Pointer) -> c_int)
            }
        }
    }
}

fn with_code(call: impl FnOnce(&mut c_int)) -> c_int {
    let mut code = MPI_SUCCESS;
    call(&mut code);
    code
}

/// Hears of an error. C and Fortran call it alike.
#[derive(Clone, Copy, Debug)]
pub struct ErrorFunction {
    pub address: Pointer,
    /// The function of MPICH's C++ bindings that calls it, and its number for the kind of object.
    pub proxy: Option<(Pointer, c_int)>,
}

impl ErrorFunction {
    pub fn c(address: Pointer) -> Self {
        Self { address, proxy: None }
    }

    pub fn check(self) -> Result<Self, NullArgument> {
        if self.address == Pointer::NULL { Err(NullArgument("the function")) } else { Ok(self) }
    }

    /// Returns the code, which the function may have changed.
    pub fn call(self, object: c_int, mut code: c_int) -> c_int {
        // Wide enough for C's `MPI_File`.
        let mut object = u64::from(object.cast_unsigned());
        if let Some((proxy, kind)) = self.proxy {
            call!(proxy, (kind => c_int, &mut object => &mut u64, &mut code => &mut c_int,
                self.address => Pointer));
            // The bindings would throw for any other code.
            return MPI_SUCCESS;
        }
        call!(self.address, (&mut object => &mut u64, &mut code => &mut c_int, 0 => usize));
        code
    }
}

impl OperatorFunction {
    pub fn large(address: Pointer) -> Self {
        Self { address, convention: Convention::Large }
    }
}

impl ConversionFunction {
    /// The code that Fortran's `MPI_CONVERSION_FN_NULL`, which is a real function, returns.
    pub const ABSENT: c_int = c_int::MIN;

    pub fn large(address: Pointer) -> Self {
        Self { address, convention: Convention::Large }
    }

    /// Converts the first `elements` of the items. Tells whether there is a function.
    pub fn call(
        self,
        items: Pointer,
        datatype: c_int,
        elements: usize,
        stored: Pointer,
        state: State,
    ) -> Result<bool, c_int> {
        const MOST: usize = c_int::MAX as usize;
        let count = elements as i64;
        let code = match self.convention {
            _ if self.address == Pointer::NULL => Self::ABSENT,
            convention if elements > MOST && convention != Convention::Large => MPI_ERR_COUNT,
            // An `int` is the lower half of a wider integer.
            Convention::C | Convention::Large => {
                call!(self.address, (items => Pointer, datatype => c_int, count => i64,
                    stored => Pointer, 0 => i64, state.0 => Pointer) -> c_int)
            }
            _ => with_code(|code| {
                call!(self.address, (items => Pointer, &datatype => &c_int, &count => &i64,
                    stored => Pointer, &0 => &i64, &state.0 => &Pointer, code => &mut c_int));
            }),
        };
        if matches!(code, MPI_SUCCESS | Self::ABSENT) { Ok(code == MPI_SUCCESS) } else { Err(code) }
    }
}

impl ExtentFunction {
    pub fn call(self, datatype: c_int, state: State) -> Result<i64, c_int> {
        let mut extent = 0;
        let code = match self.convention {
            Convention::C => call!(self.address,
                (datatype => c_int, &mut extent => &mut i64, state.0 => Pointer) -> c_int),
            _ => with_code(|code| {
                call!(self.address, (&datatype => &c_int, &mut extent => &mut i64,
                    &state.0 => &Pointer, code => &mut c_int));
            }),
        };
        if code == MPI_SUCCESS { Ok(extent) } else { Err(code) }
    }
}

impl QueryFunction {
    pub fn call(self, state: State, status: &mut Status) -> c_int {
        match self.convention {
            _ if self.address == Pointer::NULL => MPI_SUCCESS,
            Convention::C => {
                call!(self.address, (state.0 => Pointer, status => &mut Status) -> c_int)
            }
            _ => with_code(|code| {
                call!(self.address, (state.0 => Pointer, status => &mut Status, code => &mut c_int));
            }),
        }
    }
}

impl FreeFunction {
    pub fn call(self, state: State) -> c_int {
        match self.convention {
            _ if self.address == Pointer::NULL => MPI_SUCCESS,
            Convention::C => call!(self.address, (state.0 => Pointer) -> c_int),
            _ => with_code(|code| call!(self.address, (state.0 => Pointer, code => &mut c_int))),
        }
    }
}

impl CancelFunction {
    pub fn call(self, state: State, complete: bool) -> c_int {
        let complete = c_int::from(complete);
        match self.convention {
            _ if self.address == Pointer::NULL => MPI_SUCCESS,
            Convention::C => call!(self.address, (state.0 => Pointer, complete => c_int) -> c_int),
            _ => with_code(|code| {
                call!(self.address, (state.0 => Pointer, &complete => &c_int, code => &mut c_int));
            }),
        }
    }
}
