//! The Fortran modules, which each compiler has to build for itself.

use std::path::{Path, PathBuf};
use std::process::Command;

use mpirage_base::{Diagnostic, Result};

use super::cache;
use super::compiler::Compiler;
use super::files::{self, DATA};

/// Holds the modules' own procedures, which compare handles and give `MPI_Sizeof`.
pub const LIBRARY: &str = "mpiragefort";

pub struct Modules {
    /// Holds the `.mod` files and the static [`LIBRARY`].
    pub folder: PathBuf,
    gfortran_version: u32,
}

impl Modules {
    pub fn of(compiler: &Compiler) -> Result<Self> {
        let identity = compiler.ask("--version")?;
        if !is_gfortran(&identity) {
            let name = identity.lines().next().unwrap_or("this compiler");
            return Err(Diagnostic::new(format!("the Fortran bindings need gfortran, not {name}"))
                .help("set MPIRAGE_FC to gfortran 8 or later"));
        }
        let version = compiler.ask("-dumpversion")?;
        let gfortran_version = version.split('.').next().and_then(|major| major.parse().ok());
        let sources = [mpirage_abi::fortran::header(), mpirage_abi::fortran::modules()];
        let name = format!("fortran-{}", cache::key_of((&identity, &sources)));
        let folder = cache::folder(&name, |folder| build(compiler, &sources, folder))?;
        Ok(Self { folder, gfortran_version: gfortran_version.unwrap_or(u32::MAX) })
    }

    /// With `mpif.h`, a program passes buffers of different types to one undeclared subroutine.
    pub fn leniency(&self) -> Option<&'static str> {
        (self.gfortran_version >= 10).then_some("-fallow-argument-mismatch")
    }
}

/// From what a compiler prints for `--version`.
pub fn is_gfortran(identity: &str) -> bool {
    identity.starts_with("GNU Fortran")
}

fn build(compiler: &Compiler, [header, modules]: &[String; 2], folder: &Path) -> Result<()> {
    files::write(&folder.join("mpif.h"), header.as_bytes(), DATA)?;
    files::write(&folder.join("modules.f90"), modules.as_bytes(), DATA)?;
    run(compiler.command().args(["-c", "-O1", "-fPIC", "modules.f90"]).current_dir(folder))?;
    let archive = format!("lib{LIBRARY}.a");
    run(Command::new("ar").args(["rcs", &archive, "modules.o"]).current_dir(folder))
}

fn run(command: &mut Command) -> Result<()> {
    let cause = match command.output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => error.to_string(),
    };
    let program = command.get_program().display();
    Err(Diagnostic::new(format!("`{program}` could not build the Fortran modules: {cause}")))
}
