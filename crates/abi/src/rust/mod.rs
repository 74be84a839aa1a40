//! The generated part of the runtime library.
//!
//! Each function has one `calls::name`, which takes decoded arguments through `rank::enter` to
//! `api::name`. Each of its forms has an entry point, which only decodes.

mod c;
mod calls;
mod fortran;

pub use c::c_entry_points;
pub use calls::{calls, signature};
pub use fortran::fortran_entry_points;

use crate::{Sort, constants};

/// An entry point under each of `names`, and under the profiling names that `prefix` makes of them.
/// `definition` is all that follows a function's name.
fn exported(definition: &str, names: &[String], prefix: char) -> String {
    let function = format!("entry_{}", names[0]);
    let symbols: Vec<_> = names.iter().map(|name| format!("{name}, {prefix}{name}")).collect();
    let symbols = symbols.join(", ");
    format!("extern \"C\" fn {function}{definition}\nexport!({function} as {symbols});\n")
}

pub fn rust_constants() -> String {
    let lines = constants().map(|constant| {
        let (name, value) = (constant.name, constant.value);
        match constant.sort {
            Sort::Handle(handle) => {
                format!("pub const {name}: {0}Handle = {0}Handle({value});\n", handle.0)
            }
            Sort::Offset => format!("pub const {name}: i64 = {value};\n"),
            Sort::Length => format!("pub const {name}: usize = {value};\n"),
            _ => format!("pub const {name}: i32 = {value};\n"),
        }
    });
    lines.collect()
}
