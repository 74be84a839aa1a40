//! Builds the shared library that the binary carries, since `cargo install` installs only binaries.

use std::env;
use std::error::Error;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let (profile, target) = (env::var("PROFILE")?, env::var("TARGET")?);
    // A folder of its own, as the outer Cargo holds the lock of its target folder. It lies beside
    // `build/` so that checks, tests and builds all reuse it.
    let target_dir = out_dir.ancestors().nth(3).ok_or("OUT_DIR is too shallow")?.join("runtime");

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--locked", "--package", "mpirage-runtime", "--target", &target]);
    cargo.arg("--target-dir").arg(&target_dir);
    cargo.args((profile == "release").then_some("--release"));
    // Under clippy, this would lint the library instead of building it.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    if !cargo.status()?.success() {
        return Err("the runtime library did not build".into());
    }

    let library = target_dir.join(target).join(profile).join("libmpirage_runtime.so");
    let mut hasher = DefaultHasher::new();
    hasher.write(&fs::read(&library)?);
    println!("cargo::rustc-env=MPIRAGE_RUNTIME={}", library.display());
    println!("cargo::rustc-env=MPIRAGE_RUNTIME_HASH={:016x}", hasher.finish());
    watch_sources_of(&library)
}

/// Cargo lists every source of a library in a Makefile rule beside it.
fn watch_sources_of(library: &Path) -> Result<(), Box<dyn Error>> {
    let rule = fs::read_to_string(library.with_extension("d"))?.replace("\\ ", "\0");
    for source in rule.split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    println!("cargo::rerun-if-changed=../../Cargo.lock");
    Ok(())
}
