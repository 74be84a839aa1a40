//! `mpirage setup`: a folder that build systems and scripts take for an installed MPI library.

use std::ffi::OsStr;
use std::path::{self, Path};

use mpirage_base::{Diagnostic, Result};

use super::compiler::{Compiler, Language};
use super::files::{self, DATA, PROGRAM};
use super::fortran::{self, Modules};
use super::wrapper::{PREFIX_OPTION, SMPI_OPTION, quote};
use crate::commands;

/// Each script's names, and the subcommand that it runs.
const COMPILERS: [(&[&str], &str); 3] = [
    (&["mpicc", "smpicc"], "cc"),
    (&["mpicxx", "mpic++", "smpicxx"], "c++"),
    (&["mpifort", "mpif90", "mpif77", "smpif90", "smpiff"], "fort"),
];
const LAUNCHERS: [(&[&str], &str); 2] =
    [(&["mpiexec", "mpirun"], "mpiexec"), (&["smpirun"], "smpirun")];
const MARK: &str = "# Written by `mpirage setup`.";

pub fn setup(folder: &Path) -> Result<()> {
    let prefix = path::absolute(folder).map_err(|error| Diagnostic::io(folder, "find", &error))?;
    let mpirage = commands::own_path()?;
    refuse_another_mpi(&prefix)?;

    let script = |name: &str, arguments: &str| {
        let mpirage = quote(mpirage.as_os_str());
        let text = format!("#!/bin/sh\n{MARK}\nexec {mpirage} {arguments} \"$@\"\n");
        files::write(&prefix.join("bin").join(name), text.as_bytes(), PROGRAM)
    };
    for (name, subcommand) in each_name(&LAUNCHERS) {
        script(name, subcommand)?;
    }
    let prefix_option = quote(OsStr::new(&format!("{PREFIX_OPTION}{}", prefix.display())));
    for (name, subcommand) in each_name(&COMPILERS) {
        let smpi_option = if name.starts_with("smpi") { SMPI_OPTION } else { "" };
        script(name, format!("{subcommand} {prefix_option} {smpi_option}").trim_end())?;
    }
    files::write_headers(&prefix.join("include"))?;
    files::write_library(&prefix.join("lib"))?;
    write_pkg_config(&prefix)?;
    copy_fortran_modules(&prefix)
}

fn each_name<'a>(
    scripts: &'a [(&'a [&'a str], &'a str)],
) -> impl Iterator<Item = (&'a str, &'a str)> {
    scripts
        .iter()
        .flat_map(|&(names, subcommand)| names.iter().map(move |&name| (name, subcommand)))
}

/// A prefix such as `/usr/local` may hold a real MPI library, or SimGrid, under the same names.
fn refuse_another_mpi(prefix: &Path) -> Result<()> {
    let is_ours = |path: &Path| {
        files::read(path).is_ok_and(|text| String::from_utf8_lossy(&text).contains(MARK))
    };
    let scripts = each_name(&COMPILERS).chain(each_name(&LAUNCHERS));
    let scripts = scripts.map(|(name, _)| prefix.join("bin").join(name));
    let others = ["include/mpi.h", "lib/libmpi.so", "lib/libmpi.so.12", "lib/libmpich.so.12"];
    let others = others.map(|name| prefix.join(name));
    let others = others.into_iter().filter(|_| !is_ours(&prefix.join("bin/mpicc")));
    match scripts.filter(|script| !is_ours(script)).chain(others).find(|path| path.exists()) {
        Some(path) => Err(Diagnostic::new(format!("{} belongs to another MPI", path.display()))
            .help("give `mpirage setup` a folder of its own")),
        None => Ok(()),
    }
}

fn write_pkg_config(prefix: &Path) -> Result<()> {
    let text = format!(
        "prefix={}\n\nName: mpirage\nDescription: MPI on a simulated cluster\nVersion: {}\n\
         Cflags: -fstack-clash-protection -I${{prefix}}/include\n\
         Libs: -L${{prefix}}/lib -lmpi -Wl,-rpath,${{prefix}}/lib\n",
        prefix.to_string_lossy().replace(' ', "\\ "),
        env!("CARGO_PKG_VERSION"),
    );
    files::write(&prefix.join("lib/pkgconfig/mpi.pc"), text.as_bytes(), DATA)
}

/// For builds that call gfortran themselves. The wrappers take the modules from the cache, so they
/// also work with a compiler that is installed later.
fn copy_fortran_modules(prefix: &Path) -> Result<()> {
    let compiler = Compiler::new(Language::Fortran, None);
    if !compiler.ask("--version").is_ok_and(|identity| fortran::is_gfortran(&identity)) {
        return Ok(());
    }
    let built = Modules::of(&compiler)?.folder;
    let archive = format!("lib{}.a", fortran::LIBRARY);
    [("include", "mpi.mod"), ("include", "mpi_f08.mod"), ("lib", &archive)].iter().try_for_each(
        |(folder, name)| {
            files::write(&prefix.join(folder).join(name), &files::read(&built.join(name))?, DATA)
        },
    )
}
