//! Puts the MPI library inside the binary, since `cargo install` installs only binaries.
//!
//! The library is an ordinary dependency of the binary, so Cargo builds it first, and builds what
//! they share only once. But Cargo does not say where it put it. So the library's linker writes a
//! Makefile rule, at a path that `mpirage-abi` gives to both build scripts, and this reads it.

use std::{env, fs};

use proc_macro::TokenStream;

/// The library's bytes. There are none if it was not linked, as under `cargo check`.
#[proc_macro]
pub fn library(_: TokenStream) -> TokenStream {
    let code = library_path().map_or("b\"\"".into(), |path| format!("include_bytes!({path:?})"));
    code.parse().expect("this is an expression")
}

fn library_path() -> Option<String> {
    let rule = fs::read_to_string(env::var_os("MPIRAGE_LINK_RULE")?).ok()?;
    let (target, _) = rule.split_once(": ")?;
    let path = target.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$");
    fs::exists(&path).ok()?.then_some(path)
}
