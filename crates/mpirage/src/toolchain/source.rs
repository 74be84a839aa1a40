//! Builds the one source file that `mpirage run` was given.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use mpirage_base::{Diagnostic, Location, Result};

use super::compiler::Language;
use super::wrapper::Invocation;
use super::{cache, files};

const SIGNS_OF_OPENMP: [&str; 4] = ["pragma omp", "<omp.h>", "$omp", "omp_lib"];

pub fn language_of(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()? {
        "c" => Some(Language::C),
        "C" | "cc" | "cpp" | "cxx" | "c++" => Some(Language::Cxx),
        other => ["f", "for", "f90", "f95", "f03", "f08"]
            .contains(&&*other.to_lowercase())
            .then_some(Language::Fortran),
    }
}

/// The mode would not tell: on some file systems every file is executable.
pub fn starts_as_a_program(path: &Path) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && (start.starts_with(b"\x7fELF") || start.starts_with(b"#!"))
}

/// The executable, if `program` is a source file. It is built every time, since any header that
/// it includes may have changed.
pub fn build_if_source(program: &OsStr) -> Result<Option<PathBuf>> {
    let source = Path::new(program);
    let (Some(language), Some(name)) = (language_of(source), source.file_stem()) else {
        return Ok(None);
    };
    // NAS's benchmarks, for one, have executables with names such as `cg.C`.
    if starts_as_a_program(source) {
        return Ok(None);
    }
    let text = files::read(source)?;
    let draft = cache::draft()?;
    let executable = draft.path().join(name);
    let mut arguments: Vec<OsString> = vec![
        source.into(),
        "-O2".into(),
        "-g".into(),
        "-o".into(),
        (&executable).into(),
        "-lm".into(),
    ];
    let text = String::from_utf8_lossy(&text).to_lowercase();
    if SIGNS_OF_OPENMP.iter().any(|sign| text.contains(sign)) {
        arguments.push("-fopenmp".into());
    }
    if language == Language::Fortran {
        // Keeps the program's own modules out of the working directory, and this folder's passing
        // name out of the executable.
        arguments.extend(["-J".into(), draft.path().into(), "-gno-record-gcc-switches".into()]);
    }

    let invocation = Invocation::read(language, &arguments);
    let status = invocation.command()?.stdout(io::stderr()).status();
    if !status.map_err(|error| invocation.compiler.not_started(&error))?.success() {
        return Err(Diagnostic::at(Location::file(source), "this file does not compile").help(
            "if it needs other files or flags, build it with `mpirage cc`, `c++` or `fort`",
        ));
    }
    let key = cache::key_of((name, files::read(&executable)?));
    Ok(Some(cache::publish(draft, &format!("program-{key}"))?.join(name)))
}
