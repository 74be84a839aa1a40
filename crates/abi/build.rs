//! Names the file through which the binary finds the MPI library. `mpirage-embed` says why.

fn main() {
    let out_dir = std::env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    println!("cargo::metadata=LINK_RULE={out_dir}/library.d");
    println!("cargo::rerun-if-changed=build.rs");
}
