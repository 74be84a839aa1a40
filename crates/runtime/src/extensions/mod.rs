//! SimGrid's extensions to MPI, which let a big run fit one machine: computation that is declared
//! or sampled, and memory that is folded. `smpi/extensions.h` declares them.

mod allocation;
mod arena;
mod common;
mod compute;
mod sampling;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use arena::is_folded;
pub use common::Common;

use crate::abi::entry::{Caller, export, run};
use crate::abi::{Pointer, Text, c_int};
use crate::rank::Rank;

/// One rank's.
#[derive(Default)]
pub struct Extensions {
    allocations: RefCell<allocation::Allocations>,
    loops: RefCell<sampling::Loops>,
    user_data: Cell<usize>,
}

/// Goes through the same gate as an MPI call, so what the program computed before it is billed.
fn enter<T>(function: &'static str, caller: Caller, body: impl Fn(&Rank, &Extensions) -> T) -> T {
    let mut result = None;
    run(function, caller, |rank| {
        result = Some(body(rank, &rank.extras().extensions));
        Ok(())
    });
    result.expect("the gate lets these functions through at any time")
}

fn text<'call>(start: Pointer) -> &'call [u8] {
    Text::c(start).bytes().unwrap_or_default()
}

extern "C" fn get_user_data(caller: Caller) -> usize {
    enter("smpi_process_get_user_data", caller, |_, own| own.user_data.get())
}

extern "C" fn set_user_data(caller: Caller, data: usize) {
    enter("smpi_process_set_user_data", caller, |_, own| own.user_data.set(data));
}

/// The results of `SMPI_SHARED_CALL`, by the names of the function and the key. They are
/// pointers, so only ranks of one process can share them.
fn shared_calls() -> MutexGuard<'static, BTreeMap<[Vec<u8>; 2], usize>> {
    static CALLS: Mutex<BTreeMap<[Vec<u8>; 2], usize>> = Mutex::new(BTreeMap::new());
    CALLS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn call_key(function: Pointer, key: Pointer) -> [Vec<u8>; 2] {
    [text(function).into(), text(key).into()]
}

extern "C" fn is_known_call(_: Caller, function: Pointer, key: Pointer) -> c_int {
    shared_calls().contains_key(&call_key(function, key)).into()
}

extern "C" fn get_call(_: Caller, function: Pointer, key: Pointer) -> usize {
    shared_calls().get(&call_key(function, key)).copied().unwrap_or_default()
}

extern "C" fn set_call(_: Caller, function: Pointer, key: Pointer, result: usize) -> usize {
    shared_calls().insert(call_key(function, key), result);
    result
}

export!(get_user_data as smpi_process_get_user_data);
export!(set_user_data as smpi_process_set_user_data);
export!(is_known_call as smpi_shared_known_call);
export!(get_call as smpi_shared_get_call);
export!(set_call as smpi_shared_set_call);
