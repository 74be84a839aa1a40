//! Generates the constants and the entry points from the table of MPI functions.

use std::path::PathBuf;
use std::{env, fs, io};

use mpirage_abi::rust;

fn main() -> io::Result<()> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out_dir.join("constants.rs"), rust::rust_constants())?;
    fs::write(out_dir.join("calls.rs"), rust::calls())?;
    fs::write(out_dir.join("c.rs"), rust::c_entry_points())?;
    fs::write(out_dir.join("fortran.rs"), rust::fortran_entry_points())?;
    let rule = env::var("DEP_MPIRAGE_ABI_LINK_RULE").expect("mpirage-abi names the file");
    // The build id names the library in the cache, and the rule tells the binary where it is.
    for option in ["-soname=libmpi.so.12", "--build-id", &format!("--dependency-file={rule}")] {
        println!("cargo::rustc-cdylib-link-arg=-Xlinker\ncargo::rustc-cdylib-link-arg={option}");
    }
    // Hosting forks before any other library's constructor runs, and registers exit handlers.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,initfirst,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
