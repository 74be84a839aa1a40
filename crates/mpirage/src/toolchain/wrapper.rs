//! `mpirage cc`, `c++` and `fort`: the system's compiler, with our headers and library.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use mpirage_base::{Diagnostic, Result};

use super::compiler::{Compiler, Language};
use super::files;
use super::fortran::{self, Modules};
use crate::commands;

/// Takes the headers and the library from a folder that `mpirage setup` wrote.
pub const PREFIX_OPTION: &str = "--mpirage-prefix=";
/// Behaves as SimGrid's wrappers do.
pub const SMPI_OPTION: &str = "--mpirage-smpi";

const STOP_BEFORE_LINKING: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];
const ALLOCATORS: &str = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free";

pub fn compile(language: Language, arguments: &[OsString]) -> Result<()> {
    let invocation = Invocation::read(language, arguments);
    let mut command = invocation.command()?;
    if !invocation.shows {
        return Err(invocation.compiler.not_started(&command.exec()));
    }
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(quote).collect::<Vec<_>>().join(" ");
    commands::print(&(line + "\n"))
}

/// For a shell. Of `-I` and `-L`, only the path is quoted, which is how CMake reads them.
pub fn quote(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_=+.,:/@%".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    let flag = ["-I", "-L"].into_iter().find(|flag| word.starts_with(flag)).unwrap_or("");
    let escape = |text: String, letter| text.replace(letter, &format!("\\{letter}"));
    let escaped = ['\\', '"', '$', '`'].into_iter().fold(word[flag.len()..].into(), escape);
    format!("{flag}\"{escaped}\"")
}

pub struct Invocation {
    pub compiler: Compiler,
    prefix: Option<PathBuf>,
    as_smpi: bool,
    shows: bool,
    /// `-compile-info`.
    without_linking: bool,
    /// For the compiler.
    arguments: Vec<OsString>,
}

impl Invocation {
    pub fn read(language: Language, arguments: &[OsString]) -> Self {
        let mut this = Self {
            compiler: Compiler::new(language, None),
            prefix: None,
            as_smpi: false,
            shows: false,
            without_linking: false,
            arguments: Vec::new(),
        };
        for argument in arguments {
            let word = argument.to_str().unwrap_or_default();
            match word.split_at(word.find('=').map_or(word.len(), |sign| sign + 1)) {
                (PREFIX_OPTION, folder) => this.prefix = Some(folder.into()),
                (SMPI_OPTION, _) => this.as_smpi = true,
                ("-cc=" | "-cxx=" | "-fc=" | "-f90=" | "-f77=", compiler) => {
                    this.compiler = Compiler::new(language, Some(compiler));
                }
                ("-show" | "-link-info" | "-link_info", _) => this.shows = true,
                ("-compile-info" | "-compile_info", _) => {
                    (this.shows, this.without_linking) = (true, true);
                }
                ("-version" | "-compiler-version" | "--compiler-version" | "-git-version", _)
                    if this.as_smpi =>
                {
                    this.arguments.push("--version".into());
                }
                // Call sites come from the debug information.
                ("-trace-call-location", _) if this.as_smpi => this.arguments.push("-g".into()),
                _ => this.arguments.push(argument.clone()),
            }
        }
        this
    }

    fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// With no input, as for `--version` or `-v`, our library would make the compiler link.
    fn has_input(&self) -> bool {
        let is_input =
            |word: &[u8]| word == b"-" || word.starts_with(b"-l") || !word.starts_with(b"-");
        self.shows || self.arguments.iter().any(|argument| is_input(argument.as_encoded_bytes()))
    }

    fn links(&self) -> bool {
        !self.without_linking && !STOP_BEFORE_LINKING.iter().any(|flag| self.has(flag))
    }

    pub fn command(&self) -> Result<Command> {
        let mut command = self.compiler.command();
        if !self.has_input() {
            command.args(&self.arguments);
            return Ok(command);
        }
        let language = self.compiler.language;
        let modules = (language == Language::Fortran).then(|| Modules::of(&self.compiler));
        let modules = modules.transpose()?;
        // A large frame could otherwise jump over the guard of a coroutine's stack.
        command.arg("-fstack-clash-protection").args(modules.as_ref().and_then(Modules::leniency));
        command.args(self.as_smpi.then_some("-DMPIRAGE_AS_SMPI"));
        command.args((self.as_smpi && language == Language::Cxx).then_some("-std=gnu++17"));
        command.args(&self.arguments);
        command.args(modules.as_ref().map(|modules| joined("-I", &modules.folder)));
        command.arg(joined("-I", &self.folder("include", files::include_folder)?));
        if self.links() {
            self.link(&mut command, modules.as_ref())?;
        }
        Ok(command)
    }

    fn folder(&self, name: &str, cached: fn() -> Result<PathBuf>) -> Result<PathBuf> {
        self.prefix.as_ref().map_or_else(cached, |prefix| Ok(prefix.join(name)))
    }

    fn link(&self, command: &mut Command, modules: Option<&Modules>) -> Result<()> {
        if self.has("-static") || self.has("-static-pie") {
            return Err(Diagnostic::new("a static program cannot load mpirage's MPI library")
                .help("link without -static"));
        }
        if let Some(modules) = modules {
            command.arg(joined("-L", &modules.folder)).arg(format!("-l{}", fortran::LIBRARY));
            // Inside the executable, Fortran's units are private to each coroutine.
            let archive = self.compiler.ask("-print-file-name=libgfortran.a")?;
            if !self.has("-shared") && Path::new(&archive).is_absolute() {
                command.arg("-static-libgfortran");
            }
        }
        let folder = self.folder("lib", files::library_folder)?;
        command.arg(joined("-L", &folder)).arg("-lmpi");
        command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(&folder);
        // Symbols are then bound once, and not in each rank's measured compute.
        command.arg("-Wl,-z,now");
        // Fortran's own allocations hold its units and buffers, which must not be folded.
        if self.as_smpi && modules.is_none() {
            command.arg("-lm").args((!self.has("-DSMPI_NO_OVERRIDE_MALLOC")).then_some(ALLOCATORS));
        }
        Ok(())
    }
}

fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}
