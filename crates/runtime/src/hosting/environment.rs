//! The variables by which a process learns its part in a run.
//!
//! They are read before any library is initialised, and changed in place: `main` gets the original
//! array, and a shell has a `setenv` of its own.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};

use super::context::Turnwise;

unsafe extern "C" {
    pub static mut environ: *mut *mut c_char;
}

fn find(name: &str) -> Option<(*mut *mut c_char, &'static [u8])> {
    // SAFETY: the array holds strings that stay, and ends with a null pointer.
    unsafe {
        let entries =
            (0..).map(|index| environ.add(index)).take_while(|&entry| !(*entry).is_null());
        entries.into_iter().find_map(|entry| {
            let text = CStr::from_ptr(*entry).to_bytes();
            Some((entry, text.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?))
        })
    }
}

pub fn get(name: &str) -> Option<&'static [u8]> {
    find(name).map(|(_, value)| value)
}

/// Puts `assignment` where the variable `name` is.
pub fn replace(name: &str, assignment: String) {
    /// Owns the strings, so that a leak checker in the program has nothing to report.
    static OURS: Turnwise<RefCell<Vec<CString>>> = Turnwise(RefCell::new(Vec::new()));
    if let Some(((entry, _), assignment)) = find(name).zip(CString::new(assignment).ok()) {
        // SAFETY: the array is writable, and no other thread reads it.
        let old = unsafe { entry.replace(assignment.as_ptr().cast_mut()) };
        let mut ours = OURS.0.borrow_mut();
        ours.retain(|string| string.as_ptr() != old);
        ours.push(assignment);
    }
}
