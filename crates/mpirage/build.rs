//! Tells `mpirage-embed` how to find the MPI library.

use std::env;

fn main() {
    if env::var_os("CARGO_FEATURE_RUN").is_some() {
        let rule = env::var("DEP_MPIRAGE_ABI_LINK_RULE").expect("mpirage-abi names the file");
        println!("cargo::rustc-env=MPIRAGE_LINK_RULE={rule}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
