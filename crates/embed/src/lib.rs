//! Puts the MPI library inside the binary, since `cargo install` installs only binaries.
//!
//! The library is an ordinary dependency of the binary, so Cargo builds it first, and builds what
//! they share only once. But Cargo does not say where it put it. So the library's linker writes a
//! Makefile rule, at a path that `mpirage-abi` gives to both build scripts, and this reads it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro::TokenStream;

/// The library's bytes. There are none if it was not linked, as under `cargo check`.
#[proc_macro]
pub fn library(_: TokenStream) -> TokenStream {
    let code = library_path().map_or("b\"\"".into(), |path| format!("include_bytes!({path:?})"));
    code.parse().expect("this is an expression")
}

/// The rule's target is an absolute path, but the whole target folder may have been moved or copied
/// since. So this takes the end of that path, from the nearest folder above the rule that has it.
fn library_path() -> Option<PathBuf> {
    let rule_path = PathBuf::from(env::var_os("MPIRAGE_LINK_RULE")?);
    let rule = fs::read_to_string(&rule_path).ok()?;
    let target = Path::new(rule.split_once(": ")?.0);
    // The bare name would find a copy that Cargo made for an earlier build.
    let ends = target.ancestors().skip(2).filter_map(|start| target.strip_prefix(start).ok());
    let within = |folder: &Path| ends.clone().map(|end| folder.join(end)).find(|it| it.is_file());
    rule_path.ancestors().find_map(within)
}
