//! Operators that a program defines. Their functions see items as they lie in memory.

use std::ffi::c_int;
use std::mem::transmute;

use crate::abi::{Convention, OperatorFunction, Pointer};
use crate::datatype::{Datatype, TypeMap};

/// C and Fortran alike, since a Fortran handle is the C one.
type Function<Count> = unsafe extern "C" fn(*mut u8, *mut u8, &mut Count, &mut c_int);
/// How MPICH's C++ bindings call the function that comes last.
type Proxy = unsafe extern "C" fn(*mut u8, *mut u8, c_int, c_int, Pointer);

#[derive(Clone, Copy, Debug)]
pub struct UserOperator {
    pub function: OperatorFunction,
    pub commutative: bool,
}

/// Memory for items that cannot be used where they lie packed.
struct Unpacked {
    storage: Vec<u128>,
    /// The offset of the storage from the address of the items.
    start: i64,
}

impl Unpacked {
    fn new(map: &TypeMap, packed: &[u8]) -> Self {
        let count = packed.len() / map.size();
        // A function may assign whole structs, so their padding must exist too.
        let spans = [map.span(count), map.bounds().spread(0, count, map.extent())];
        let [data, padded] = spans.map(|span| span.expect("the program holds this many items"));
        let near = |bound: i64, to: i64| bound.abs_diff(to) <= map.extent().unsigned_abs();
        let lower = if near(padded.lower, data.lower) { padded.lower } else { data.lower };
        let upper = if near(padded.upper, data.upper) { padded.upper } else { data.upper };
        let word = size_of::<u128>();
        let start = lower.min(data.lower) & -(word as i64);
        let length = (upper.max(data.upper) - start) as usize;
        let mut unpacked = Self { storage: vec![0; length.div_ceil(word)], start };
        // SAFETY: the storage covers the span of the items.
        unsafe { map.scatter(unpacked.address(), packed) };
        unpacked
    }

    fn address(&mut self) -> *mut u8 {
        self.storage.as_mut_ptr().cast::<u8>().wrapping_offset(-self.start as isize)
    }
}

impl UserOperator {
    pub(super) fn apply(&self, datatype: &Datatype, input: &[u8], inout: &mut [u8]) {
        let map = datatype.map();
        let count = input.len() / map.size();
        // The function may write to its first argument, which other ranks may still need.
        let mut left = Unpacked::new(map, input);
        let unpadded = map.dense_from(count) == Some(0) && map.extent() == map.size() as i64;
        if unpadded && inout.as_ptr().addr().is_multiple_of(map.alignment()) {
            // SAFETY: these items lie packed just as they lie in memory.
            return unsafe { self.call(datatype, left.address(), inout.as_mut_ptr(), count) };
        }
        let (mut right, mut result) = (Unpacked::new(map, inout), Vec::new());
        // SAFETY: each side holds `count` items.
        unsafe {
            self.call(datatype, left.address(), right.address(), count);
            map.gather(right.address(), inout.len(), &mut result);
        }
        inout.copy_from_slice(&result);
    }

    /// # Safety
    /// Each address must hold `count` items.
    unsafe fn call(&self, datatype: &Datatype, input: *mut u8, inout: *mut u8, count: usize) {
        let OperatorFunction { address, convention } = self.function;
        let most = if convention == Convention::Large { count.max(1) } else { c_int::MAX as usize };
        for first in (0..count).step_by(most) {
            let offset = first as isize * datatype.extent() as isize;
            let [input, inout] = [input, inout].map(|items| items.wrapping_offset(offset));
            let (length, mut handle) = (most.min(count - first), datatype.handle());
            // SAFETY: the program gave this function for such arguments.
            unsafe {
                match convention {
                    Convention::Large => {
                        let function = transmute::<Pointer, Function<i64>>(address);
                        function(input, inout, &mut (length as i64), &mut handle);
                    }
                    Convention::Proxy(proxy) => {
                        let proxy = transmute::<Pointer, Proxy>(proxy);
                        proxy(input, inout, length as c_int, handle, address);
                    }
                    Convention::C | Convention::Fortran | Convention::OldFortran => {
                        let function = transmute::<Pointer, Function<c_int>>(address);
                        function(input, inout, &mut (length as c_int), &mut handle);
                    }
                }
            }
        }
    }
}
